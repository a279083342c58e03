"""JSON Schemas in the strict form that a model is held to.

Ranges are left out, since providers differ in the keywords that they take.
"""

from collections.abc import Iterable
from typing import Any, Final

from vettorix.protocol.rules_parser import When

Shape = dict[str, Any]

TEXT: Final[Shape] = {"type": "string"}
FLAG: Final[Shape] = {"type": "boolean"}


def closed(**properties: Shape) -> Shape:
    """An object with all of these properties, and no other."""
    shape = {"properties": properties, "required": list(properties)}
    return {"type": "object", **shape, "additionalProperties": False}


def array(items: Shape) -> Shape:
    """A list."""
    return {"type": "array", "items": items}


def one_of(words: Iterable[str]) -> Shape:
    """One of these words; or any text, if there are none."""
    return TEXT | {"enum": choices} if (choices := list(words)) else TEXT


def rules_shape(symbols: Iterable[str] = ()) -> Shape:
    """The JSON form of rules."""
    number = {"type": "number"}
    return closed(
        universe=array(one_of(symbols)),
        entry=closed(when=one_of(When), pct=number),
        exit=closed(takeProfitPct=number, stopPct=number),
        sizePct={"type": "integer"},
    )


def strict(schema: Shape) -> Shape:
    """The strict form of a schema that has no references. What was optional may be null."""
    if "anyOf" in schema:
        return {"anyOf": list(map(strict, schema["anyOf"]))}
    if schema["type"] == "array":
        return array(strict(schema["items"]))
    if schema["type"] != "object":
        return {key: schema[key] for key in ("type", "enum") if key in schema}
    properties = {name: strict(each) for name, each in schema["properties"].items()}
    for name in properties.keys() - schema.get("required", ()):
        if "anyOf" not in properties[name]:
            properties[name] = {"anyOf": [properties[name], {"type": "null"}]}
    return closed(**properties)
