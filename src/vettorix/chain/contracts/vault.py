"""A funded account, for its agent and for anyone who watches it."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Final

from attrs import asdict, evolve
from typing_extensions import TypeVar

from vettorix.chain.abi.address import ZERO_ADDRESS, Address, AddressLike, to_address
from vettorix.chain.abi.contract import Event, Transaction
from vettorix.chain.bindings import vault as binding
from vettorix.chain.bindings.errors import InsufficientBalance
from vettorix.chain.bindings.guard import GuardContract
from vettorix.chain.bindings.vault import WritVaultContract
from vettorix.chain.contracts.handle import ContractHandle
from vettorix.chain.contracts.multicall import read_all
from vettorix.chain.contracts.token import Token
from vettorix.chain.contracts.trades import Filed, Quote, Refused, VaultHistory
from vettorix.chain.contracts.valuation import price_holdings, read_amounts
from vettorix.chain.events.stream import POLL_SECONDS, EventSource, EventStream
from vettorix.chain.node import Node
from vettorix.chain.rpc.records import Log, Receipt
from vettorix.chain.tx.signer import Signer
from vettorix.errors import InputError, UnknownSymbolError
from vettorix.infra.arguments import expect
from vettorix.protocol.amounts import Amount
from vettorix.protocol.guard import GuardState
from vettorix.protocol.hashing import to_hex
from vettorix.protocol.symbols import to_symbol
from vettorix.protocol.writ import Refusal, Swap, VaultState, Writ
from vettorix.trading.orders import Side

E = TypeVar("E", bound=Event | Filed | Refused, default=Event | Filed | Refused)

# Gas estimated on a refusal is far too little if the trade is then mined as a fill.
TRADE_GAS_FLOOR: Final = 600_000

_TRADE_EVENTS: Final = (binding.Filed, binding.Refused)


class Vault(ContractHandle[WritVaultContract]):
    """A funded account, in which an agent trades USDG and stock tokens within a writ.

    Anyone can open a vault that names any agent, so get one from `Desk.vault` or `Desk.fund`. A
    trade that breaks the writ does not revert: it is mined as a `Refused`, and moves nothing.

    Args:
        node: The connection.
        address: A vault of this project's factory, or of Writbound's.
        signer: Its agent's key. Reading needs none.
        names: Symbols for tokens whose own symbol is not 1 to 8 letters.

    Example:
        >>> from vettorix import Rules, Sandbox, Terms
        >>> from vettorix.roles import sit
        >>> easy = Terms(min_return_bps=-500, min_trades=0)
        >>> world = Sandbox(symbols=["NVDA", "TSLA"], start="2026-10-26T15:00:00Z", terms=easy)
        >>> rules, grader = Rules.load("examples/rules.json"), world.desk.using(world.grader)
        >>> exam = sit(grader, rules, agent=world.agent, on_wait=world.mine)
        >>> vault = world.desk.using(world.firm).fund(exam.id).using(world.agent)
        >>> trade = vault.execute(vault.quote(buy="NVDA", usdg="1.50"))
        >>> type(trade).__name__, vault.balances()["USDG"]
        ('Filed', 500000)
    """

    def __init__(
        self,
        node: Node,
        address: AddressLike,
        signer: Signer | None = None,
        *,
        names: Mapping[Address, str] | None = None,
    ) -> None:
        super().__init__(WritVaultContract(node, address), signer)
        self._names = names or {}
        self._tokens: dict[Address, Token] = {}

    # Reading

    @cached_property
    def usdg(self) -> Token:
        """USDG, the token that it holds as cash."""
        return Token(self.node, self.contract.usdg().call(), symbol="USDG")

    def stocks(self) -> dict[str, Token]:
        """Read every stock that it could ever buy, by symbol."""
        stocks: dict[str, Token] = {}
        for address in self.contract.seen_tokens().call():
            token = self._tokens.setdefault(address, Token(self.node, address))
            name = to_symbol(token.symbol) or self._names.get(address, address)
            # A token can call itself anything, another's name included.
            stocks[address if name in (*stocks, "USDG") else name] = token
        return stocks

    def balances(self) -> dict[str, int]:
        """Read its raw units of USDG (6 decimals) and of each stock (18), by symbol."""
        tokens = {"USDG": self.usdg, **self.stocks()}
        calls = [token.contract.balance_of(self) for token in tokens.values()]
        return dict(zip(tokens, read_all(self.node, calls)[0], strict=True))

    def agent(self) -> Address:
        """Read the address of the only key that can trade it."""
        return self.contract.agent().call()

    def writ(self) -> Writ:
        """Read the limits on its trading."""
        return Writ(**asdict(self.contract.writ().call()))

    def guard(self) -> Address | None:
        """Read the contract that holds its trades to the feeds and the loss limit, if any."""
        guard = self.contract.guard().call_if_known()
        return None if guard == ZERO_ADDRESS else guard

    def left_today(self) -> int:
        """Read the USDG units of room under the day's cap. Sales use it as buys do."""
        return self.contract.left_today().call()

    def state(self) -> VaultState:
        """Read all that the vault decides by, so that refusals can be worked out offline."""
        contract = self.contract
        return VaultState(
            writ=self.writ(),
            now=self.node.block().timestamp,
            usdg=self.usdg.address,
            fees={each: contract.pool_fee(each).call() for each in contract.seen_tokens().call()},
            allowed=contract.allow_list().call(),
            spent_today=contract.spent_today().call(),
            guard=self._guard_state(),
        )

    def history(self, *, first_block: int = 0) -> VaultHistory:
        """Read every trade that was made or refused from `first_block` on, oldest first."""
        last_block = self.node.block().number
        found = self._outcomes(
            self._symbols(),
            *self.contract.history_of(
                binding.Filed, first_block=first_block, last_block=last_block
            ),
            *self.contract.history_of(
                binding.Refused, first_block=first_block, last_block=last_block
            ),
        )
        return VaultHistory.of(found, self.node.block)

    def events(
        self,
        *kinds: type[E],
        cursor: str | None = None,
        first_block: int = 0,
        confirmations: int | None = None,
        poll_seconds: float = POLL_SECONDS,
    ) -> EventStream[E]:
        """Follow its events. A trade is the same `Filed` or `Refused` as in `history`.

        Args:
            kinds: Those two, or other classes from `bindings.vault`. By default, all.
            cursor: As in `Desk.events`, like the rest.
            first_block: Where to start if there is no cursor.
            confirmations: How many blocks must follow an event's own.
            poll_seconds: How long to wait when there is nothing new.
        """
        others = (each for each in WritVaultContract.EVENTS if each not in _TRADE_EVENTS)
        known = (Filed, Refused, *others)
        source = EventSource(self.node, self.address, known, self._emitters, self._decode_logs)
        return EventStream(source, kinds, cursor, first_block, confirmations, poll_seconds)

    # Trading

    def quote(
        self,
        *,
        buy: str | None = None,
        sell: str | None = None,
        usdg: Amount | None = None,
        tokens: Amount | None = None,
        units: int | None = None,
        min_out_units: int | None = None,
    ) -> Quote:
        """Ask what a trade would do, and send nothing. Pass the answer to `execute`.

        Args:
            buy: The symbol to buy. Give this or `sell`.
            sell: The symbol to sell.
            usdg: What a buy spends, such as "1.50".
            tokens: How much a sale sells, such as "0.01". By default, all.
            units: Either of those amounts in raw units.
            min_out_units: The least to accept, in raw units. By default it is midway between the
                least that the vault allows and what the pool pays now.

        Raises:
            InputError: The arguments do not describe one trade, or the symbol is unknown.
            InsufficientBalance: The vault does not hold that much.
        """
        expect(str | None, buy=buy, sell=sell)
        if buy is not None and sell is None and tokens is None:
            side, (symbol, stock) = Side.BUY, self._stock(buy)
            pair, amount = (self.usdg.address, stock.address), self.usdg.to_units(usdg, units)
        elif sell is not None and buy is None and usdg is None:
            side, (symbol, stock) = Side.SELL, self._stock(sell)
            everything = stock.balance_of(self) if tokens is None and units is None else units
            pair, amount = (stock.address, self.usdg.address), stock.to_units(tokens, everything)
        else:
            raise InputError(
                "Give either `buy=` with `usdg=`, or `sell=`, with `tokens=` to sell only a part."
            )

        expected, floor, fee, window = self.contract.quote_twap(*pair, amount).call()
        swap = Swap(*pair, amount, max(floor, 1) if min_out_units is None else min_out_units, fee)
        try:
            code, amount_out = self._execute(swap, "").call(sender=self.agent())
        except InsufficientBalance as error:
            error.show_amounts(("have", "need"), (self.usdg if side is Side.BUY else stock).format)
            raise
        if min_out_units is None and not code:
            swap = evolve(swap, min_out=(swap.min_out + amount_out) // 2)
        refusal = Refusal(code) if code else None
        return Quote(
            side, symbol, swap, refusal, amount_out, expected, floor, window, self.left_today()
        )

    def execute(self, quote: Quote | Swap, *, reason: str = "") -> Filed | Refused:
        """Send a trade as the agent, and return whether it was made or refused.

        It is sent even if its quote was a refusal. Sent twice, it trades twice, unless both are
        under one label of `Node.once`.

        Args:
            quote: The trade, from `quote`.
            reason: Up to 280 bytes for the public record.

        Raises:
            ContractError: The signer is not the agent, or the vault does not hold that much.
        """
        expect(Quote | Swap, quote=quote)
        swap = quote.swap if isinstance(quote, Quote) else quote
        # Read beforehand: an error after a fill would invite the caller to trade again.
        symbols = self._symbols()
        receipt = self._execute(swap, reason).send(self._signer, gas_floor=TRADE_GAS_FLOOR)
        return self._outcome(receipt, symbols)

    def recall(self, label: str) -> Filed | Refused | None:
        """Return what came of the trade sent under `node.once(label)`, or None if none was mined.

        Raises:
            InputError: The `label` was used for something other than a trade of this vault.
        """
        if (receipt := self.node.recall(self._signer, label)) is None:
            return None
        if not self._events_in(receipt):
            raise InputError(
                f"The label {label!r} was not used for a trade of this vault, {self.address}, "
                f"but for transaction {to_hex(receipt.transaction_hash)}."
            )
        return self._outcome(receipt, self._symbols())

    def _emitters(self) -> list[Address]:
        # A mistyped address has no logs, and would be followed for ever with no error.
        _ = self.usdg
        return [self.address]

    def _decode_logs(self, logs: Sequence[Log]) -> list[Event | Filed | Refused | None]:
        found, symbols = map(WritVaultContract.decode_log, logs), cache(self._symbols)
        return [
            self._outcomes(symbols(), each)[0] if isinstance(each, _TRADE_EVENTS) else each
            for each in found
        ]

    def _guard_state(self) -> GuardState | None:
        if (guard := self.guard()) is None:
            return None
        judge = GuardContract(self.node, guard)
        config, may_buy = judge.config().call(), judge.may_buy().call()
        feeds = {each.token: each.feed for each in config.stocks}
        stocks = price_holdings(self.node, read_amounts(self.node, self, list(feeds)), feeds)
        return GuardState(
            floor=config.floor,
            feed_band_bps=config.feed_band_bps,
            cash=self.usdg.balance_of(self),
            stocks={str(token): each for token, each in stocks.items()},
            may_buy=may_buy,
        )

    def _outcome(self, receipt: Receipt, symbols: Mapping[Address, str]) -> Filed | Refused:
        (outcome,) = self._outcomes(symbols, *self._events_in(receipt))
        return evolve(outcome, gas_cost=receipt.gas_cost)

    def _events_in(self, receipt: Receipt) -> tuple[binding.Filed | binding.Refused, ...]:
        return (
            *self.contract.events_in(receipt, binding.Filed),
            *self.contract.events_in(receipt, binding.Refused),
        )

    def _execute(self, swap: Swap, reason: str) -> Transaction[tuple[int, int]]:
        return self.contract.execute(
            swap.token_in, swap.token_out, swap.amount_in, swap.min_out, swap.fee, reason
        )

    def _stock(self, name: str) -> tuple[str, Token]:
        stocks = self.stocks()
        if name.strip().startswith("0x"):
            address = to_address(name, "stock")
            known = ((symbol, each) for symbol, each in stocks.items() if each.address == address)
            return next(known, (address, Token(self.node, address)))
        if (symbol := name.strip().upper()) not in stocks:
            raise UnknownSymbolError(symbol, "this vault", stocks)
        return symbol, stocks[symbol]

    def _symbols(self) -> dict[Address, str]:
        stocks = {token.address: symbol for symbol, token in self.stocks().items()}
        return {self.usdg.address: "USDG", **stocks}

    def _outcomes(
        self, symbols: Mapping[Address, str], *found: binding.Filed | binding.Refused
    ) -> tuple[Filed | Refused, ...]:
        outcomes: list[Filed | Refused] = []
        for event in sorted(found, key=lambda event: event.seq):
            side = Side.BUY if event.token_in == self.usdg.address else Side.SELL
            stock = event.token_out if side is Side.BUY else event.token_in
            head = event.seq, side, symbols.get(stock, stock), event.amount_in
            if isinstance(event, binding.Filed):
                amounts = event.amount_out, event.notional, event.spent_today
                outcomes.append(Filed(*head, *amounts, event.reason, event.log))
            else:
                outcomes.append(Refused(*head, Refusal(event.code), event.reason, event.log))
        return tuple(outcomes)
