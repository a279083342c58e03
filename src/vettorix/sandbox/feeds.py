"""Feeds on the sandbox's chain that play back a set of rounds."""

from collections.abc import Sequence

from vettorix.chain import Address
from vettorix.chain.abi.address import to_address
from vettorix.errors import InputError
from vettorix.protocol.hashing import keccak256, to_hex
from vettorix.protocol.tape import Round
from vettorix.sandbox.bindings.feed import FeedStandInContract


def feed_address(symbol: str) -> Address:
    """Where the sandbox keeps a symbol's feed."""
    return to_address(to_hex(keccak256(f"vettorix sandbox feed {symbol}".encode())[:20]))


def feed_code(rounds: Sequence[Round]) -> bytes:
    """The stand-in's code, followed by rounds in id order as it expects them."""
    rows = []
    for round_ in rounds:
        if not -(2**255) <= round_.answer < 2**255:
            raise InputError(f"The answer of round {round_.id} does not fit a feed's int256.")
        rows.append((round_.id << 64 | round_.updated_at).to_bytes(32))
        rows.append(round_.answer.to_bytes(32, signed=True))
    return b"".join([FeedStandInContract.runtime_code(), *rows, len(rounds).to_bytes(32)])


def round_times(code: bytes) -> list[int]:
    """The time of each round in what `feed_code` made."""
    table = code[-32 - 64 * int.from_bytes(code[-32:]) : -32]
    return [int.from_bytes(table[row + 24 : row + 32]) for row in range(0, len(table), 64)]
