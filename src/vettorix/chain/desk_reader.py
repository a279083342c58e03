"""All that anyone can read from a Desk."""

from collections.abc import Iterator
from functools import cached_property
from typing import Final

from attrs import asdict

from vettorix.chain.address import ZERO_ADDRESS, Address, AddressLike
from vettorix.chain.bindings.desk import DeskContract
from vettorix.chain.bindings.types import Attempts
from vettorix.chain.exam import Exam, Listing, to_exam, to_listing
from vettorix.chain.feeds import Feeds
from vettorix.chain.handle import Handle
from vettorix.chain.token import Token
from vettorix.chain.vault import Vault
from vettorix.errors import InputError, UngradableError, UnknownSymbolError
from vettorix.protocol.rule_fields import require_symbol
from vettorix.protocol.rules import Rules
from vettorix.protocol.terms import Terms
from vettorix.protocol.units import whole
from vettorix.protocol.writ import Writ

_PAGE: Final = 100


class DeskReader(Handle[DeskContract]):
    """The half of `Desk` that needs no signer. Amounts are raw units."""

    @cached_property
    def terms(self) -> Terms:
        """The terms, which never change."""
        return Terms(**asdict(self.contract.terms().call()))

    @cached_property
    def usdg(self) -> Token:
        """The cash token."""
        return Token(self.node, self.contract.usdg().call(), symbol="USDG")

    # Exams

    def exam(self, exam_id: int) -> Exam:
        """An exam as it stands now, with its account if it has one."""
        exam_id = whole(exam_id, "exam_id")
        found = self.page(exam_id, 1) if 0 < exam_id < 2**256 else []
        if not found:
            raise InputError(f"There is no exam {exam_id}: the Desk has {self.exam_count()}.")
        return found[0]

    def exams(self, first: int = 1) -> Iterator[Exam]:
        """Every exam from the id `first` on, fetched a page at a time."""
        first = max(whole(first, "first"), 1)
        while page := self.page(first):
            yield from page
            first += len(page)

    def page(self, first: int, count: int = _PAGE) -> list[Exam]:
        """Up to `count` exams from the id `first` on, in one request."""
        records = zip(*self.contract.page(first, count).call(), strict=True)
        return [
            to_exam(exam_id, exam, account, self.terms)
            for exam_id, (exam, account) in enumerate(records, start=max(first, 1))
        ]

    def exam_count(self) -> int:
        """How many exams there are, which is also the newest id."""
        return self.contract.exam_count().call()

    def rules(self, exam_id: int) -> Rules:
        """An exam's revealed rules. Raises `UngradableError` unless they are canonical."""
        if not self.exam(exam_id).revealed:
            raise UngradableError(f"The rules of exam {exam_id} have not been revealed.")
        revealed = self.contract.rules_of(exam_id).call()
        try:
            rules = Rules.parse(revealed)
        except InputError as error:
            raise UngradableError(f"Exam {exam_id} revealed no valid rules. {error}") from None
        if rules.canonical.encode() != revealed:
            raise UngradableError(f"The rules of exam {exam_id} are not in canonical form.")
        return rules

    def attempts(self, account: AddressLike) -> Attempts:
        """An address's commits plus re-arms, as sender, as agent and as payee."""
        return self.contract.attempts_of(account).call()

    def block_number(self) -> int:
        """The current block as the Desk counts it. An exam can be drawn past its `draw_block`."""
        return self.contract.block_number().call()

    # Accounts

    def vault(self, exam_id: int) -> Vault:
        """A funded exam's vault, with this Desk's signer. `using(agent)` lets it trade."""
        exam = self.exam(exam_id)
        if exam.account is None:
            raise InputError(f"Exam {exam_id} has no vault: it is {exam.status.name}.")
        names = {listing.token: listing.symbol for listing in self.listings()}
        return Vault(self.node, exam.account.vault, self.signer, names=names)

    def writ_of(self) -> Writ:
        """The writ that an account funded now would get."""
        return Writ(**asdict(self.contract.writ_of().call()))

    def free_seats(self) -> int:
        """How many more accounts could be active now."""
        return self.contract.free_seats().call()

    def treasury(self) -> int:
        """The Desk's USDG less what it owes: what can be staked or swept."""
        return self.contract.treasury().call()

    def owed(self, payee: AddressLike) -> int:
        """The USDG that a payee can claim."""
        return self.contract.owed(payee).call()

    def total_owed(self) -> int:
        """The USDG that all payees can claim."""
        return self.contract.total_owed().call()

    def gate(self) -> tuple[Token, int] | None:
        """The token that a payee must hold to be funded and how much of it, if one is set."""
        token, minimum = self.contract.gate().call()
        return None if token == ZERO_ADDRESS else (Token(self.node, token), minimum)

    # Symbols and roles

    def listings(self) -> tuple[Listing, ...]:
        """The symbols that rules may name, oldest listing first."""
        return tuple(map(to_listing, self.contract.listings().call()))

    def token(self, token: AddressLike) -> Token:
        """A token by its address, its listed symbol or "USDG"."""
        if not isinstance(token, str) or token.strip().startswith("0x"):
            return Token(self.node, token)
        symbol = require_symbol(token)
        return (
            self.usdg
            if symbol == "USDG"
            else Token(self.node, self._listing(symbol).token, symbol=symbol)
        )

    def feeds(self) -> Feeds:
        """The listed symbols' feeds, as a source of rounds."""
        return Feeds(self.node, {listing.symbol: listing.feed for listing in self.listings()})

    def factory(self) -> Address:
        """The contract that opens its vaults."""
        return self.contract.factory().call()

    def firm(self) -> Address:
        """Who runs the Desk: the contract's `owner`."""
        return self.contract.owner().call()

    def firm_offered_to(self) -> Address | None:
        """Who could take the firm's role with `accept_firm`, if anyone."""
        successor = self.contract.pending_owner().call()
        return None if successor == ZERO_ADDRESS else successor

    def grader(self) -> Address:
        """Who may grade."""
        return self.contract.grader().call()

    def grader_locked(self) -> bool:
        """Whether the grader is final."""
        return self.contract.grader_locked().call()

    def _listing(self, symbol: str) -> Listing:
        listed = {listing.symbol: listing for listing in self.listings()}
        if symbol not in listed:
            raise UnknownSymbolError(symbol, "this Desk", listed)
        return listed[symbol]
