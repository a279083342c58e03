"""All that anyone can read from a Desk."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, Final

from attrs import asdict
from typing_extensions import TypeVar

from vettorix.chain.abi.address import ZERO_ADDRESS, Address, AddressLike, to_address
from vettorix.chain.abi.contract import Call, Event
from vettorix.chain.bindings.desk import DeskContract
from vettorix.chain.bindings.errors import BelowMinimum
from vettorix.chain.bindings.examiner import ExaminerContract
from vettorix.chain.bindings.forward_exams import ForwardExamsContract
from vettorix.chain.bindings.guard import GuardContract
from vettorix.chain.bindings.types import Attempts, Closing, Status
from vettorix.chain.contracts.exam import Exam, to_exam
from vettorix.chain.contracts.feeds import Feeds
from vettorix.chain.contracts.forward_entry import ForwardEntry, ForwardOffer, Places
from vettorix.chain.contracts.handle import ContractHandle
from vettorix.chain.contracts.listing import Listing, to_listing, to_word
from vettorix.chain.contracts.multicall import read_all
from vettorix.chain.contracts.releases import is_genuine
from vettorix.chain.contracts.token import Token
from vettorix.chain.contracts.valuation import HeldStock, Valuation, held_stocks
from vettorix.chain.contracts.vault import Vault
from vettorix.chain.events.stream import POLL_SECONDS, EventSource, EventStream
from vettorix.chain.rpc.records import Log
from vettorix.errors import InputError, NodeError, UngradableError, UnknownSymbolError
from vettorix.infra.arguments import require_int
from vettorix.protocol.forward import ForwardOrder
from vettorix.protocol.rules import Rules
from vettorix.protocol.symbols import require_known, require_symbol, require_symbols
from vettorix.protocol.terms import ForwardTerms, GuardTerms, Terms
from vettorix.protocol.writ import Writ

E = TypeVar("E", bound=Event, default=Event)

_PAGE: Final = 100
_ORDERS_PER_PAGE: Final = 1_000


class DeskReader(ContractHandle[DeskContract]):
    """The half of `Desk` that needs no signer. Amounts are raw units."""

    _final_terms: Terms | None = None
    _forward_exams: tuple[ForwardExamsContract, ForwardTerms] | None = None

    @property
    def terms(self) -> Terms:
        """The terms, which never change once a symbol is listed."""
        if self._final_terms:
            return self._final_terms
        is_final = bool(self.contract.listings().call())
        guard = self.contract.guard_terms().call_if_known()
        terms = Terms(
            **asdict(self.contract.terms().call()),
            guard=None if guard is None else GuardTerms(**asdict(guard)),
            forward=self.forward_terms() if guard else None,
        )
        self._final_terms = terms if is_final else None
        return terms

    @cached_property
    def usdg(self) -> Token:
        """USDG, the token that accounts are staked and paid in."""
        return Token(self.node, self.contract.usdg().call(), symbol="USDG")

    def events(
        self,
        *kinds: type[E],
        cursor: str | None = None,
        first_block: int = 0,
        confirmations: int | None = None,
        poll_seconds: float = POLL_SECONDS,
    ) -> EventStream[E]:
        """Follow its events, and those of its forward exams. No request is made yet.

        Args:
            kinds: Classes from `bindings.desk` and `bindings.forward_exams`. By default, all.
            cursor: An earlier stream's `cursor`, to go on from there.
            first_block: Where to start if there is no cursor.
            confirmations: How many blocks must follow an event's own. By default 64, and on a
                sandbox none.
            poll_seconds: How long to wait when there is nothing new.

        Example:
            >>> from vettorix import Sandbox
            >>> from vettorix.chain.bindings.forward_exams import Entered
            >>> world = Sandbox(symbols=["NVDA"], start="2026-10-26T12:00:00Z", forward=True)
            >>> exam = world.desk.enter(["NVDA"])
            >>> next(world.desk.events(Entered)).id
            1
        """
        known = DeskContract.EVENTS + ForwardExamsContract.EVENTS
        with_forward = not kinds or any(each in ForwardExamsContract.EVENTS for each in kinds)
        emitters = partial(self._emitters, with_forward)
        source = EventSource(self.node, self.address, known, emitters, self._decode_logs)
        return EventStream(source, kinds, cursor, first_block, confirmations, poll_seconds)

    # Exams

    def exam(self, exam_id: int) -> Exam:
        """Read exam `exam_id` as it stands now, with its account if it has one.

        Raises:
            InputError: There is no such exam.
        """
        exam_id = require_int(exam_id, "exam_id")
        found = self.page(exam_id, 1) if 0 < exam_id < 2**256 else []
        if not found:
            count = self.exam_count()
            known = f"The newest on this Desk is exam {count}." if count else "This Desk has none."
            raise InputError(f"There is no exam {exam_id}. {known}")
        return found[0]

    def exams(self, first: int = 1) -> Iterator[Exam]:
        """Yield every exam from the id `first` on, with a request for each hundred."""
        first = max(require_int(first, "first"), 1)
        while page := self.page(first):
            yield from page
            first += len(page)

    def page(self, first: int, count: int = _PAGE) -> list[Exam]:
        """Read up to `count` exams from the id `first` on, in one request if none is forward."""
        exams, accounts = self.contract.page(first, count).call()
        ids, entries = range(max(first, 1), max(first, 1) + len(exams)), dict[int, ForwardEntry]()
        forward = [n for n, exam in zip(ids, exams, strict=True) if not any(exam.rules_hash)]
        if forward and (contract := self.forward_exams()):
            # A forward exam's record is in two contracts, so both are read in one call.
            calls: list[Call[Any]] = [self.contract.page(first, len(ids))]
            calls += [*map(contract.offer_of, forward), *map(contract.progress_of, forward)]
            ((exams, accounts), *found), _ = read_all(self.node, calls)
            for n, offer, progress in zip(forward, found, found[len(forward) :], strict=False):
                entries[n] = ForwardEntry.from_structs(ForwardOffer.from_struct(offer), progress)
        terms = self.terms
        return [
            to_exam(exam_id, exam, account, terms, entries.get(exam_id))
            for exam_id, exam, account in zip(ids, exams, accounts, strict=False)
        ]

    def exam_count(self) -> int:
        """Read how many exams there are, which is also the newest id."""
        return self.contract.exam_count().call()

    def rules(self, exam_id: int) -> Rules:
        """Read the rules that exam `exam_id` revealed.

        Raises:
            UngradableError: They are still hidden, are not valid, or are not in canonical form.
        """
        if (exam := self.exam(exam_id)).forward:
            raise UngradableError(
                f"Exam {exam_id} is a forward exam, which has orders and no rules. "
                "To trade its account, give a strategy."
            )
        if not exam.revealed:
            raise UngradableError(f"The rules of exam {exam_id} have not been revealed.")
        revealed = self.contract.rules_of(exam_id).call()
        try:
            rules = Rules.parse(revealed)
        except InputError as error:
            raise UngradableError(f"Exam {exam_id} revealed no valid rules. {error}") from None
        if rules.canonical.encode() != revealed:
            raise UngradableError(
                f"The rules of exam {exam_id} were revealed in another spelling than "
                "`Rules.canonical`, so it cannot be graded."
            )
        return rules

    def attempts(self, account: AddressLike) -> Attempts:
        """Count the commits and re-arms of `account`: as sender, as agent and as payee."""
        return self.contract.attempts_of(account).call()

    def block_number(self) -> int:
        """Read the block number that the Desk sees. A draw needs one past `draw_block`."""
        return self.contract.block_number().call()

    # Forward exams

    def forward_exams(self) -> ForwardExamsContract | None:
        """Return the binding of its forward exams, with their events.

        It is None if the Desk offers none, or names a contract that is not genuine or not its own.
        """
        if self._forward_exams is None:
            address = self.contract.forward_exams().call_if_known()
            if address in (None, ZERO_ADDRESS):
                return None
            contract = ForwardExamsContract(self.node, address)
            if not is_genuine(contract) or contract.desk().call() != self.address:
                return None
            self._forward_exams = contract, ForwardTerms(**asdict(contract.terms().call()))
        return self._forward_exams[0]

    def forward_terms(self) -> ForwardTerms | None:
        """Read what its forward exam asks and costs, or None if it offers none.

        :meta private:
        """
        self.forward_exams()
        return self._forward_exams[1] if self._forward_exams else None

    def forward_offer(self, symbols: Iterable[str]) -> ForwardOffer:
        """Read what an entry on one to five `symbols` would fix today.

        Raises:
            InputError: The Desk offers no forward exam.
            ContractError: It does not offer a symbol, has not locked an Examiner in, or has too
                short a calendar.
        """
        chosen = sorted(require_symbols(symbols))
        require_known(chosen, "this Desk", [each.symbol for each in self.listings()])
        return ForwardOffer.from_struct(*self._forward.offer_for([*map(to_word, chosen)]).call())

    def places(self) -> Places:
        """Read how much room it has for forward exams, and the USDG that is reserved for them."""
        if (contract := self.forward_exams()) is None:
            return Places(0, 0, 0)
        calls = [contract.places(), contract.places_taken(), contract.total_reserved()]
        return Places(*read_all(self.node, calls)[0])

    def orders(self, exam_id: int) -> tuple[ForwardOrder, ...]:
        """Read every order of the forward exam `exam_id`, oldest first."""
        if (entry := self.exam(exam_id).forward) is None:
            raise InputError(f"Exam {exam_id} is not a forward exam, so it has no orders.")
        symbols, found = entry.offer.symbols, list[ForwardOrder]()
        while True:
            page = self._forward.orders_of(exam_id, len(found), _ORDERS_PER_PAGE).call()
            found += (
                ForwardOrder(e.posted_at, symbols[e.rank], e.weight_bps, e.low, e.high)
                for e in page
            )
            if len(page) < _ORDERS_PER_PAGE:
                return tuple(found)

    def paid_out(self, exam_id: int) -> int:
        """Read the profit that the payouts of `exam_id` have shared, in USDG units."""
        return self.contract.paid_out(exam_id).call() if self.forward_exams() else 0

    # Accounts

    def vault(self, exam_id: int) -> Vault:
        """Return the vault of exam `exam_id`, with this Desk's signer. `using(agent)` can trade.

        Raises:
            InputError: The exam has not been funded.
        """
        exam = self.exam(exam_id)
        if exam.account is None:
            is_under_way = exam.forward and not exam.grade
            state = "It is under way" if is_under_way else f"Its status is {exam.status.name}"
            raise InputError(f"Exam {exam_id} has no vault, since it has not been funded. {state}.")
        listings = exam.forward.offer.stocks if exam.forward else self.listings()
        names = {listing.token: listing.symbol for listing in listings}
        return Vault(self.node, exam.account.vault, self.signer, names=names)

    def valuation(self, exam_id: int) -> Valuation:
        """Value the vault of exam `exam_id` now, at the feeds' prices.

        Raises:
            InputError: The exam has not been funded.
        """
        vault, terms = self.vault(exam_id), self.terms
        names, feeds = self._stocks_of(exam_id, vault)
        return Valuation(
            stake=terms.stake,
            floor=terms.floor,
            cash=self.usdg.balance_of(vault),
            stocks=held_stocks(self.node, vault, names, feeds),
        )

    def closing(self, exam_id: int) -> Closing | None:
        """Read the guard and deadlines of `exam_id`. None if unfunded, or on a 0.1.0 Desk."""
        if self.terms.guard is None:
            return None
        closing = self.contract.closing_of(require_int(exam_id, "exam_id")).call()
        return None if closing.guard == ZERO_ADDRESS else closing

    def settled_with_stock(self, exams: Iterable[Exam]) -> list[int]:
        """The ids of those settled after their grace or with dust, so that `close` still works.

        :meta private:
        """
        settled = [exam.id for exam in exams if exam.status is Status.SETTLED]
        if not settled or self.terms.guard is None:
            return []
        closings, _ = read_all(self.node, [self.contract.closing_of(each) for each in settled])
        return [n for n, each in zip(settled, closings, strict=True) if each.recoverable_at]

    def guards_trades(self) -> bool:
        """Whether its vaults refuse trades off the feed or over the loss limit.

        On Writbound's factory they do not, but they can still be stopped and closed.
        """
        return bool(self.contract.guards_trades().call_if_known())

    def stock_held(self) -> tuple[HeldStock, ...]:
        """Read the listed stock that the Desk itself holds, which the firm can `sweep`."""
        listings = self.listings()
        names = {each.token: each.symbol for each in listings}
        return held_stocks(self.node, self, names, {each.token: each.feed for each in listings})

    def writ_of(self) -> Writ:
        """Read the writ that an account funded now would get."""
        return Writ(**asdict(self.contract.writ_of().call()))

    def free_seats(self) -> int:
        """Read how many more accounts could be funded now."""
        return self.contract.free_seats().call()

    def treasury(self) -> int:
        """Read the Desk's USDG units less what is owed or reserved: what can be staked or swept."""
        return self.contract.treasury().call()

    def owed(self, payee: AddressLike) -> int:
        """Read the USDG units that `payee` can claim."""
        return self.contract.owed(payee).call()

    def total_owed(self) -> int:
        """Read the USDG units that all payees can claim."""
        return self.contract.total_owed().call()

    def gate(self) -> tuple[Token, int] | None:
        """Read the token that a payee must hold to be funded, and its raw units. None if none."""
        token, minimum = self.contract.gate().call()
        return None if token == ZERO_ADDRESS else (Token(self.node, token), minimum)

    # Symbols and roles

    def listings(self) -> tuple[Listing, ...]:
        """Read the symbols that rules may name, oldest listing first."""
        return tuple(map(to_listing, self.contract.listings().call()))

    def token(self, token: AddressLike) -> Token:
        """Return a handle on `token`, given as an address, a listed symbol or "USDG".

        Raises:
            UnknownSymbolError: The Desk does not list that symbol.
        """
        if not isinstance(token, str) or token.strip().startswith("0x"):
            return Token(self.node, token)
        symbol = require_symbol(token)
        return (
            self.usdg
            if symbol == "USDG"
            else Token(self.node, self._listing(symbol).token, symbol=symbol)
        )

    def feeds(self) -> Feeds:
        """Return the listed symbols' Chainlink feeds, as prices for `Engine.replay`."""
        return Feeds(self.node, {listing.symbol: listing.feed for listing in self.listings()})

    def factory(self) -> Address:
        """Read the address of the contract that opens its vaults."""
        return self.contract.factory().call()

    def firm(self) -> Address:
        """Read who runs the Desk: the contract's `owner`."""
        return self.contract.owner().call()

    def firm_offered_to(self) -> Address | None:
        """Read who could take the firm's role with `accept_firm`, if anyone."""
        successor = self.contract.pending_owner().call()
        return None if successor == ZERO_ADDRESS else successor

    def grader(self) -> Address:
        """Read who may post grades: an Examiner, or a key."""
        return self.contract.grader().call()

    def grader_locked(self) -> bool:
        """Read whether the firm has made the grader final."""
        return self.contract.grader_locked().call()

    def require_payable(self, payee: AddressLike) -> None:
        """Raise `InputError` for a token, feed or other contract where a payout would be lost.

        :meta private:
        """
        payee = to_address(payee, "payee")
        known = {
            ZERO_ADDRESS: "the zero address",
            self.address: "the Desk itself",
            self.usdg.address: "USDG itself",
            self.factory(): "the vault factory",
        }
        for each in self.listings():
            known |= {each.token: f"{each.symbol}'s token", each.feed: f"{each.symbol}'s feed"}
        if forward := self.forward_exams():
            known[forward.address] = "the contract of the forward exams"
        if is_genuine(ExaminerContract(self.node, payee)):
            known[payee] = "an Examiner"
        if payee in known:
            raise InputError(
                f"The payee {payee} is {known[payee]}, so a payout to it would be lost. "
                "Give the address of a wallet."
            )

    @contextmanager
    def _gate_in_tokens(self) -> Iterator[None]:
        """Only the Desk knows which token the error's raw amounts are of."""
        try:
            yield
        except BelowMinimum as error:
            if gate := self.gate():
                error.show_amounts(("held", "minimum"), gate[0].format)
            raise

    @property
    def _forward(self) -> ForwardExamsContract:
        if (contract := self.forward_exams()) is None:
            raise InputError(f"The Desk at {self.address} offers no genuine forward exam.")
        return contract

    def _stocks_of(
        self, exam_id: int, vault: Vault
    ) -> tuple[dict[Address, str], dict[Address, Address]]:
        """The symbol and the feed of each token that an account can hold."""
        listings = self.listings()
        if closing := self.closing(exam_id):
            stocks = GuardContract(self.node, closing.guard).config().call().stocks
            # A symbol's token can change after an account is funded. Its feed cannot.
            symbols = {key: each.symbol for each in listings for key in (each.feed, each.token)}
            names = {each.token: symbols.get(each.token) or symbols[each.feed] for each in stocks}
            return names, {each.token: each.feed for each in stocks}
        names = {token.address: symbol for symbol, token in vault.stocks().items()}
        feeds = {each.symbol: each.feed for each in listings}
        return names, {token: feeds[name] for token, name in names.items() if name in feeds}

    def _emitters(self, with_forward: bool) -> list[Address]:
        if not with_forward:
            # A mistyped address has no logs, and would be followed for ever with no error.
            _ = self.usdg
            return [self.address]
        if contract := self.forward_exams():
            return [self.address, contract.address]
        if (named := self.contract.forward_exams().call_if_known()) in (None, ZERO_ADDRESS):
            return [self.address]
        # Reading on without them would move the cursor past their events.
        raise NodeError(
            f"The Desk's forward exams are at {named}, but {self.node.name} does not show the code "
            "of a known release there. Try again, upgrade Vettorix, or name only the Desk's events."
        )

    def _decode_logs(self, logs: Sequence[Log]) -> list[Event | None]:
        return [
            (DeskContract if log.address == self.address else ForwardExamsContract).decode_log(log)
            for log in logs
        ]

    def _listing(self, symbol: str) -> Listing:
        listed = {listing.symbol: listing for listing in self.listings()}
        if symbol not in listed:
            raise UnknownSymbolError(symbol, "this Desk", listed)
        return listed[symbol]
