"""An index written by hand, for records that the sandbox cannot make: WETH, no feed, bad prices."""

from eth_abi import abi

from tests.support.markets import dollars
from vettorix.scoreboard.index import rows
from vettorix.scoreboard.index.scope import IndexScope, RosterStock
from vettorix.scoreboard.index.store import IndexStore, RangeRows
from vettorix.scoreboard.scores import Scoreboard

START = 1_793_102_400  # On the hour.
NAMES = "wallet pool other desk registry USDG WETH NVDA SPY GME TSLA".split()  # noqa: SIM905
AT = {name: f"0x{number:040x}" for number, name in enumerate(NAMES, start=0xA0)}
STOCKS = ("NVDA", "SPY", "GME", "TSLA")
DECIMALS = {"USDG": 6}


def units(symbol, amount):
    return round(amount * 10**6) * 10 ** (DECIMALS.get(symbol, 18) - 6)


class PaperIndex:
    """One agent, registered at `START`. Each transaction has a block. GME has no feed."""

    def __init__(self, path):
        self.path, self.found = path, RangeRows(None, wallets=[(AT["wallet"], 0, False, 0)])
        for symbol, price in (("USDG", 1), ("WETH", 2_400), ("NVDA", 200), ("SPY", 700)):
            self.price(symbol, -1, price)
        self.transaction(0, gas=0)
        self.event("registry", [rows.REGISTERED, 0, AT["wallet"]], abi.encode(["string"], ["a"]))
        self.bind(bytes.fromhex(AT["wallet"][2:]))

    def price(self, symbol, minute, price, phase=1):
        number = 1 + sum(each[:2] == (symbol, phase) for each in self.found.rounds)
        row = rows.RoundRow(symbol, phase, number, str(dollars(price)), START + 60 * minute)
        self.found.rounds.append(row)

    def transaction(self, minute, *, gas=0, sender="wallet"):
        """`gas` is at 0.02 gwei."""
        self.block, self.logs = len(self.found.blocks), 0
        self.tx = f"0x{self.block:064x}"
        self.found.blocks.append(rows.BlockRow(self.block, self.tx, START + 60 * minute))
        self.found.receipts.append(
            rows.ReceiptRow(self.block, self.tx, AT[sender], gas, "20000000")
        )
        return self

    def place(self):
        self.logs += 1
        return self.block, self.logs, self.tx

    def event(self, emitter, topics, data):
        words = [f"0x{t:064x}" if isinstance(t, int) else rows.address_to_topic(t) for t in topics]
        address = AT.get(emitter, emitter)
        self.found.events.append(rows.EventRow(*self.place(), address, " ".join(words), data))

    def bind(self, value):
        data = abi.encode(["string", "bytes"], ["agentWallet", value])
        self.event("registry", [rows.METADATA_SET, 0, rows.AGENT_WALLET], data)

    def move(self, symbol, amount, party="other"):
        ends = (AT[party], AT["wallet"])[:: 1 if amount > 0 else -1]
        raw = str(abs(units(symbol, amount)))
        row = rows.TransferRow(AT["wallet"], *self.place(), AT[symbol], *ends, raw)
        self.found.transfers.append(row)
        return self

    def swap(self, stock, bought, paid, cash="USDG", pool="pool"):
        amounts = str(-units(stock, bought)), str(units(cash, paid))
        self.found.swaps.append(
            rows.SwapRow(*self.place(), AT[pool], AT[stock], AT[cash], *amounts)
        )
        return self

    def trade(self, stock, bought, paid, cash="USDG"):
        return (
            self.move(stock, bought, "pool")
            .move(cash, -paid, "pool")
            .swap(stock, bought, paid, cash)
        )

    def board(self, minute):
        self.transaction(minute)
        self.found.tip = self.found.blocks[-1]
        scope = IndexScope(
            network="paper",
            simulated=False,
            wider=False,
            chain_id=1,
            first_block=0,
            desk=AT["desk"],
            registry=AT["registry"],
            uniswap=AT["other"],
            usdg=AT["USDG"],
            usdg_feed="USDG",
            weth=AT["WETH"],
            eth_feed="WETH",
            ether_price=None,
            roster={AT[s]: RosterStock(s, None if s == "GME" else s) for s in STOCKS},
        )
        IndexStore(self.path, scope).add(self.found)
        return Scoreboard.read(self.path)

    def score(self, minute=60):
        return self.board(minute).scores[0]
