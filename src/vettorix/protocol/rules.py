"""A trading agent's rules, and the hash that locks them."""

import json
import os
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, Final, Self, TypeAlias

from attrs import fields_dict, frozen

from vettorix.errors import FileError
from vettorix.infra.arguments import expect
from vettorix.infra.text import decode_text, describe_size, normalize_text, read_text
from vettorix.protocol.hashing import keccak256
from vettorix.protocol.rules_parser import When, parse_rules_json, read_fields, read_keywords
from vettorix.protocol.symbols import MAX_SYMBOLS, SYMBOL
from vettorix.protocol.units import Bps

MAX_RULES_BYTES: Final = 16 * 1024
"""The most text that is read as rules. Valid ones need under 200 bytes."""

Number: TypeAlias = Decimal | float | str


@frozen(init=False)
class Rules:
    """When to buy, when to sell and how much. An instance is always valid and normalised.

    In each session a symbol is bought at most once, when it has moved `entry_pct` from its first
    price. It is sold at the take-profit, at the stop, or at the session's end.

    Args:
        universe: 1 to 5 different symbols.
        when: "drop" to buy after a fall, or "rise" to buy after a gain.
        entry_pct: How far a symbol must move from its open, in percent. This and the next two are
            0.5 to 10, in steps of 0.1.
        take_profit_pct: The gain over the entry price at which it is sold, in percent.
        stop_pct: The loss from the entry price at which it is sold, in percent.
        size_pct: The share of equity that each buy spends: a whole percent from 10 to 100.

    Raises:
        RulesError: A value is not allowed. Its `faults` lists every one.

    Example:
        >>> rules = Rules(
        ...     universe=["nvda"],
        ...     when="drop",
        ...     entry_pct=1,
        ...     take_profit_pct=2,
        ...     stop_pct=1,
        ...     size_pct=50,
        ... )
        >>> print(rules)
        Buy NVDA on a 1% drop from the open, with 50% of equity; take profit at +2%, stop at -1%.
        >>> Rules.parse(rules.canonical) == rules
        True
    """

    universe: tuple[str, ...]
    when: When
    entry_pct: Decimal
    """How far a symbol must move from its open before it is bought."""
    take_profit_pct: Decimal
    stop_pct: Decimal
    size_pct: int
    """The share of equity that each buy spends."""

    def __init__(
        self,
        *,
        universe: Sequence[str],
        when: When | str,
        entry_pct: Number,
        take_profit_pct: Number,
        stop_pct: Number,
        size_pct: Number,
    ) -> None:
        given = (universe, when, entry_pct, take_profit_pct, stop_pct, size_pct)
        for name, value in read_keywords(dict(zip(fields_dict(Rules), given, strict=True))).items():
            object.__setattr__(self, name, value)

    @classmethod
    def parse(cls, rules: str | bytes | Mapping[str, Any], *, source: str | None = None) -> Self:
        """Read rules from their JSON form.

        Args:
            rules: JSON text of at most 16 KiB, or a dict.
            source: What to call it in an error, such as a file's name.

        Raises:
            FileError: The text is too long, or is not JSON.
            RulesError: A key is missing, unknown or repeated, or a value is not allowed.
        """
        if not isinstance(rules, str | bytes):
            return cls(**read_fields(rules, source))
        name = source or "The rules"
        if len(rules) > MAX_RULES_BYTES:
            limit = describe_size(MAX_RULES_BYTES)
            raise FileError(name, f"it is larger than the limit of {limit}.")
        text = decode_text(rules, name) if isinstance(rules, bytes) else normalize_text(rules)
        return cls(**read_fields(parse_rules_json(text, name), source))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read rules from the JSON file at `path`.

        Raises:
            FileError: The file is missing, over 16 KiB, or not JSON.
            RulesError: A key is missing, unknown or repeated, or a value is not allowed.
        """
        expect(str | os.PathLike, path=path)
        return cls.parse(read_text(path, MAX_RULES_BYTES), source=os.fspath(path))

    @cached_property
    def entry_bps(self) -> Bps:
        """`entry_pct` in basis points."""
        return _to_bps(self.entry_pct)

    @cached_property
    def take_profit_bps(self) -> Bps:
        """`take_profit_pct` in basis points."""
        return _to_bps(self.take_profit_pct)

    @cached_property
    def stop_bps(self) -> Bps:
        """`stop_pct` in basis points."""
        return _to_bps(self.stop_pct)

    @cached_property
    def canonical(self) -> str:
        """The one JSON spelling that is hashed and revealed, as RFC 8785 gives it."""
        return json.dumps(self.to_dict(), sort_keys=True, separators=(",", ":"))

    @cached_property
    def hash(self) -> bytes:
        """What a commit locks on chain: the Keccak-256 of the canonical form."""
        return keccak256(self.canonical.encode())

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form, which `parse` reads."""
        # A float prints as its shortest spelling, which for tenths is the exact one.
        entry, take_profit, stop = (
            bps / 100 if bps % 100 else bps // 100
            for bps in (self.entry_bps, self.take_profit_bps, self.stop_bps)
        )
        return {
            "universe": list(self.universe),
            "entry": {"when": self.when.value, "pct": entry},
            "exit": {"takeProfitPct": take_profit, "stopPct": stop},
            "sizePct": self.size_pct,
        }

    @staticmethod
    def json_schema() -> dict[str, Any]:
        """Return a JSON Schema of normalised rules. `parse` also takes looser spellings."""
        # An enum, because validators test `multipleOf: 0.1` in floats and then refuse 0.7.
        steps = [tenths / 10 if tenths % 10 else tenths // 10 for tenths in range(5, 101)]
        percent = {"$ref": "#/$defs/percent"}
        universe = {
            "type": "array",
            "items": {"type": "string", "pattern": f"^{SYMBOL.pattern}$"},
            "minItems": 1,
            "maxItems": MAX_SYMBOLS,
            "uniqueItems": True,
        }
        return {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": "Vettorix rules",
            **_closed_object(
                universe=universe,
                entry=_closed_object(when={"enum": [when.value for when in When]}, pct=percent),
                exit=_closed_object(takeProfitPct=percent, stopPct=percent),
                sizePct={"type": "integer", "minimum": 10, "maximum": 100},
            ),
            "$defs": {"percent": {"description": "0.5 to 10 in steps of 0.1", "enum": steps}},
        }

    def __str__(self) -> str:
        return (
            f"Buy {', '.join(self.universe)} on a {self.entry_pct}% {self.when} from the open, "
            f"with {self.size_pct}% of equity; "
            f"take profit at +{self.take_profit_pct}%, stop at -{self.stop_pct}%."
        )


def _to_bps(percent: Decimal) -> Bps:
    # Not `percent * 100`, which would round in the caller's decimal context.
    numerator, denominator = percent.as_integer_ratio()
    return numerator * 100 // denominator


def _closed_object(**properties: object) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
