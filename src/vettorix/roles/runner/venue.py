"""An account that a runner trades, a vault's way of doing so, and what would stop it."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Final, Protocol, Self

from attrs import frozen

from vettorix.chain import Block, Filed, Node, Quote, Refused, Token, Vault
from vettorix.chain.abi.address import to_address
from vettorix.chain.abi.contract import Call
from vettorix.chain.bindings.pool import PoolContract
from vettorix.chain.contracts.depths import read_depths
from vettorix.chain.contracts.multicall import read_all
from vettorix.chain.contracts.pools import spot_price
from vettorix.chain.contracts.vault import TRADE_GAS_FLOOR
from vettorix.chain.tx.send_options import sending
from vettorix.errors import ContractError, VettorixError
from vettorix.infra.formats import format_count
from vettorix.infra.network import Stock
from vettorix.lab import Costs
from vettorix.protocol import Refusal, Writ
from vettorix.protocol.hashing import to_hex
from vettorix.protocol.symbols import MAX_SYMBOLS
from vettorix.protocol.twap import FEE_UNIT, TWAP_SECONDS
from vettorix.protocol.units import PRICE_SCALE
from vettorix.trading import Side

DUST: Final = 1_000
"""USDG units. Stock worth less counts as none, so that a stranger's crumbs cannot burn gas."""

CLOSING_SALE: Final = "closing sale"
"""The reason that a Desk gives when it sells the stock of an account that has ended."""

_HALVINGS: Final = 6
# At ten blocks a second, this outlasts the five minutes for which a signal is fresh.
_RECENT_BLOCKS: Final = 4_000
_ABOUT_PRICE: Final = (Refusal.SLIPPAGE, Refusal.OFF_FEED)
_MEANINGS: Final = {
    Refusal.OFF_FEED: ": the pool is too far from the feed, or the feed has no fresh price",
    Refusal.OVER_LOSS_LIMIT: ": it would leave the account under its floor",
}


_TRADES_OF_GAS: Final = 10


class HeldBackError(VettorixError):
    """Why a trade is not sent now. It may be later."""

    @classmethod
    def refused(cls, vault: str, refusal: Refusal) -> Self:
        """For a trade that "the vault" would refuse, or "a vault" if it is on paper."""
        return cls(f"{vault} would refuse it ({refusal.name}){_MEANINGS.get(refusal, '')}")


@frozen
class Balances:
    """An account at one block, in raw units."""

    writ: Writ
    cash: int
    stocks: Mapping[str, int]
    spent_today: int


@frozen
class PoolPrice:
    """A pool's prices, with a feed's eight decimals."""

    spot: int
    mean: int | None
    """None if the pool's history does not fill the window."""


@frozen
class Execution:
    """A trade that was mined, or made on paper. A refused one has no amounts."""

    symbol: str
    side: Side
    usdg: int
    """The units spent or received, after the pool's fee."""
    stock: int
    """The raw units received or sold."""
    pool_fee: int
    """In millionths."""
    gas_cost: int = 0
    """In wei."""
    transaction: str | None = None
    """Its hash. None on paper."""
    refusal: str | None = None
    """Why the vault refused it, if it did."""

    @property
    def fee(self) -> int:
        """What the pool kept, in USDG units."""
        return abs(self._gross - self.usdg)

    @property
    def price(self) -> int:
        """The price before the pool's fee, with eight decimals."""
        return self._gross * PRICE_SCALE // max(self.stock, 1)

    @property
    def _gross(self) -> int:
        net = FEE_UNIT - self.pool_fee
        return self.usdg * net // FEE_UNIT if self.side is Side.BUY else self.usdg * FEE_UNIT // net


class Venue(Protocol):
    """An account that a runner can trade."""

    @property
    def name(self) -> str:
        """Tells it from any other on its chain."""

    @property
    def node(self) -> Node:
        """The connection."""

    @property
    def agent(self) -> str | None:
        """Who pays for gas; None on paper."""

    @property
    def usdg(self) -> Token:
        """The cash token."""

    @property
    def stocks(self) -> Mapping[str, Token]:
        """What it can hold, by symbol."""

    def holdings(self, today: Sequence[Execution]) -> Balances:
        """The account now. A paper one is made of the day's trades alone."""

    def price(self, symbol: str) -> PoolPrice:
        """A stock's pool, now."""

    def costs(self, symbols: Sequence[str]) -> Costs:
        """The fees and depths of some stocks' pools, now."""

    def trade(self, symbol: str, side: Side, amount: int, reason: str, seen: Balances) -> Execution:
        """Spend an amount of USDG or sell one of stock, or raise `HeldBackError`.

        `seen` is what the amount was worked out from. A buy is held back if that has changed.
        """

    def recall(self, label: str) -> Execution | None:
        """What came of a trade that was sent under a label."""

    def recent_trades(self, spent_today: int) -> list[tuple[Execution, str]]:
        """Today's fills of the last few minutes and their reasons, oldest first, whoever sent them.

        `spent_today` is the account's total, as `holdings` gave it.
        """


class VaultVenue:
    """A vault, with its agent signing."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self.name, self.node, self.usdg = str(vault.address), vault.node, vault.usdg
        self.agent = to_address(vault.signer) if vault.signer else None

    @cached_property
    def stocks(self) -> Mapping[str, Token]:
        """What it can hold, by symbol."""
        return self._vault.stocks()

    def holdings(self, today: Sequence[Execution]) -> Balances:
        """The vault's own figures."""
        vault, tokens = self._vault, [self._vault.usdg, *self.stocks.values()]
        calls: list[Call[Any]] = [vault.contract.spent_today()]
        calls += (token.contract.balance_of(vault) for token in tokens)
        (spent, cash, *held), _ = read_all(self.node, calls)
        return Balances(vault.writ(), cash, dict(zip(self.stocks, held, strict=True)), spent)

    def price(self, symbol: str) -> PoolPrice:
        """The mean is the vault's own quote."""
        contract, stock, usdg = self._vault.contract, self.stocks[symbol], self._vault.usdg
        calls: list[Call[Any]] = [
            contract.pinned_pool(stock),
            contract.quote_twap(stock, usdg, PRICE_SCALE),
        ]
        (pool, (net, _, fee, window)), _ = read_all(self.node, calls)
        spot = spot_price(PoolContract(self.node, pool), stock.address, usdg.address)
        return PoolPrice(
            spot, net * FEE_UNIT // (FEE_UNIT - fee) if window >= TWAP_SECONDS else None
        )

    def costs(self, symbols: Sequence[str]) -> Costs:
        """The fees and depths of some stocks' pools, now."""
        contract, tokens = self._vault.contract, {s: self.stocks[s] for s in symbols}
        stocks = {s: Stock("", t.address, contract.pool_fee(t).call()) for s, t in tokens.items()}
        return read_costs(self.node, contract.v3_factory().call(), self.usdg.address, stocks)

    def trade(self, symbol: str, side: Side, amount: int, reason: str, seen: Balances) -> Execution:
        """Nothing is sent that the vault would refuse."""
        vault = self._vault
        try:
            with self.node.pinned() as block:
                if side is Side.SELL:
                    quote = self._sale(symbol, amount)
                elif affordable_trades(self.node, vault.agent(), block) > MAX_SYMBOLS:
                    quote = vault.quote(buy=symbol, units=amount)
                else:
                    raise HeldBackError("the agent has too little ether to be sure of every exit")
            if quote.refusal:
                raise HeldBackError.refused("the vault", quote.refusal)
            check = partial(self._require_no_trade_since, seen) if side is Side.BUY else None
            with sending(check=check):
                return _execution(vault.execute(quote, reason=reason), quote.swap.fee)
        except ContractError as error:
            raise HeldBackError(f"it reverts: {str(error).rstrip('.')}") from None

    def recall(self, label: str) -> Execution | None:
        """What came of a trade that was sent under a label."""
        outcome = self._vault.recall(label)
        return None if outcome is None else self._with_fee(outcome)

    def recent_trades(self, spent_today: int) -> list[tuple[Execution, str]]:
        """From the vault's logs, which do not give the gas."""
        first = max(self.node.block().number - _RECENT_BLOCKS, 0)
        fills: list[Filed] = []
        # Each fill gives the day's total after it, so today's form a chain that ends at zero.
        for each in reversed(self._vault.history(first_block=first)):
            if isinstance(each, Filed) and each.spent_today == spent_today > 0:
                fills.insert(0, each)
                spent_today -= each.notional
        return [(self._with_fee(each), each.reason) for each in fills]

    def _with_fee(self, outcome: Filed | Refused) -> Execution:
        fee = self._vault.contract.pool_fee(self.stocks[outcome.symbol]).call()
        return _execution(outcome, fee)

    def _require_no_trade_since(self, seen: Balances, block: Block) -> None:
        """Only the agent trades, so a trade after `block` would take this one's nonce."""
        if self._vault.contract.spent_today().call(block=block.number) != seen.spent_today:
            raise HeldBackError("the vault made another trade while this one was being prepared")

    def _sale(self, symbol: str, amount: int) -> Quote:
        """All of it, or the largest half of a half whose own price impact the guards allow."""
        whole = self._vault.quote(sell=symbol, units=amount)
        if whole.refusal not in _ABOUT_PRICE or whole.expected_out >> _HALVINGS < DUST:
            return whole
        # If even the smallest is refused, it is the pool's price that is off.
        if self._vault.quote(sell=symbol, units=amount >> _HALVINGS).refusal:
            return whole
        pieces = (self._vault.quote(sell=symbol, units=amount >> n + 1) for n in range(_HALVINGS))
        return next((each for each in pieces if not each.refusal), whole)


def read_costs(node: Node, factory: str, usdg: str, stocks: Mapping[str, Stock]) -> Costs:
    """Read the depths of some stocks' pools from a Uniswap factory, and give them with the fees."""
    fees = {symbol: stock.fee for symbol, stock in stocks.items()}
    return Costs(fees=fees, depths=read_depths(node, factory, usdg, stocks))


def affordable_trades(node: Node, agent: str, block: Block) -> int:
    """How many trades an agent can surely pay for. A node wants the whole gas limit covered."""
    return node.balance(agent) // max(TRADE_GAS_FLOOR * node.gas_prices(block)[0], 1)


def _execution(outcome: Filed | Refused, fee: int) -> Execution:
    tail = fee, outcome.gas_cost or 0, to_hex(outcome.log.transaction_hash)
    if isinstance(outcome, Refused):
        return Execution(outcome.symbol, outcome.side, 0, 0, *tail, outcome.refusal.name)
    stock = outcome.amount_out if outcome.side is Side.BUY else outcome.amount_in
    return Execution(outcome.symbol, outcome.side, outcome.notional, stock, *tail)


def find_problems(venue: Venue, symbols: tuple[str, ...], block: Block) -> dict[str, str]:
    """Say what would stop an account from trading, each under a key that lasts as it does."""
    problems = {
        f"{symbol} missing": f"The account cannot hold {symbol}."
        for symbol in symbols
        if symbol not in venue.stocks
    }
    tokens = {symbol: venue.stocks[symbol].contract for symbol in symbols if symbol in venue.stocks}
    checks = {f"{s} is paused, so it cannot be traded.": t.paused() for s, t in tokens.items()}
    checks |= {f"The oracle of {s} is paused.": t.oracle_paused() for s, t in tokens.items()}
    checks["USDG is paused, so nothing can be traded."] = venue.usdg.contract.paused()
    answers, _ = read_all(venue.node, list(checks.values()))
    problems |= {text: text for text, is_so in zip(checks, answers, strict=True) if is_so}

    if (
        venue.agent
        and (trades := affordable_trades(venue.node, venue.agent, block)) < _TRADES_OF_GAS
    ):
        problems["gas"] = (
            f"The agent {venue.agent} is sure of the gas for only {format_count(trades, 'trade')}."
        )
    return problems
