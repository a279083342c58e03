"""Addresses, as users give them and as the library returns them."""

import re
import string
from functools import lru_cache
from typing import Final, Protocol, TypeAlias

from eth_typing import ChecksumAddress
from eth_utils.address import to_checksum_address

from vettorix.errors import InputError
from vettorix.infra.text import quote

Address: TypeAlias = ChecksumAddress
"""An address in its EIP-55 spelling, so that `==` compares it correctly."""

ZERO_ADDRESS: Final = to_checksum_address(bytes(20))
DELEGATION_PREFIX: Final = bytes.fromhex("ef0100")
"""EIP-7702: this and an address is the code of an account that has delegated."""

_ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")


class HasAddress(Protocol):
    """A key or a contract."""

    @property
    def address(self) -> str:
        """Its address."""


AddressLike: TypeAlias = str | HasAddress
"""An address as text, or anything with an `address`, such as a key or a contract."""


@lru_cache(4_096)
def checksummed(text: str) -> Address:
    """The EIP-55 spelling of a valid address. Each takes a hash, and the same few recur."""
    return to_checksum_address(text)


def to_address(value: AddressLike, name: str = "address") -> Address:
    """Read an address, refusing one whose mixed case shows that it was mistyped."""
    text = str(getattr(value, "address", value)).strip()
    if not _ADDRESS.fullmatch(text):
        raise InputError(
            f"The {name} is not an address: {_describe_fault(text)}, "
            "and should be 0x and 40 hexadecimal digits."
        )
    address, digits = checksummed(text), text[2:]
    if digits not in (digits.lower(), digits.upper(), address[2:]):
        raise InputError(f"The {name} {text} fails its checksum. Copy it again.")
    return address


def _describe_fault(text: str) -> str:
    """Never the whole text: it may be a private key pasted in the wrong place."""
    if _ADDRESS.fullmatch(text.partition(":")[2]):
        return "it has a chain's prefix before the 0x"
    if len(text) != len(ZERO_ADDRESS):
        return f"it has {len(text)} characters"
    allowed = ("0", "x", *[string.hexdigits] * 40)
    place = next(at for at, each in enumerate(text) if each not in allowed[at])
    wrong = "the letter O for a zero" if text[place] in "Oo" else quote(text[place])
    return f"it has {wrong} as character {place + 1}"
