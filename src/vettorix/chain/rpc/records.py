"""What a node reports: blocks, logs and receipts."""

from collections.abc import Mapping
from typing import Any

from attrs import field, frozen
from hexbytes import HexBytes
from web3.types import LogReceipt, TxReceipt

from vettorix.chain.abi.address import Address, to_address


@frozen
class Block:
    """A block as the node reports it. On Arbitrum that is an L2 block."""

    number: int
    hash: bytes
    timestamp: int
    """In Unix seconds."""
    base_fee: int
    """The price of gas, in wei."""


@frozen
class Log:
    """An event before decoding."""

    address: Address
    topics: tuple[bytes, ...]
    data: bytes
    block_number: int
    transaction_hash: bytes
    index: int
    """Its place among the logs of its block."""
    block_hash: bytes = field(default=b"", eq=False, repr=False)
    """Empty if the log was read from a file that does not keep it."""


@frozen
class Receipt:
    """A transaction that was mined and did not revert."""

    transaction_hash: bytes
    block_number: int
    gas_used: int
    gas_cost: int
    """What its sender paid, in wei."""
    logs: tuple[Log, ...]
    contract_address: Address | None
    """What it deployed, if it was a deployment."""


def to_log(log: LogReceipt) -> Log:
    """Read web3's form of a log."""
    return Log(
        to_address(log["address"]),
        tuple(map(bytes, log["topics"])),
        bytes(HexBytes(log["data"])),
        log["blockNumber"],
        bytes(log["transactionHash"]),
        log["logIndex"],
        bytes(log["blockHash"]),
    )


def parse_log(log: Mapping[str, Any]) -> Log:
    """Read JSON-RPC's own form of a log."""
    return Log(
        to_address(log["address"]),
        tuple(bytes(HexBytes(topic)) for topic in log["topics"]),
        bytes(HexBytes(log["data"])),
        int(log["blockNumber"], 16),
        bytes(HexBytes(log["transactionHash"])),
        int(log["logIndex"], 16),
        bytes(HexBytes(log["blockHash"])),
    )


def to_receipt(receipt: TxReceipt) -> Receipt:
    """Read web3's form of a receipt."""
    return Receipt(
        bytes(receipt["transactionHash"]),
        receipt["blockNumber"],
        receipt["gasUsed"],
        receipt["gasUsed"] * receipt["effectiveGasPrice"],
        tuple(map(to_log, receipt["logs"])),
        receipt["contractAddress"],
    )
