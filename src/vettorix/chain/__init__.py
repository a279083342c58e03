"""The contracts from Python. `bindings` is generated; the classes here are its hand-made face."""

from vettorix.chain.address import Address, AddressLike
from vettorix.chain.bindings.types import Attempts, Closing, Status
from vettorix.chain.contract import Call, Event, Transaction
from vettorix.chain.deployment import deploy_desk
from vettorix.chain.desk import Desk
from vettorix.chain.exam import Account, Exam, Grade, Listing, Sale, Settlement
from vettorix.chain.examiner import Examiner, Opinion
from vettorix.chain.feeds import Feeds
from vettorix.chain.inspection import Finding, check_desk
from vettorix.chain.keys import key_from_environment, key_from_keystore
from vettorix.chain.node import Node
from vettorix.chain.records import Block, Log, Receipt
from vettorix.chain.signer import Signed, Signer
from vettorix.chain.token import Token
from vettorix.chain.trades import Filed, Quote, Refused
from vettorix.chain.valuation import HeldStock, Valuation
from vettorix.chain.vault import Vault

__all__ = [
    "Account",
    "Address",
    "AddressLike",
    "Attempts",
    "Block",
    "Call",
    "Closing",
    "Desk",
    "Event",
    "Exam",
    "Examiner",
    "Feeds",
    "Filed",
    "Finding",
    "Grade",
    "HeldStock",
    "Listing",
    "Log",
    "Node",
    "Opinion",
    "Quote",
    "Receipt",
    "Refused",
    "Sale",
    "Settlement",
    "Signed",
    "Signer",
    "Status",
    "Token",
    "Transaction",
    "Valuation",
    "Vault",
    "check_desk",
    "deploy_desk",
    "key_from_environment",
    "key_from_keystore",
]
