"""The Desk's transactions: sitting an exam, funding and settling accounts, and the firm's."""

import os
from collections.abc import Mapping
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
from vettorix.chain.bindings.factory import WritFactoryContract
from vettorix.chain.bindings.feed import FeedContract
from vettorix.chain.bindings.vault import Filed
from vettorix.chain.contracts.exam import Exam, Sale, Settlement
from vettorix.chain.contracts.feeds import feed_fault
from vettorix.chain.contracts.forward_desk import ForwardDesk, deploy_forward_exams
from vettorix.chain.contracts.handle import Collector
from vettorix.chain.contracts.listing import to_word
from vettorix.chain.contracts.pools import find_pool, history_fault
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


class Desk(ForwardDesk):
    """A deployed Desk, which records exams, funds those that pass, and settles their accounts.

    Reading needs no signer. A call that the contract would refuse raises its own error, from
    `vettorix.chain.bindings.errors`, before anything is sent. `contract` is the generated binding,
    with calldata, receipts and events.

    Args:
        node: The connection.
        address: The Desk's address. `Desk.connect` also checks that a Desk is there.
        signer: The key that signs its transactions. `using` gives a copy with another.

    Example:
        >>> from vettorix import Sandbox
        >>> world = Sandbox(symbols=["NVDA", "TSLA"], start="2026-10-26T12:00:00Z")
        >>> desk, rules = world.desk, Rules.load("examples/rules.json")
        >>> exam = desk.reveal(desk.commit(rules).id, rules)
        >>> world.mine(3)
        >>> drawn = desk.draw(exam.id)
        >>> drawn.status.name, len(drawn.draw.days)
        ('DRAWN', 3)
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
        """Reach a Desk, and check that one is there.

        Args:
            network: A `Network`, its name or file, or a JSON-RPC URL.
            address: The Desk's address. By default, the one that the network names.
            signer: The key that signs. Without one, it can only read.
            node: The connection. By default, one on the network's endpoints.

        Raises:
            InputError: No address is known, or what is there is not a Desk.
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
        """Deploy a bare Desk, with no symbols, and return it with the firm signing.

        `deploy_desk` also deploys the factory and an Examiner, and lists the symbols.

        Args:
            node: The connection.
            firm: The key that deploys it and will own it.
            grader: Who may post grades.
            factory: The vault factory.
            terms: Its terms. Guard terms other than the defaults take one more transaction, and
                the forward exams two.
        """
        expect(Terms, terms=terms)
        struct = types.Terms(**terms.struct_fields())
        desk = cls(node, DeskContract.deploy(node, firm, firm, grader, struct, factory), firm)
        if terms.guard and terms.guard != GuardTerms():
            desk.set_guard_terms(terms.guard)
        if terms.forward:
            desk._send(desk.contract.set_forward_exams(deploy_forward_exams(desk, terms)))
        return desk

    # The exam

    def commit(
        self, rules: Rules, *, agent: AddressLike | None = None, payee: AddressLike | None = None
    ) -> Exam:
        """Start an exam, by locking the hash of some rules before its days are drawn.

        Args:
            rules: The rules. They stay secret until `reveal`.
            agent: Who will trade the account. By default, the signer.
            payee: Who will be paid a share of its profit. By default, the signer.

        Raises:
            UnknownSymbolError: The Desk does not list a symbol of the rules.
            InputError: The payee is a contract where a payout would be lost.
        """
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

    def reveal(self, exam_id: int, rules: Rules) -> Exam:
        """Publish the `rules` behind the hash of exam `exam_id`. Anyone may, and grading needs it.

        Raises:
            RulesMismatch: They are not the rules that were committed.
            AlreadyRevealed: It has been done.
        """
        expect(Rules, rules=rules)
        self._send(self.contract.reveal(exam_id, rules.canonical.encode()))
        return self.exam(exam_id)

    def draw(self, exam_id: int) -> Exam:
        """Draw the three days of exam `exam_id`, once its `draw_block` has passed. Anyone may.

        If that block is too old for its hash to be read, a new one is set, and the exam stays
        `COMMITTED`: draw it again a few blocks later.

        Raises:
            ContractError: It is too early, it is drawn already, or seven days have passed.
        """
        self._send(self.contract.draw(exam_id))
        return self.exam(exam_id)

    def grade(self, exam_id: int, result: Result) -> Exam:
        """Post a grade, as the Desk's grader key. On a Desk with an Examiner, use `Examiner.grade`.

        Args:
            exam_id: A drawn exam whose rules are revealed.
            result: The replay of its rules and its draw, on `desk.feeds()`.

        Raises:
            InputError: The result is of other rules or days, or its prices are not the feeds'.
            ContractError: The signer is not the grader, or the exam is not ready.
        """
        expect(Result, result=result)
        exam, result_hash = self.exam(exam_id), result.result_hash
        if result_hash is None or (result.rules.hash, result.draw) != (exam.rules_hash, exam.draw):
            raise InputError(f"This is not a replay of the rules and draw of exam {exam_id}.")
        if result.assumed_complete:
            raise InputError("A grade cannot rest on rounds that were assumed to be complete.")
        if result.simulated and not (self.node.playback and self.node.playback.is_simulated):
            raise InputError("A grade cannot rest on simulated prices. Replay `desk.feeds()`.")
        if result.derived and not (self.node.playback and self.node.playback.is_derived):
            raise InputError("A grade cannot rest on minute bars. Replay `desk.feeds()`.")
        self._send(self.contract.grade(exam_id, result.score_bps, result.passed, result_hash))
        return self.exam(exam_id)

    # The account

    def fund(self, exam_id: int) -> Vault:
        """Open a vault for the passed exam `exam_id` and stake it.

        Only the firm may fund a replay exam. Anyone may fund a forward one, for 30 days.

        Raises:
            ContractError: The exam has not passed, or has lapsed. For a replay exam: no seat is
                free, the treasury is too low, or the payee lacks the token of the Desk's `gate`.
        """
        with self._gate_in_tokens():
            self._send(self.contract.fund(exam_id))
        return self.vault(exam_id)

    def check_fundable(self, exam_id: int) -> None:
        """Raise what `fund` would for `exam_id`, and send nothing."""
        with self._gate_in_tokens():
            self.contract.fund(exam_id).call(sender=self._signer)

    def quash(self, exam_id: int) -> Exam:
        """Stop the account of exam `exam_id` for good, so that it can be settled.

        The payee always may, and so may the firm after a replay exam. Anyone else may once it is
        under its floor.

        Raises:
            ContractError: It is not funded, is stopped already, or the signer may not.
        """
        self._send(self.contract.quash(exam_id))
        return self.exam(exam_id)

    def quash_under_floor(self, exam_id: int) -> Exam:
        """Stop the account of exam `exam_id` only if it is under its floor when this is mined.

        Raises:
            NotUnderFloor: Its equity is at or above the floor.
            Unpriced: A stock that it holds has no reliable price.
            InputError: The Desk is of version 0.1.0, which has no floor.
        """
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
        """Sell one stock of an account that has expired or was quashed. Anyone may.

        It also sells for a forward account outside its buying hours, which then goes on.
        If the account is settled already, the payee's share of the proceeds is owed, for `claim`.

        Args:
            exam_id: The account's exam.
            stock: A symbol, or a token's address.
            amount: How many tokens, such as "1.5". By default, all.
            units: The same amount in raw units, in place of `amount`.

        Raises:
            SaleRefused: The pool pays too little for that much. A smaller sale may go through.
            InputError: The account holds none, or the Desk is of version 0.1.0.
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
        """Sell the stock of the ended account of `exam_id`, share out its USDG, and pay the payee.

        Anyone may. After the grace period it sells nothing, and leaves the stock to `close`.
        `vettorix.roles.wind_up` handles that, and stock that must be sold in parts.

        Raises:
            StockLeft: Some stock cannot be sold whole.
            ContractError: The account has not ended, or is settled already.
        """
        return self._settlement(self._send(self.contract.settle(exam_id)))

    def settle_to_claim(self, exam_id: int) -> Settlement:
        """Settle `exam_id` as `settle` does, but only record the payee's share as owed.

        Only the firm and the payee may. It serves when a transfer to the payee cannot be made now;
        `claim` pays it later. It raises what `settle` does.
        """
        return self._settlement(self._send(self.contract.settle_to_claim(exam_id)))

    def claim(self, payee: AddressLike | None = None) -> int:
        """Pay `payee`, by default the signer, all that it is owed, and return the USDG units.

        Raises:
            ContractError: Nothing is owed, or USDG refuses the transfer.
        """
        call = self.contract.claim() if payee is None else self.contract.claim_for(payee)
        return self.contract.events_in(self._send(call), Claimed)[0].amount

    def recover(self, exam_id: int, token: AddressLike) -> int:
        """Move a token from a settled vault to the Desk, and return the raw units. Anyone may.

        Args:
            exam_id: The vault's exam.
            token: An address, a listed symbol or "USDG".

        Raises:
            ContractError: The exam is not settled, or this is stock that settlement left unsold
                less than 30 days ago.
        """
        receipt = self._send(self.contract.recover(exam_id, self.token(token)))
        return self.contract.events_in(receipt, Recovered)[0].amount

    # The firm

    def deposit(self, usdg: Amount | None = None, *, units: int | None = None) -> None:
        """Send the signer's USDG to the treasury. Only the firm can take it out again.

        Args:
            usdg: How much, such as "10.00".
            units: The same amount in USDG units, in place of `usdg`.
        """
        self._submit(self.usdg.contract.transfer(self, self.usdg.to_units(usdg, units)))

    def sweep(
        self,
        token: AddressLike,
        to: AddressLike,
        amount: Amount | None = None,
        *,
        units: int | None = None,
    ) -> None:
        """Send tokens out of the Desk, as the firm.

        Args:
            token: An address, a listed symbol or "USDG".
            to: Who gets them.
            amount: How many, such as "1.50".
            units: The same amount in raw units, in place of `amount`.

        Raises:
            TreasuryTooLow: That would take USDG that is owed or reserved.
        """
        swept = self.token(token)
        self._submit(self.contract.sweep(swept, to, swept.to_units(amount, units)))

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
        """List a symbol, or change its listing for later vaults, as the firm.

        What is not given stays as it is.

        Args:
            symbol: 1 to 8 letters.
            feed: Its Chainlink proxy, which can never be changed.
            token: Its stock token.
            fee: The fee tier of its USDG pool, in millionths: 500 is 0.05%.
            allowed: Whether vaults opened from now on may trade it.
            trust_pool: Accept a pool that keeps too little history for a five-minute mean.

        Raises:
            InputError: The feed or the pool is not fit, or the token is another symbol's.
            UnknownSymbolError: The symbol is new, and its feed, token or fee is not given.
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
                raise InputError(
                    f"The token given for {symbol} is already listed as {other.symbol}."
                )
        listing = self.contract.set_allow(to_word(symbol), feed, token, fee, allowed)
        if allowed and not trust_pool:
            listing.call(sender=self._signer)
            pools = WritFactoryContract(self.node, self.factory()).v3_factory().call()
            if fault := history_fault(find_pool(self.node, pools, token, self.usdg, fee)):
                raise InputError(f"The pool of {symbol} {fault}")
        self._set(listing)

    def set_token(
        self, token: AddressLike | None, minimum: Amount | None = None, *, units: int | None = None
    ) -> None:
        """Set the gate: a token that a payee must hold to be funded. Only the firm may.

        Args:
            token: The token, or None for no gate.
            minimum: How many a payee must hold, such as "100".
            units: The same amount in raw units, in place of `minimum`.
        """
        if token is None:
            self._set(self.contract.set_token(ZERO_ADDRESS, 0))
        else:
            gate = self.token(token)
            self._set(self.contract.set_token(gate, gate.to_units(minimum, units)))

    def set_guard_terms(self, terms: GuardTerms) -> None:
        """Replace the guard's `terms`, as the firm. It reverts once a symbol is listed."""
        expect(GuardTerms, terms=terms)
        self._require_guarded()
        self._set(self.contract.set_guard_terms(types.GuardTerms(**asdict(terms))))

    def set_grader(self, grader: AddressLike) -> None:
        """Let `grader` post grades, as the firm. It reverts once the grader is locked."""
        self._set(self.contract.set_grader(grader))

    def lock_grader(self) -> None:
        """Make the present grader final, as the firm. This cannot be undone."""
        if isinstance(self.signer, Collector):
            # The lock names no grader. This shows signers which, and holds it until the batch runs.
            naming = self.contract.set_grader(self.grader())
            if not self.signer.has(naming):
                self._set(naming)
        self._submit(self.contract.lock_grader())

    def offer_firm(self, successor: AddressLike) -> None:
        """Offer the firm's role, and the treasury, to `successor`, who calls `accept_firm`."""
        self._set(self.contract.transfer_ownership(successor))

    def accept_firm(self) -> None:
        """Take the firm's role, once it has been offered to the signer."""
        self._submit(self.contract.accept_ownership())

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
