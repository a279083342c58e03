"""The contracts from Python: `Desk`, `Vault` and `Examiner` on a `Node`.

- `contracts/`: those typed handles, and the read models of an exam and a Desk.
- `bindings/`: generated from the Solidity, with a method for each function and a class for each
event and error.
- `abi/`: what the bindings stand on: addresses, encoding, calls and reverts.
- `events/`: following events, with a cursor that survives restarts and reorganisations.
- `safe/`: batches of the firm's transactions, for a Safe's owners to sign.
- `tx/`: keys, and sending a transaction at most once.
- `rpc/`: endpoints, retries and failover.

Any call can raise `NodeError` if the node gives no usable answer. A transaction is simulated first,
so one that would revert raises its `ContractError` and sends nothing.
"""

from vettorix.chain.abi.address import Address, AddressLike
from vettorix.chain.abi.contract import Call, Event, Transaction
from vettorix.chain.bindings.types import Attempts, Closing, Status
from vettorix.chain.contracts.deployment import deploy_desk
from vettorix.chain.contracts.desk import Desk
from vettorix.chain.contracts.exam import Account, Awaiting, Exam, Grade, Sale, Settlement
from vettorix.chain.contracts.examiner import Examiner, Opinion
from vettorix.chain.contracts.feeds import Feeds
from vettorix.chain.contracts.forward_entry import ForwardEntry, ForwardOffer, Payout, Places
from vettorix.chain.contracts.inspection import Finding, check_desk
from vettorix.chain.contracts.listing import Listing
from vettorix.chain.contracts.token import Token
from vettorix.chain.contracts.trades import Filed, Quote, Refused, VaultHistory
from vettorix.chain.contracts.valuation import HeldStock, Valuation
from vettorix.chain.contracts.vault import Vault
from vettorix.chain.events.reader import Reorg
from vettorix.chain.events.stream import EventStream
from vettorix.chain.node import Node
from vettorix.chain.rpc.records import Block, Log, Receipt
from vettorix.chain.safe.batch import SafeBatch
from vettorix.chain.tx.keys import key_from_environment, key_from_keystore
from vettorix.chain.tx.signer import Signer

__all__ = [
    "Account",
    "Address",
    "AddressLike",
    "Attempts",
    "Awaiting",
    "Block",
    "Call",
    "Closing",
    "Desk",
    "Event",
    "EventStream",
    "Exam",
    "Examiner",
    "Feeds",
    "Filed",
    "Finding",
    "ForwardEntry",
    "ForwardOffer",
    "Grade",
    "HeldStock",
    "Listing",
    "Log",
    "Node",
    "Opinion",
    "Payout",
    "Places",
    "Quote",
    "Receipt",
    "Refused",
    "Reorg",
    "SafeBatch",
    "Sale",
    "Settlement",
    "Signer",
    "Status",
    "Token",
    "Transaction",
    "Valuation",
    "Vault",
    "VaultHistory",
    "check_desk",
    "deploy_desk",
    "key_from_environment",
    "key_from_keystore",
]
