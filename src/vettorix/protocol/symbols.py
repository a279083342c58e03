"""Stock symbols: 1 to 8 capital letters, as `SymbolLib` accepts them."""

import re
from collections.abc import Collection, Iterable
from typing import Final

from vettorix.errors import InputError, UnknownSymbolError
from vettorix.infra.arguments import expect
from vettorix.infra.text import quote

MAX_SYMBOLS: Final = 5
SYMBOL: Final = re.compile(r"[A-Z]{1,8}")


def to_symbol(value: object) -> str | None:
    """Normalise a symbol, or return None if it is not one."""
    if not isinstance(value, str) or not value.strip().isascii():
        return None
    symbol = value.strip().upper()
    return symbol if SYMBOL.fullmatch(symbol) else None


def require_symbol(value: object) -> str:
    """Normalise a symbol, or raise if it is not one."""
    if symbol := to_symbol(value):
        return symbol
    raise InputError(f"{quote(str(value))} is not a symbol: those are 1 to 8 letters A-Z.")


def require_symbols(values: Iterable[str]) -> tuple[str, ...]:
    """Normalise some symbols, each once. A lone string is one symbol, not its letters."""
    expect(Iterable, symbols=values)
    return tuple(
        dict.fromkeys(map(require_symbol, [values] if isinstance(values, str) else values))
    )


def require_known(symbols: Iterable[str], place: str, known: Collection[str]) -> None:
    """Refuse the first symbol that `place` does not have."""
    for symbol in symbols:
        if symbol not in known:
            raise UnknownSymbolError(symbol, place, known)
