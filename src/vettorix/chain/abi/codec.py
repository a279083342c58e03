"""Between ABI bytes and the typed values of the bindings."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

import attrs
from eth_abi import abi
from eth_abi.exceptions import DecodingError
from eth_abi.grammar import TupleType, parse

from vettorix.chain.abi.address import Address, checksummed, to_address
from vettorix.errors import InputError
from vettorix.infra.arguments import not_an_integer
from vettorix.infra.text import printable, shorten


def encode(name: str, types: Sequence[str], values: Sequence[Any]) -> bytes:
    """Encode the arguments of the function `name`."""
    plain = []
    for place, (kind, value) in enumerate(zip(types, values, strict=True), start=1):
        what = f"argument {place} of {name}"
        plain.append(_to_plain(parse(kind), value, what))
        if not abi.is_encodable(kind, plain[-1]):
            if kind == "uint256" and hasattr(value, "id"):
                raise not_an_integer(f"The {what}", value)
            raise InputError(f"The {what} is {printable(shorten(repr(value)))}, not a {kind}.")
    return abi.encode(types, plain)


def decode(types: Sequence[str], data: bytes) -> tuple[Any, ...]:
    """Decode, or raise `ValueError`. A contract takes any bytes as a string, and so do we."""
    try:
        values = abi.decode(["bytes" if kind == "string" else kind for kind in types], data)
    except (DecodingError, OverflowError) as error:
        raise ValueError(error) from None
    return tuple(
        value.decode(errors="replace") if kind == "string" else value
        for kind, value in zip(types, values, strict=True)
    )


def to_typed(value: Any, kind: Any) -> Any:
    """Turn what `eth_abi` decoded into the Python type `kind`."""
    if kind is Address:
        return checksummed(value)
    if get_origin(kind) is tuple:
        kinds = get_args(kind)
        if kinds[-1] is Ellipsis:
            kinds = kinds[:1] * len(value)
        return tuple(map(to_typed, value, kinds))
    if attrs.has(kind):
        return to_record(kind, value)
    return kind(value) if isinstance(kind, type) and issubclass(kind, IntEnum) else value


def to_record(kind: Any, values: Sequence[Any], **extra: object) -> Any:
    """Make a struct, event or error from its decoded fields."""
    return kind(*map(to_typed, values, _field_types(kind)), **extra)


@cache
def _field_types(record: type) -> tuple[Any, ...]:
    hints = get_type_hints(record)
    return tuple(hints[field.name] for field in attrs.fields(record) if not field.kw_only)


def _to_plain(kind: Any, value: Any, what: str) -> Any:
    """Unpack structs, and refuse what `eth_abi` lets by: a mistyped address or a short hash."""
    if attrs.has(type(value)) and isinstance(kind, TupleType):
        value = attrs.astuple(value, recurse=False)
    if kind.is_array or isinstance(kind, TupleType):
        if not isinstance(value, list | tuple):
            return value
        kinds = [kind.item_type] * len(value) if kind.is_array else kind.components
        return [_to_plain(*pair, what) for pair in zip(kinds, value, strict=True)]
    if kind.base == "address":
        return to_address(value, what)
    if kind.base == "bytes" and kind.sub and isinstance(value, bytes) and len(value) != kind.sub:
        raise InputError(f"The {what} has {len(value)} bytes, and must have {kind.sub}.")
    return value
