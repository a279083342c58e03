import json
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from enum import IntEnum, StrEnum

from attrs import field, frozen
from hexbytes import HexBytes

from vettorix.infra.serialization import HIDDEN, INLINE, BigInt, Serializable, json_key, to_plain


class Colour(StrEnum):
    RED = "red"


class Step(IntEnum):
    NOT_BEGUN = 0


@frozen
class Part:
    raw_units: BigInt
    maybe: BigInt | None = None


@frozen
class Shaped(Serializable):
    number: int

    def to_dict(self):
        return {"nested": super().to_dict()}


@frozen
class Whole(Serializable, properties=["twice_over"]):
    part: Part | None = field(metadata=INLINE)
    secret: str = field(metadata=HIDDEN)
    is_priced: bool = field(metadata=json_key("priced"))
    pair: tuple[BigInt, BigInt]
    parts: Sequence[Part]
    by_colour: Mapping[Colour, BigInt]
    shaped: Shaped | None

    @property
    def twice_over(self) -> BigInt:
        return 2**54


def test_a_class_declares_its_json_where_it_declares_its_fields():
    whole = Whole(Part(2**53 + 1), "key", True, (1, 2), (Part(3, 4),), {Colour.RED: 5}, Shaped(6))
    assert whole.to_dict() == {
        "rawUnits": "9007199254740993",
        "maybe": None,
        "priced": True,
        "pair": ["1", "2"],
        "parts": [{"rawUnits": "3", "maybe": "4"}],
        "byColour": {"red": "5"},
        "shaped": {"nested": {"number": 6}},
        "twiceOver": "18014398509481984",
    }
    assert "rawUnits" not in Whole(None, "", True, (1, 2), (), {}, None).to_dict()


def test_each_kind_of_value_has_one_spelling():
    values = {
        "bytes": (b"\x01", HexBytes("0x02")),
        "day": date(2026, 10, 20),
        "decimals": [Decimal("1.500"), Decimal("1E+3"), Decimal("0.00"), Decimal("1e-20")],
        "enums": [Colour.RED, Step.NOT_BEGUN],
        "set": frozenset({2, 1}),
    }
    plain = to_plain(values)
    assert plain == json.loads(json.dumps(plain))
    assert plain == {
        "bytes": ["0x01", "0x02"],
        "day": "2026-10-20",
        "decimals": ["1.5", "1000", "0", "0.00000000000000000001"],
        "enums": ["red", "not_begun"],
        "set": [1, 2],
    }
