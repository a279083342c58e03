"""Keccak-256 over 32-byte words, as Solidity's `keccak256(abi.encode(...))` computes it."""

import re

from Crypto.Hash import keccak

from vettorix.errors import InputError
from vettorix.infra.text import quote

_HASH = re.compile(r"(?:0[xX])?([0-9a-fA-F]{64})")


def keccak256(data: bytes) -> bytes:
    """Ethereum's hash, which is not the standard library's SHA-3."""
    return keccak.new(digest_bits=256, data=data).digest()


def hash_words(*items: int | bytes) -> bytes:
    """Hash one word an item: integers in two's complement, bytes padded on the right."""
    return keccak256(b"".join(map(_word, items)))


def to_hex(data: bytes) -> str:
    """Write bytes with a `0x` prefix."""
    return "0x" + data.hex()


def to_hash(value: bytes | str, name: str) -> bytes:
    """Take 32 bytes as they are or as hexadecimal text. `name` says what they are in an error."""
    if isinstance(value, bytes) and len(value) == 32:
        return bytes(value)
    if isinstance(value, str) and (match := _HASH.fullmatch(value.strip())):
        return bytes.fromhex(match[1])
    shown = quote(to_hex(value) if isinstance(value, bytes) else str(value))
    raise InputError(f"The {name} is {shown}; it must be 32 bytes: 0x and 64 hexadecimal digits.")


def _word(item: int | bytes) -> bytes:
    if isinstance(item, bytes):
        return item.ljust(32, b"\0")
    return item.to_bytes(32, signed=item < 0)
