"""A day of scripted agents on anvil, each with a book kept as it happens.

The books share nothing with the scoreboard: they ask the tokens for balances, take prices from the
script, and count in exact fractions.
"""

from fractions import Fraction

import attrs

from tests.support.anvil import funded_key
from tests.support.chains import compiled, deploy
from tests.support.markets import HOUR, dollars, make_rules, phase_of
from tests.support.stage import DAY, Stage
from vettorix import Rounds
from vettorix.chain import Token
from vettorix.chain.contracts.pools import find_pool
from vettorix.sandbox.market import feed_address, feed_code

NOON = DAY.open - 90 * 60
HOURS = 10
HOSTILE = '"><script>alert(1)</script>\x1b[2J\u202e'
PRICES = {
    "NVDA": [200, 201, 203, 199, 196, 198, 202, 205, 204, 207, 206],
    "TSLA": [400, 398, 401, 404, 409, 403, 399, 396, 400, 402, 405],
    "SPY": [700, 701, 700, 702, 703, 701, 704, 705, 703, 706, 707],
    "ETH": [2400, 2410, 2390, 2380, 2420, 2450, 2440, 2430, 2460, 2470, 2480],
}
# Each changes at ten past the hour. The day ends before the last change.
TIMES = [NOON - 3 * HOUR, *(NOON + hour * HOUR + 600 for hour in range(HOURS))]


def price(symbol, time):
    return [each for at, each in zip(TIMES, PRICES[symbol], strict=True) if at < time][-1]


def rounds_of(symbol):
    return phase_of(zip(TIMES, map(dollars, PRICES[symbol]), strict=True))


class Book:
    def __init__(self, season, wallet):
        self.season, self.start = season, season.now
        self.net, self.gross, self.market, self.fills = [], [], [], []
        self.gas = self.flows = self.capital = self.in_market = 0
        self.hour, self.since = (1, 1), self.start
        self.move_to(wallet)

    def holdings(self):
        """Dollars in cash, and in stocks."""
        tokens, now = self.season.tokens, self.season.now
        held = {symbol: token.balance_of(self.wallet) for symbol, token in tokens.items()}
        cash = Fraction(held.pop("USDG"), 10**6)
        return cash, sum(Fraction(raw, 10**18) * price(s, now) for s, raw in held.items())

    def move_to(self, wallet):
        self.wallet = wallet
        self.open()

    def open(self):
        self.nav, self.opened = sum(self.holdings()), self.season.now
        self.leg_gas = self.leg_slippage = 0

    def close(self):
        nav, (net, gross) = sum(self.holdings()), self.hour
        self.hour = (
            net * (nav - self.leg_gas) / self.nav,
            gross * (nav + self.leg_slippage) / self.nav,
        )
        self.capital += self.nav * (self.season.now - self.opened)

    def strike(self):
        now = self.end = self.season.now
        self.close()
        self.net.append(float(self.hour[0] - 1))
        self.gross.append(float(self.hour[1] - 1))
        self.market.append(price("SPY", now) / price("SPY", self.since) - 1)
        self.hour, self.since = (1, 1), now
        self.open()

    def pay(self, receipt):
        cost = Fraction(receipt.gas_cost, 10**18) * price("ETH", self.season.now)
        self.leg_gas += cost
        self.gas += cost

    def trade(self, act):
        cash, stock = self.holdings()
        self.pay(act())
        cash_after, stock_after = self.holdings()
        lost = cash + stock - cash_after - stock_after
        self.leg_slippage += lost
        self.fills.append((abs(cash_after - cash), lost, abs(stock_after - stock)))

    def receive(self, usdg):
        self.close()
        self.season.stage.world.give(self.wallet, usdg_units=usdg * 10**6)
        self.flows += usdg
        self.open()

    def withdraw(self, key, usdg):
        cash = self.season.tokens["USDG"].contract
        nav, opened = self.nav, self.opened
        self.pay(cash.transfer(self.season.stage.stranger, usdg * 10**6).send(key))
        closing = sum(self.holdings()) + usdg
        net, gross = self.hour
        self.hour = (
            net * (closing - self.leg_gas) / nav,
            gross * (closing + self.leg_slippage) / nav,
        )
        self.capital += nav * (self.season.now - opened)
        self.flows -= usdg
        self.open()


class Season:
    """`books` and `keys` are by the names in `play`."""

    def __init__(self, url):
        market = Rounds({s: rounds_of(s) for s in ("NVDA", "SPY", "TSLA")}, read_at=TIMES[-1])
        self.stage = stage = Stage(url, market, NOON, market.symbols)
        self.node, self.now = stage.node, NOON
        stage.rpc("anvil_setCode", feed_address("ETH"), "0x" + feed_code(rounds_of("ETH")).hex())
        self.registry = deploy(
            self.node, compiled("harness/RegistryStandIn.sol", "RegistryStandIn")
        )
        self.router = deploy(self.node, compiled("harness/Router.sol", "Router"))
        self.network = attrs.evolve(
            stage.network, identity_registry=self.registry.address, eth_feed=feed_address("ETH")
        )
        self.tokens = {s: Token(self.node, self.network.symbols[s].token) for s in ("NVDA", "TSLA")}
        self.tokens["USDG"] = Token(self.node, self.network.usdg)
        self.books, self.keys, self._open, self._agents, self._signers = {}, {}, [], 0, 1_000
        self.play()

    def play(self):
        depositor, before, after, twins, ghost = (
            self.wallet(usdg) for usdg in (1000, 300, 50, 9, 0)
        )
        # Trades from before it registers must count toward its balance, and not toward its score.
        self.swap(depositor, "USDG", "TSLA", 400 * 10**6)
        self.swap(after, "USDG", "NVDA", 20 * 10**6)

        self.at(1, 20)
        trader = self.fund("trader", 180, retakes=2)
        donor, dead, quashed, gifted = map(self.fund, ("donor", "dead", "quashed", "gifted"))
        self.register("depositor", depositor)
        rebound = self.register("rebound", before)
        for name in ("twin", "other twin"):
            self.register(name, twins, keep_book=False)
        sold = self.register("ghost", ghost, HOSTILE, keep_book=False)
        self.send(self.registry.transfer(self.stage.stranger.address, sold), ghost)
        self.order("donor", donor, buy="NVDA", usdg="1.00", reason=HOSTILE)
        self.order("quashed", quashed, buy="TSLA", usdg="1.20")
        self.books["rebound"].trade(lambda: self.swap(before, "USDG", "TSLA", 200 * 10**6))

        for hour in range(2, 8):
            self.at(hour, 20)
            symbol = ("NVDA", "TSLA")[hour % 2]
            if hour > 2:
                self.order("trader", trader, sell=("TSLA", "NVDA")[hour % 2])
            self.at(hour, 40)
            self.order("trader", trader, buy=symbol, usdg=f"0.{hour}0", reason="a dip")
            if hour == 3:
                self.books["donor"].receive(5)
                self.stage.stock("NVDA").update_multiplier(4 * 10**18, self.now + 600).send(ghost)
                self.stage.stock("TSLA").mint(gifted, 1).send(ghost)
                # Anyone can put a transfer of nothing into any wallet.
                self.tokens["NVDA"].contract.transfer(dead, 0).send(ghost)
            if hour == 4:
                self.refuse("trader", trader)
                self.books["rebound"].strike()
                self.send(self.registry.setAgentWallet(rebound, after.address), before)
                self.books["rebound"].move_to(after.address)
                self.swap(before, "TSLA", "USDG", 10**17)
                self.at(hour, 59)
                self.books["depositor"].receive(20_000)
                self.books["depositor"].trade(
                    lambda: self.swap(depositor, "USDG", "NVDA", 15 * 10**9)
                )
            if hour == 5:
                self.retire("quashed")
                self.books["rebound"].trade(lambda: self.swap(after, "NVDA", "USDG", 5 * 10**16))
            if hour == 6:
                self.books["depositor"].trade(lambda: self.swap(depositor, "NVDA", "USDG", 10**19))
                self.books["depositor"].withdraw(depositor, 6_000)
        self.at(8, 30)
        for book in self._open:
            book.strike()

    def at(self, hour, minute):
        target = NOON + hour * HOUR + minute * 60
        while self.now < target:
            until = min(target, (self.now // HOUR + 1) * HOUR)
            for book in self._open:
                book.in_market += (until - self.now) * (book.holdings()[1] >= Fraction(1, 100))
            self.stage.world.travel_to(until)
            self.now = until
            for book in self._open if until % HOUR == 0 else ():
                book.strike()

    def wallet(self, usdg=0):
        self._signers += 1
        key = funded_key(self.node, self._signers)
        if usdg:
            self.stage.world.give(key.address, usdg_units=usdg * 10**6)
            for token in self.tokens.values():
                token.contract.approve(self.router.address, 2**255).send(key)
        return key

    def send(self, function, key):
        data = bytes.fromhex(function._encode_transaction_data()[2:])
        return self.node.send(key, function.address, data)

    def swap(self, key, sell, buy, amount):
        stock = self.network.symbols[buy if sell == "USDG" else sell]
        factory, usdg = self.network.uniswap_v3_factory, self.network.usdg
        pool = find_pool(self.node, factory, stock.token, usdg, stock.fee).address
        pair = self.tokens[sell].address, self.tokens[buy].address
        return self.send(self.router.swap(pool, *pair, amount), key)

    def register(self, name, key, uri="https://agent.example/card.json", keep_book=True):
        self.send(self.registry.register(uri), key)
        self.keys[name], self._agents = f"agent-{self._agents}", self._agents + 1
        if keep_book:
            self.keep(name, key.address)
        return self._agents - 1

    def fund(self, name, score_bps=150, retakes=0):
        stage, rules, agent = self.stage, make_rules(), self.wallet()
        desk = stage.desk.using(agent)
        for _ in range(retakes + 1):
            exam = desk.commit(rules, agent=agent, payee=agent)
        desk.reveal(exam.id, rules)
        stage.mine(3)
        desk.contract.draw(exam.id).send(stage.stranger)
        desk.contract.grade(exam.id, score_bps, True, rules.hash).send(stage.grader)
        vault = desk.using(stage.firm).fund(exam.id).using(agent)
        self.keys[name] = f"account-{exam.id}"
        self.keep(name, vault.address)
        return vault

    def keep(self, name, wallet):
        self.books[name] = Book(self, wallet)
        self._open.append(self.books[name])

    def order(self, name, vault, reason="", **what):
        self.books[name].trade(lambda: vault.execute(vault.quote(**what), reason=reason))

    def refuse(self, name, vault):
        quote = vault.quote(buy="NVDA", usdg="0.10", min_out_units=10**18)
        assert quote.refusal
        self.books[name].pay(vault.execute(quote))

    def retire(self, name):
        self._open.remove(self.books[name])
        self.books[name].strike()
        firm, exam_id = self.stage.desk.using(self.stage.firm), int(self.keys[name].split("-")[1])
        firm.quash(exam_id)
        firm.settle(exam_id)
