"""Sending a transaction at most once, whatever happens to the request, the reply or the process.

Every try is stored before it leaves, and all the tries of one transaction share a nonce, so the
chain itself lets only one through. A new nonce is taken only once the old one is shown to have
gone to another transaction.
"""

import logging
import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Final, TypeAlias

from hexbytes import HexBytes
from web3.exceptions import TransactionNotFound
from web3.types import TxReceipt

from vettorix.chain.address import Address, to_address
from vettorix.chain.connection import Connection, message
from vettorix.chain.outbox import Outbox, Stored
from vettorix.chain.records import Block, Receipt, to_receipt
from vettorix.chain.rpc import Rpc
from vettorix.chain.signer import Signer, to_delegator
from vettorix.chain.web3_errors import typed_errors
from vettorix.errors import ContractError, NodeError, UnconfirmedError, WrongChainError
from vettorix.infra.events import Events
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
_FIRST_WAIT, _OVERDUE, _LONGEST_WAIT = 0.025, 0.4, 2
# A balancer that splits a batch could fake one proof, by asking two nodes at different heights.
_PROOFS_OF_LOSS: Final = 3
# Only these show that a node did not take a transaction. After any other error, it may have.
_TURNED_AWAY: Final = re.compile(
    r"insufficient funds|too little ether|base ?fee|gas limit|intrinsic gas|nonce too high",
    re.IGNORECASE,
)

_Mined: TypeAlias = tuple[Stored, TxReceipt]
_events = Events(__name__)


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
        self._outbox = outbox
        self._signer = signer
        self._gas_limit = gas_limit
        self._delegate = delegate
        self._address = to_address(signer, "signer's address")
        self._account = f"{node.chain_id}-{self._address}"

    def send(
        self, to: Address | None, data: bytes, gas_floor: int, label: str | None, idempotent: bool
    ) -> Receipt:
        """Simulate, sign, store, send and wait; or return what an earlier try came to."""
        name = label or (
            uuid.uuid4().hex if idempotent else keccak256(f"{to}".encode() + data).hex()
        )
        with self._outbox.turn(self._account):
            for _ in range(_NONCES_TO_TRY):
                block = self._node.block()
                nonce = self._next_nonce(block.number)
                if mined := self._earlier(name, nonce):
                    why = "This was mined at an earlier try, so it was not sent again."
                    level = logging.INFO if label else logging.WARNING
                    _events.log(level, "sent_before", why=why, transaction=to_hex(mined[0].hash))
                    break
                signed = Stored(nonce, self._sign(to, data, block, nonce, gas_floor))
                self._outbox.add(
                    self._account, name, signed, days=LABEL_DAYS if label else RETRY_DAYS
                )
                if mined := self._deliver(name, signed):
                    self._outbox.mined(self._account, mined[0])
                    break
            else:
                raise NodeError(
                    f"Another sender keeps using the nonces of {self._address}. Nothing was sent."
                )
            signed, receipt = mined
            self._node.reached(receipt["blockNumber"])
            for each in self._outbox.tries(self._account, name):
                if not (label and receipt["status"] and each == signed):
                    self._outbox.drop(self._account, name, each)

        if not receipt["status"]:
            # The state moved after the simulation. A receipt holds no reason, so ask again.
            with suppress(NodeError):
                self._node.call(to, data, sender=self._address, block=receipt["blockNumber"])
            raise ContractError(f"Transaction {to_hex(signed.hash)} was mined and reverted.")
        return to_receipt(receipt)

    def recall(self, label: str) -> Receipt | None:
        """The receipt under a label, if a try has been mined and did not revert."""
        with self._outbox.turn(self._account):
            if not self._outbox.tries(self._account, label):
                return None
            mined = self._earlier(label, self._next_nonce(self._node.present()))
        if mined:
            self._node.reached(mined[1]["blockNumber"])
        return to_receipt(mined[1]) if mined else None

    def _next_nonce(self, block: Any) -> int:
        """The node's count may lag, and its `pending` count is no better on Arbitrum."""
        with typed_errors(self._node.name, "a nonce"):
            count = self._eth.get_transaction_count(self._address, block)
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
            at = block.number if isinstance(self._node.web3.provider, Rpc) else None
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
        return bytes(self._signer.sign_transaction({**call, **fields}).raw_transaction)

    def _authorise(self, delegate: Address, nonce: int) -> Any:
        if not self._node.chain_id:
            raise WrongChainError(
                f"Nothing was signed: {self._node.name} gives its chain id as 0, and an "
                "authorisation for chain 0 would hold on every chain."
            )
        # The transaction uses up its own nonce before its authorisation is checked.
        authorisation = {"chainId": self._node.chain_id, "address": delegate, "nonce": nonce + 1}
        return to_delegator(self._signer).sign_authorization(authorisation)

    def _deliver(self, name: str, signed: Stored) -> _Mined | None:
        try:
            self._broadcast(signed)
        except NodeError as error:
            if _TURNED_AWAY.search(str(error)):
                self._outbox.drop(self._account, name, signed)
                raise NodeError(
                    f"{error} It was not sent. Its sender is {self._address}."
                ) from None
        tries = self._outbox.tries(self._account, name)
        return self._watch([each for each in tries if each.nonce == signed.nonce], signed)

    def _watch(self, tries: Sequence[Stored], again: Stored | None = None) -> _Mined | None:
        """Wait until a try is mined, or, for None, until none of them can be."""
        clock = self._node.clock
        deadline, wait, proofs, cause = clock.monotonic() + RECEIPT_SECONDS, _FIRST_WAIT, 0, ""
        while clock.monotonic() < deadline:
            try:
                if mined := self._find(tries):
                    return mined
                if wait >= _OVERDUE:
                    proofs = proofs + 1 if self._is_lost(tries) else 0
                    if proofs == _PROOFS_OF_LOSS:
                        return None
                    # The chain has no lasting mempool, and the same bytes cannot be mined twice.
                    if again and not proofs:
                        self._broadcast(again)
            except NodeError as error:
                cause = f" {error}"
            clock.sleep(wait)
            wait = min(2 * wait, _LONGEST_WAIT)
        raise UnconfirmedError(
            f"Transaction {to_hex(tries[-1].hash)} has no receipt after {RECEIPT_SECONDS} seconds, "
            f"and may yet be mined. Making the same call again cannot send it twice.{cause}"
        )

    def _broadcast(self, signed: Stored) -> None:
        with typed_errors(self._node.name, f"transaction {to_hex(signed.hash)}"):
            self._eth.send_raw_transaction(signed.raw)

    def _find(self, tries: Sequence[Stored]) -> _Mined | None:
        for each in tries:
            with typed_errors(self._node.name, "a receipt"), suppress(TransactionNotFound):
                return each, self._eth.get_transaction_receipt(HexBytes(each.hash))
        return None

    def _is_lost(self, tries: Sequence[Stored]) -> bool:
        """Whether one and the same node says that their nonces are used, and has no receipt."""
        provider, nonce = self._node.web3.provider, max(each.nonce for each in tries)
        if not isinstance(provider, Rpc):
            return self._next_nonce("latest") > nonce and not self._find(tries)
        requests = [("eth_getTransactionCount", [self._address, "latest"])]
        requests += (("eth_getTransactionReceipt", [to_hex(each.hash)]) for each in tries)
        with typed_errors(self._node.name, "a receipt"):
            count, *receipts = provider.ask_together(requests)
            return int(str(count), 16) > nonce and not any(receipts)
