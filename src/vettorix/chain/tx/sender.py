"""Sending a transaction at most once, whatever happens to the request, the reply or the process.

Every try is stored before it leaves, and all the tries of one transaction share a nonce, so the
chain itself lets only one through. A new nonce is taken only once the old one is shown to have
gone to another transaction.
"""

import logging
import re
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Final, TypeAlias, cast

from hexbytes import HexBytes
from web3.exceptions import TransactionNotFound
from web3.types import TxReceipt

from vettorix.chain.abi.address import Address, to_address
from vettorix.chain.rpc.connection import Connection, message
from vettorix.chain.rpc.provider import RpcProvider
from vettorix.chain.rpc.records import Block, Receipt, to_receipt
from vettorix.chain.rpc.web3_errors import typed_errors
from vettorix.chain.tx.outbox import Outbox, StoredTransaction
from vettorix.chain.tx.send_options import current_options
from vettorix.chain.tx.signer import Signer, sign_authorization, sign_transaction
from vettorix.errors import (
    ContractError,
    InputError,
    LaggingError,
    NodeError,
    RejectedError,
    TooLargeError,
    UnconfirmedError,
    WrongChainError,
)
from vettorix.infra.events import EventLogger
from vettorix.protocol.hashing import keccak256, to_hex

RECEIPT_SECONDS: Final = 120
RETRY_DAYS: Final = 1
"""For so long, a call whose outcome its caller never learnt is taken for a retry."""
LABEL_DAYS: Final = 30

_GAS_PERCENT: Final = 125
# Arbitrum's cap on a transaction. The margin must not lift one that fits over it.
_MAX_GAS: Final = 32_000_000
# EIP-7702 charges 25,000. The rest is for its bytes, and for running the account's new code.
_AUTHORISATION_GAS: Final = 60_000
_NONCES_TO_TRY: Final = 3
_FIRST_WAIT, _OVERDUE, _MAX_WAIT = 0.025, 0.4, 2
# A balancer that splits a batch could fake one proof, by asking two nodes at different heights.
_PROOFS: Final = 3
# With the nonce, that makes the largest batch that one node is sure to answer.
_RECEIPTS_IN_A_BATCH: Final = 2
_REFUSED_TRIES_KEPT: Final = 4
# An error in these words is no refusal, even if the nodes that answer reads are behind.
_TAKEN: Final = re.compile(r"nonce too low|already known", re.IGNORECASE)

_Mined: TypeAlias = tuple[StoredTransaction, TxReceipt]
_events = EventLogger(__name__)


class Sender:
    """Sends for one key. With `gas_limit`, every transaction gets that and none is estimated.

    With `delegate`, each also points the key's account at that address's code (EIP-7702).
    """

    def __init__(
        self,
        node: Connection,
        outbox: Outbox,
        signer: Signer,
        gas_limit: int | None,
        delegate: Address | None = None,
    ) -> None:
        self._node, self._eth = node, node.web3.eth
        self._options = current_options()
        self._outbox = outbox if self._options.stored else Outbox()
        self._signer = signer
        self._gas_limit = gas_limit
        self._delegate = delegate
        self._address = to_address(signer, "signer's address")
        self._account = f"{node.chain_id}-{self._address}"

    def send(
        self,
        to: Address | None,
        data: bytes,
        gas_floor: int,
        label: str | None,
        idempotent: bool,
        same_call: Callable[[bytes], bool] | None = None,
    ) -> Receipt:
        """Simulate, sign, store, send and wait; or return what an earlier try came to.

        `same_call` is as in `Node.send`.
        """
        if label is not None:
            name = _name_of(label)
        else:
            name = uuid.uuid4().hex if idempotent else keccak256(f"{to}".encode() + data).hex()
        with self._outbox.turn(self._account, urgent=self._options.urgent):
            days = RETRY_DAYS if label is None else LABEL_DAYS
            (signed, receipt), earlier = self._get_mined(name, days, to, data, gas_floor)
            # First, so that reads show the transaction even if the outbox now fails.
            self._node.reached(receipt["blockNumber"])
            if not earlier:
                self._outbox.mined(self._account, signed)
            if receipt["status"]:
                if label is not None:
                    _require_same_call(label, signed, to, data, same_call)
                if self._options.then:
                    self._options.then(to_receipt(receipt))
            for each in self._outbox.tries(self._account, name):
                if not (label is not None and receipt["status"] and each == signed):
                    self._outbox.drop(self._account, name, each)

        if earlier:
            why = "This was mined at an earlier try, so it was not sent again."
            level = logging.WARNING if label is None else logging.INFO
            _events.log(level, "sent_before", why=why, transaction=to_hex(signed.hash))
        if not receipt["status"]:
            # The state moved after the simulation. A receipt holds no reason, so ask again.
            with suppress(NodeError):
                self._node.call(to, data, sender=self._address, block=receipt["blockNumber"])
            raise ContractError(f"Transaction {to_hex(signed.hash)} was mined and reverted.")
        return to_receipt(receipt)

    def recall(self, label: str) -> Receipt | None:
        """The receipt under a label, if a try has been mined and did not revert."""
        name = _name_of(label)
        if not self._outbox.tries(self._account, name):
            return None
        with self._outbox.turn(self._account, urgent=self._options.urgent):
            mined = self._earlier(name, self._next_nonce(self._node.present()))
        if mined:
            self._node.reached(mined[1]["blockNumber"])
        return to_receipt(mined[1]) if mined else None

    def _get_mined(
        self, name: str, days: int, to: Address | None, data: bytes, gas_floor: int
    ) -> tuple[_Mined, bool]:
        """The try that was mined under a name, and whether an earlier call had sent it."""
        for _ in range(_NONCES_TO_TRY):
            block = self._node.block()
            nonce = self._next_nonce(block.number)
            if mined := self._earlier(name, nonce):
                return mined, True
            self._check(block, nonce)
            signed = StoredTransaction(nonce, self._sign(to, data, block, nonce, gas_floor))
            self._outbox.add(self._account, name, signed, days=days)
            if mined := self._deliver(name, signed):
                return mined, False
        raise NodeError(
            f"Another sender keeps using the nonces of {self._address}. Nothing was sent."
        )

    def _check(self, block: Block, nonce: int) -> None:
        """Run the caller's check on the state that the key's last transaction left."""
        if self._options.check is None:
            return
        if self._count(block.number) != nonce:
            raise LaggingError(
                f"Nothing was sent: {self._node.name} does not yet show the last transaction of "
                f"{self._address}."
            )
        self._options.check(block)

    def _count(self, block: Any) -> int:
        with typed_errors(self._node.name, "a nonce"):
            return self._eth.get_transaction_count(self._address, block)

    def _next_nonce(self, block: Any) -> int:
        """The node's count may lag, and its `pending` count is no better on Arbitrum."""
        count = self._count(block)
        last = self._outbox.last_mined(self._account)
        if last is None or last.nonce < count:
            return count
        # Unless the chain was started again, in which case that transaction is gone.
        return last.nonce + 1 if any(self._find([last]) for _ in self._node.tries()) else count

    def _earlier(self, name: str, next_nonce: int) -> _Mined | None:
        """What came of the tries whose nonce is used. Those that did nothing are forgotten."""
        tries = [e for e in self._outbox.tries(self._account, name) if e.nonce < next_nonce]
        mined = self._watch(tries) if tries else None
        if mined and mined[1]["status"]:
            return mined
        for each in tries:
            self._outbox.drop(self._account, name, each)
        return None

    def _sign(
        self, to: Address | None, data: bytes, block: Block, nonce: int, gas_floor: int
    ) -> bytes:
        self._node.call(to, data, sender=self._address, block=block.number)
        call = message(to, data, self._address)
        most, tip = self._node.gas_prices(block)
        with typed_errors(self._node.name, "a transaction's gas"):
            # eth-tester, which cannot lag, takes no block number here.
            at = block.number if isinstance(self._node.web3.provider, RpcProvider) else None
            needed = self._gas_limit or self._eth.estimate_gas(call, at)
        gas = self._gas_limit or max(min(needed * _GAS_PERCENT // 100, _MAX_GAS), needed)
        fields: dict[str, Any] = {
            "chainId": self._node.chain_id,
            "nonce": nonce,
            "gas": max(gas, gas_floor),
            "maxPriorityFeePerGas": tip,
            "maxFeePerGas": most,
        }
        if self._delegate:
            # Added after the estimate, so that no node sees it outside its own transaction.
            fields["authorizationList"] = [self._authorise(self._delegate, nonce)]
            fields["gas"] += _AUTHORISATION_GAS
        return sign_transaction(self._signer, {**call, **fields})

    def _authorise(self, delegate: Address, nonce: int) -> Any:
        if not self._node.chain_id:
            raise WrongChainError(
                f"Nothing was signed: {self._node.name} gives its chain id as 0, and an "
                "authorisation for chain 0 would hold on every chain."
            )
        # The transaction uses up its own nonce before its authorisation is checked.
        authorisation = {"chainId": self._node.chain_id, "address": delegate, "nonce": nonce + 1}
        return sign_authorization(self._signer, authorisation)

    def _deliver(self, name: str, signed: StoredTransaction) -> _Mined | None:
        tries = [e for e in self._outbox.tries(self._account, name) if e.nonce == signed.nonce]
        try:
            return self._watch(tries, signed)
        except RejectedError:
            # The newest stay: if a proxy's error hid a success, a retry must find it.
            for each in tries[:-_REFUSED_TRIES_KEPT]:
                self._outbox.drop(self._account, name, each)
            raise
        except KeyboardInterrupt:
            why = "It was being sent when this was stopped, and may yet be mined."
            _events.log(logging.WARNING, "unconfirmed", transaction=to_hex(signed.hash), why=why)
            raise

    def _describe_refusal(self, refusal: str) -> str:
        is_poor = "insufficient funds" in refusal.lower()
        return (
            f"{self._address} has too little ether for gas. Send it some. " * is_poor
            + f"{refusal} The transaction was refused, so nothing changed and no gas was paid."
            + f" Its sender is {self._address}." * (not is_poor)
        )

    def _watch(
        self, tries: Sequence[StoredTransaction], send: StoredTransaction | None = None
    ) -> _Mined | None:
        """Broadcast `send`, and wait until a try is mined or, for None, until none can be.

        Raises `RejectedError` if a node answers the broadcast with an error, and then neither
        knows the transaction nor has seen its nonce used.
        """
        clock, refusal, cause = self._node.clock, None, ""
        deadline, wait = clock.monotonic() + RECEIPT_SECONDS, _FIRST_WAIT
        lost = unknown = 0
        with suppress(NodeError):
            refusal = self._broadcast(send) if send else None
        while clock.monotonic() < deadline:
            try:
                if mined := self._find(tries):
                    return mined
                if send and refusal and wait >= _OVERDUE / 2:
                    unknown = unknown + 1 if self._is_unknown(send) else 0
                if wait >= _OVERDUE and not unknown:
                    lost = lost + 1 if self._is_lost(tries) else 0
                    if lost == _PROOFS:
                        return None
                    # The chain has no lasting mempool, and the same bytes cannot be mined twice.
                    if send and not lost:
                        refusal = None
                        refusal = self._broadcast(send)
            except NodeError as error:
                cause = f" {error}"
            if unknown == _PROOFS:
                raise RejectedError(self._describe_refusal(str(refusal)))
            if wait < _MAX_WAIT <= 2 * wait:
                why = f"It has no receipt yet. Waiting up to {RECEIPT_SECONDS} seconds.{cause}"
                _events.log(logging.WARNING, "overdue", transaction=to_hex(tries[-1].hash), why=why)
            clock.sleep(wait)
            wait = min(2 * wait, _MAX_WAIT)
        raise UnconfirmedError(
            f"Transaction {to_hex(tries[-1].hash)} has no receipt after {RECEIPT_SECONDS} seconds, "
            "and may yet be mined. Making the same call again cannot send it twice."
            + (f" {refusal}" if refusal else cause)
        )

    def _broadcast(self, signed: StoredTransaction) -> str | None:
        """The error that a node answered with, if it may be a refusal. No answer at all raises."""
        try:
            with typed_errors(self._node.name, f"transaction {to_hex(signed.hash)}"):
                self._eth.send_raw_transaction(signed.raw)
        except ContractError as error:
            # Arbitrum's sequencer may refuse a transaction that would revert.
            return str(error)
        except NodeError as error:
            if type(error) not in (NodeError, TooLargeError):
                raise
            return None if _TAKEN.search(str(error)) else str(error)
        return None

    def _find(self, tries: Sequence[StoredTransaction]) -> _Mined | None:
        for each in tries:
            with typed_errors(self._node.name, "a receipt"), suppress(TransactionNotFound):
                return each, self._eth.get_transaction_receipt(HexBytes(each.hash))
        return None

    def _is_lost(self, tries: Sequence[StoredTransaction]) -> bool:
        """Whether, for each try, one node says that its nonce is used and has no receipt."""
        nonce = max(each.nonce for each in tries)
        if not isinstance(self._node.web3.provider, RpcProvider):
            return self._next_nonce("latest") > nonce and not self._find(tries)
        for start in range(0, len(tries), _RECEIPTS_IN_A_BATCH):
            some = tries[start : start + _RECEIPTS_IN_A_BATCH]
            count, is_found = self._ask_with_count("eth_getTransactionReceipt", some)
            if count <= nonce or is_found:
                return False
        return True

    def _is_unknown(self, signed: StoredTransaction) -> bool:
        """Whether one node says both that a try's nonce is free and that it does not hold it."""
        if isinstance(self._node.web3.provider, RpcProvider):
            count, is_found = self._ask_with_count("eth_getTransactionByHash", [signed])
            return count <= signed.nonce and not is_found
        with typed_errors(self._node.name, "a transaction"), suppress(TransactionNotFound):
            self._eth.get_transaction(HexBytes(signed.hash))
            return False
        return self._count("latest") <= signed.nonce

    def _ask_with_count(self, method: str, tries: Sequence[StoredTransaction]) -> tuple[int, bool]:
        """From one node: the key's count of transactions, and whether `method` finds any try."""
        requests = [("eth_getTransactionCount", [self._address, "latest"])]
        requests += ((method, [to_hex(each.hash)]) for each in tries)
        with typed_errors(self._node.name, "a transaction's fate"):
            count, *found = cast("RpcProvider", self._node.web3.provider).ask_together(requests)
            return int(str(count), 16), any(found)


def _name_of(label: str) -> str:
    return f"label {label}"


def _require_same_call(
    label: str,
    mined: StoredTransaction,
    to: Address | None,
    data: bytes,
    same_call: Callable[[bytes], bool] | None,
) -> None:
    """Refuse to pass off what was mined under a label as the outcome of a different call."""
    mined_to, mined_data = mined.call
    if same_call:
        is_same = same_call(mined_data)
    else:
        is_same = mined_data[:4] == data[:4] if to else mined_data == data
    if mined_to != (to and to_address(to)) or not is_same:
        what = f"to {mined_to}" if mined_to else "a deployment"
        raise InputError(
            f"The label {label!r} was used for another call: transaction {to_hex(mined.hash)}, "
            f"{what}. This call was not carried out. Give it a label of its own."
        )
