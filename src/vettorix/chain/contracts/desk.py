"""The Desk, for people: rules and results in, exams and accounts out."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from attrs import asdict

from vettorix.chain.abi.address import ZERO_ADDRESS, Address, AddressLike, to_address
from vettorix.chain.bindings import types
from vettorix.chain.bindings.desk import (
    Claimed,
    Committed,
    DeskContract,
    Recovered,
    Settled,
    Unsold,
)
from vettorix.chain.bindings.errors import BelowMinimum
from vettorix.chain.bindings.examiner import ExaminerContract
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.chain.bindings.feed import FeedContract
from vettorix.chain.bindings.vault import Filed
from vettorix.chain.contracts.desk_reader import DeskReader
from vettorix.chain.contracts.exam import Exam, Sale, Settlement
from vettorix.chain.contracts.feeds import feed_fault
from vettorix.chain.contracts.pools import find_pool, history_fault
from vettorix.chain.contracts.releases import is_genuine
from vettorix.chain.contracts.valuation import read_amounts
from vettorix.chain.contracts.vault import Vault
from vettorix.chain.node import Node
from vettorix.chain.rpc.records import Receipt
from vettorix.chain.tx.send_options import sending
from vettorix.chain.tx.signer import Signer
from vettorix.errors import ChainError, InputError, NodeError
from vettorix.infra.arguments import expect
from vettorix.infra.network import Network
from vettorix.protocol.amounts import Amount
from vettorix.protocol.result import Result
from vettorix.protocol.rules import Rules
from vettorix.protocol.symbols import require_known, require_symbol
from vettorix.protocol.terms import DEFAULT_TERMS, GuardTerms, Terms


class Desk(DeskReader):
    """A deployed Desk. Reading needs no signer.

    A refused call raises the contract's own error, from `vettorix.chain.bindings.errors`, before
    anything is sent. `contract` is the generated binding, with calldata, receipts and events.
    """

    def __init__(self, node: Node, address: AddressLike, signer: Signer | None = None) -> None:
        super().__init__(DeskContract(node, address), signer)

    @classmethod
    def connect(
        cls,
        network: Network | str | os.PathLike[str],
        address: AddressLike | None = None,
        *,
        signer: Signer | None = None,
        node: Node | None = None,
    ) -> Self:
        """Reach a Desk on a network, given by name, file or value, or at a JSON-RPC URL.

        The address defaults to the network's Desk, and the node to its endpoints.
        """
        expect(Network | str | os.PathLike, network=network)
        if isinstance(network, str) and "://" in network:
            name, node = "A URL", node or Node.connect(network)
        else:
            network = network if isinstance(network, Network) else Network.load(network)
            name, node, address = network.name, node or Node.of(network), address or network.desk
        if address is None:
            raise InputError(
                f"{name} names no Desk. Give its address, or a network file that does."
            )
        desk = cls(node, address, signer)
        require_desk(desk)
        return desk

    @classmethod
    def deploy(
        cls,
        node: Node,
        firm: Signer,
        *,
        grader: AddressLike,
        factory: AddressLike,
        terms: Terms = DEFAULT_TERMS,
    ) -> Self:
        """Deploy a Desk, with no symbols yet, on a vault factory. The result signs as the firm.

        Guard terms other than the defaults take a second transaction.
        """
        expect(Terms, terms=terms)
        struct = types.Terms(**terms.struct_fields())
        desk = cls(node, DeskContract.deploy(node, firm, firm, grader, struct, factory), firm)
        if terms.guard and terms.guard != GuardTerms():
            desk.set_guard_terms(terms.guard)
        return desk

    # The exam

    def commit(
        self, rules: Rules, *, agent: AddressLike | None = None, payee: AddressLike | None = None
    ) -> Exam:
        """Lock rules by their hash. The agent and the payee default to the signer."""
        expect(Rules, rules=rules)
        require_known(rules.universe, "this Desk", [each.symbol for each in self.listings()])
        agent = to_address(self._signer if agent is None else agent, "agent")
        payee = to_address(self._signer if payee is None else payee, "payee")
        self.require_payable(payee)
        exams: list[Exam] = []

        def read(receipt: Receipt) -> None:
            (committed,) = self.contract.events_in(receipt, Committed)
            exams.append(self.exam(committed.id))

        # The Desk would take the same commit twice, and count two attempts.
        with sending(then=read):
            self._send(self.contract.commit(rules.hash, agent, payee))
        return exams[0]

    def require_payable(self, payee: AddressLike) -> None:
        """Raise `InputError` for an address of the Desk's own world, where a payout would be lost.

        The contract itself refuses only some of them.
        """
        payee = to_address(payee, "payee")
        known = {self.usdg.address: "USDG itself", self.factory(): "the vault factory"}
        for each in self.listings():
            known |= {each.token: f"{each.symbol}'s token", each.feed: f"{each.symbol}'s feed"}
        if is_genuine(ExaminerContract(self.node, payee)):
            known[payee] = "an Examiner"
        if payee in known:
            raise InputError(
                f"The payee {payee} is {known[payee]}, so a payout to it would be lost. "
                "Give the address of a wallet."
            )

    def reveal(self, exam_id: int, rules: Rules) -> Exam:
        """Publish the rules behind an exam's hash. Grading waits for this."""
        expect(Rules, rules=rules)
        self._send(self.contract.reveal(exam_id, rules.canonical.encode()))
        return self.exam(exam_id)

    def draw(self, exam_id: int) -> Exam:
        """Draw an exam. If it was left too long it is re-armed instead, and stays `COMMITTED`."""
        self._send(self.contract.draw(exam_id))
        return self.exam(exam_id)

    def grade(self, exam_id: int, result: Result) -> Exam:
        """Post a result, as the grader. It must be the replay of this exam's rules and draw."""
        expect(Result, result=result)
        exam, result_hash = self.exam(exam_id), result.result_hash
        if result_hash is None or (result.rules.hash, result.draw) != (exam.rules_hash, exam.draw):
            raise InputError(f"This is not a replay of the rules and draw of exam {exam_id}.")
        if result.assumed_complete:
            raise InputError("A grade cannot rest on rounds that were assumed to be complete.")
        if result.simulated and not (self.node.playback and self.node.playback.is_simulated):
            raise InputError("A grade cannot rest on simulated prices. Replay `desk.feeds()`.")
        self._send(self.contract.grade(exam_id, result.score_bps, result.passed, result_hash))
        return self.exam(exam_id)

    # The account

    def fund(self, exam_id: int) -> Vault:
        """Open and stake a passed exam's vault, as the firm."""
        with self._gate_in_tokens():
            self._send(self.contract.fund(exam_id))
        return self.vault(exam_id)

    def check_fundable(self, exam_id: int) -> None:
        """Raise what `fund` would, and send nothing."""
        with self._gate_in_tokens():
            self.contract.fund(exam_id).call(sender=self._signer)

    def quash(self, exam_id: int) -> Exam:
        """Stop an account for good: as the firm or the payee, or as anyone under its floor."""
        self._send(self.contract.quash(exam_id))
        return self.exam(exam_id)

    def quash_under_floor(self, exam_id: int) -> Exam:
        """Stop an account only if it is under its floor when this is mined, whoever signs."""
        self._require_guarded()
        self._send(self.contract.quash_under_floor(exam_id))
        return self.exam(exam_id)

    def close(
        self,
        exam_id: int,
        stock: AddressLike,
        amount: Amount | None = None,
        *,
        units: int | None = None,
    ) -> Sale:
        """Sell a `stock` of an account that has ended: all, an `amount` such as "1.5", or `units`.

        Anyone may. Raises `SaleRefused` if the pool pays too little for that much. Once the account
        is settled, the payee's share of the proceeds is owed, for `claim`.
        """
        self._require_guarded()
        vault = self.vault(exam_id)
        names, _ = self._stocks_of(exam_id, vault)
        named = {symbol: token for token, symbol in names.items()}
        token = self.token(named.get(stock, stock) if isinstance(stock, str) else stock)
        if amount is None and units is None and not (units := token.balance_of(vault)):
            raise InputError(f"The account of exam {exam_id} holds no {token.symbol}.")
        receipt = self._send(self.contract.close(exam_id, token, token.to_units(amount, units)))
        (sale,) = _sales(vault, names, receipt)
        return sale

    def settle(self, exam_id: int) -> Settlement:
        """Sell the stock of an account that has ended, share it out, and try to pay its payee.

        Raises `StockLeft` if some cannot be sold whole. After the grace it sells nothing, and
        leaves the stock to `close`. `vettorix.roles.wind_up` sees to both cases.
        """
        return self._settlement(self._send(self.contract.settle(exam_id)))

    def settle_to_claim(self, exam_id: int) -> Settlement:
        """The same, as the firm or the payee, but leave the share to be claimed."""
        return self._settlement(self._send(self.contract.settle_to_claim(exam_id)))

    def claim(self, payee: AddressLike | None = None) -> int:
        """Pay a payee, by default the signer, all that it is owed. Returns the USDG units."""
        call = self.contract.claim() if payee is None else self.contract.claim_for(payee)
        return self.contract.events_in(self._send(call), Claimed)[0].amount

    def recover(self, exam_id: int, token: AddressLike) -> int:
        """Move what lies in a settled vault to the Desk, and return its raw units.

        Stock that settlement left unsold can be moved only 30 days on.
        Here and in `sweep`, `token` is an address, a listed symbol or "USDG".
        """
        receipt = self._send(self.contract.recover(exam_id, self.token(token)))
        return self.contract.events_in(receipt, Recovered)[0].amount

    # The firm

    def deposit(self, usdg: Amount | None = None, *, units: int | None = None) -> None:
        """Send the signer's USDG to the treasury. Only the firm can take it out again."""
        self.usdg.transfer(self._signer, self, usdg, units=units)

    def sweep(
        self,
        token: AddressLike,
        to: AddressLike,
        amount: Amount | None = None,
        *,
        units: int | None = None,
    ) -> None:
        """Send out an `amount` such as "1.50", or raw `units`. USDG that is owed cannot go."""
        swept = self.token(token)
        self._send(self.contract.sweep(swept, to, swept.to_units(amount, units)))

    def set_allow(
        self,
        symbol: str,
        *,
        feed: AddressLike | None = None,
        token: AddressLike | None = None,
        fee: int | None = None,
        allowed: bool = True,
        trust_pool: bool = False,
    ) -> None:
        """List a symbol, or change its listing for later vaults. What is not given stays.

        Unless `trust_pool`, a pool is refused that keeps too little history for a vault's guard.
        """
        expect(bool, allowed=allowed, trust_pool=trust_pool)
        symbol = require_symbol(symbol)
        if feed is None or token is None or fee is None:
            old = self._listing(symbol)
            feed, token, fee = feed or old.feed, token or old.token, old.fee if fee is None else fee
        # A feed is for good, so make sure that it is one.
        listings = self.listings()
        is_new = all(each.symbol != symbol for each in listings)
        if is_new and (fault := feed_fault(FeedContract(self.node, feed))):
            raise InputError(f"The feed of {symbol} {fault}.")
        for other in listings:
            if other.token == to_address(token, "token") and other.symbol != symbol:
                raise InputError(f"The token given for {symbol} is {other.symbol}'s.")
        listing = self.contract.set_allow(
            symbol.encode().ljust(32, b"\0"), feed, token, fee, allowed
        )
        if allowed and not trust_pool:
            listing.call(sender=self._signer)
            pools = WritFactoryContract(self.node, self.factory()).v3_factory().call()
            if fault := history_fault(find_pool(self.node, pools, token, self.usdg, fee)):
                raise InputError(f"The pool of {symbol} {fault}")
        self._set(listing)

    def set_token(
        self, token: AddressLike | None, minimum: Amount | None = None, *, units: int | None = None
    ) -> None:
        """Name a token that a payee must hold a `minimum` of to be funded, or None for none."""
        if token is None:
            self._set(self.contract.set_token(ZERO_ADDRESS, 0))
        else:
            gate = self.token(token)
            self._set(self.contract.set_token(gate, gate.to_units(minimum, units)))

    def set_guard_terms(self, terms: GuardTerms) -> None:
        """Replace the loss limit, the feed band and the grace. Only before the first listing."""
        expect(GuardTerms, terms=terms)
        self._require_guarded()
        self._set(self.contract.set_guard_terms(types.GuardTerms(**asdict(terms))))

    def set_grader(self, grader: AddressLike) -> None:
        """Replace the grader."""
        self._set(self.contract.set_grader(grader))

    def lock_grader(self) -> None:
        """Make the present grader final. This cannot be undone."""
        self._send(self.contract.lock_grader())

    def offer_firm(self, successor: AddressLike) -> None:
        """Offer the firm's role to an address, which takes it with `accept_firm`."""
        self._set(self.contract.transfer_ownership(successor))

    def accept_firm(self) -> None:
        """Take the firm's role, once it has been offered to the signer."""
        self._send(self.contract.accept_ownership())

    def _settlement(self, receipt: Receipt) -> Settlement:
        (settled,) = self.contract.events_in(receipt, Settled)
        unsold = self.contract.events_in(receipt, Unsold)
        sold: tuple[Sale, ...] = ()
        if closing := self.closing(settled.id):
            vault = self.vault(settled.id)
            names, _ = self._stocks_of(settled.id, vault)
            sold = _sales(vault, names, receipt)
            if closing.recoverable_at and not unsold:
                # After the grace the contract reads no stock, so it logs none.
                left = read_amounts(self.node, vault, list(names)).items()
                unsold = tuple(Unsold(settled.id, token, n, False) for token, n in left if n)
        return Settlement(settled.id, settled.balance, settled.share, settled.paid, unsold, sold)

    @contextmanager
    def _gate_in_tokens(self) -> Iterator[None]:
        """Only the Desk knows which token the error's raw amounts are of."""
        try:
            yield
        except BelowMinimum as error:
            if gate := self.gate():
                error.show_amounts(("held", "minimum"), gate[0].format)
            raise

    def _require_guarded(self) -> None:
        if self.terms.guard is None:
            raise InputError(
                f"The Desk at {self.address} is of version 0.1.0, whose accounts have no loss "
                "limit and no closing sale. Only an account's agent can sell its stock."
            )


def _sales(vault: Vault, names: Mapping[Address, str], receipt: Receipt) -> tuple[Sale, ...]:
    return tuple(
        Sale(names[each.token_in], each.token_in, each.amount_in, each.amount_out)
        for each in vault.contract.events_in(receipt, Filed)
    )


def require_desk(desk: Desk) -> None:
    """Raise `InputError` unless what is at the address answers as a Desk does."""
    try:
        desk.contract.terms().call()
    except NodeError:
        raise
    except ChainError:
        raise InputError(
            f"There is no Desk at {desk.address} on chain {desk.node.chain_id}. "
            "Check the address and the network."
        ) from None
