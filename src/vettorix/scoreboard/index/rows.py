"""The index's rows, and the logs that they come from. Addresses and hashes are lower-case text.

Logs are cut up as the text that the node sent. Going through web3's formatters and the ABI decoder
would be several times slower, and every layout here is a fixed run of words.
"""

from collections.abc import Mapping
from typing import Any, Final, NamedTuple, TypeAlias

from vettorix.chain.abi.address import to_address
from vettorix.chain.rpc.records import Log
from vettorix.protocol.hashing import keccak256, to_hex

Json: TypeAlias = Mapping[str, Any]
"""A log, a receipt or a block as JSON-RPC gives it."""


def topic(text: str) -> str:
    """Return the topic of an event's signature, or of an indexed string."""
    return to_hex(keccak256(text.encode()))


TRANSFER: Final = topic("Transfer(address,address,uint256)")
SWAP: Final = topic("Swap(address,address,int256,int256,uint160,uint128,int24)")
MULTIPLIER_UPDATED: Final = topic("UIMultiplierUpdated(uint256,uint256,uint256)")
REGISTERED: Final = topic("Registered(uint256,string,address)")
METADATA_SET: Final = topic("MetadataSet(uint256,string,string,bytes)")
URI_UPDATED: Final = topic("URIUpdated(uint256,string,address)")
AGENT_WALLET: Final = topic("agentWallet")


class BlockRow(NamedTuple):
    """A block's number, hash and Unix time."""

    number: int
    hash: str
    time: int


class EventRow(NamedTuple):
    """A log of the Desk, a vault or the registry, or a multiplier's."""

    block: int
    log_index: int
    tx: str
    address: str
    topics: str
    """With spaces between them."""
    data: bytes

    def to_log(self) -> Log:
        """Convert it to the form that the bindings decode."""
        topics = tuple(bytes.fromhex(each[2:]) for each in self.topics.split())
        tx = bytes.fromhex(self.tx[2:])
        return Log(to_address(self.address), topics, self.data, self.block, tx, self.log_index)


class TransferRow(NamedTuple):
    """A transfer to or from `wallet`. One between two watched wallets has a row for each."""

    wallet: str
    block: int
    log_index: int
    tx: str
    token: str
    sender: str
    recipient: str
    amount: str

    @property
    def change(self) -> int:
        """What it adds to the wallet's balance."""
        return int(self.amount) * ((self.recipient == self.wallet) - (self.sender == self.wallet))

    def part(self, amount: int) -> "TransferRow":
        """Return a copy of this transfer with another raw `amount`."""
        return self._replace(amount=str(amount))


class SwapRow(NamedTuple):
    """A swap in one of Uniswap's pools of a stock and cash. Amounts are signed as the pool's."""

    block: int
    log_index: int
    tx: str
    pool: str
    stock: str
    cash: str
    stock_amount: str
    cash_amount: str


class ReceiptRow(NamedTuple):
    """Who sent a transaction, and what its gas cost."""

    block: int
    tx: str
    sender: str
    gas_used: int
    gas_price: str


class RoundRow(NamedTuple):
    """A round of a feed's proxy."""

    feed: str
    phase: int
    number: int
    answer: str
    updated_at: int


def place(log: Json) -> tuple[int, int, str]:
    """Return a `log`'s block, its index in the block, and its transaction."""
    return int(log["blockNumber"], 16), int(log["logIndex"], 16), log["transactionHash"]


def to_event(log: Json) -> EventRow:
    """Make a row of a whole `log`, undecoded."""
    data = bytes.fromhex(log["data"][2:])
    return EventRow(*place(log), log["address"].lower(), " ".join(log["topics"]), data)


def to_transfer(log: Json, side: int) -> TransferRow:
    """Read a `TransferRow`, for the wallet in its topic number `side`."""
    _, sender, recipient = log["topics"]
    parties = topic_to_address(sender), topic_to_address(recipient)
    token, amount = log["address"].lower(), str(int(log["data"], 16))
    return TransferRow(parties[side - 1], *place(log), token, *parties, amount)


def to_swap(log: Json, stock: str, cash: str) -> SwapRow:
    """Read a `SwapRow` of the pool of these two tokens."""
    data = bytes.fromhex(log["data"][2:])
    first, second = (str(int.from_bytes(data[at : at + 32], signed=True)) for at in (0, 32))
    amounts = (first, second) if stock < cash else (second, first)
    return SwapRow(*place(log), log["address"].lower(), stock, cash, *amounts)


def to_receipt(receipt: Json) -> ReceiptRow:
    """Make a row of a transaction's `receipt`."""
    block, used, price = (
        int(receipt[key], 16) for key in ("blockNumber", "gasUsed", "effectiveGasPrice")
    )
    return ReceiptRow(block, receipt["transactionHash"], receipt["from"].lower(), used, str(price))


def topic_to_address(word: str) -> str:
    """Return the address in a topic."""
    return "0x" + word[-40:]


def address_to_topic(address: str) -> str:
    """Pad an `address` to a topic."""
    return "0x" + address[2:].rjust(64, "0")
