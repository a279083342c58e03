"""JSON Schemas in the strict form that a model is held to.

Ranges are left out, since providers differ in the keywords that they take.
"""

from collections.abc import Iterable
from typing import Any, Final

from vettorix.protocol.rules_parser import When

Schema = dict[str, Any]

TEXT: Final[Schema] = {"type": "string"}
FLAG: Final[Schema] = {"type": "boolean"}


def object_schema(**properties: Schema) -> Schema:
    """Describe an object with all of these properties, and no other."""
    shape = {"properties": properties, "required": list(properties)}
    return {"type": "object", **shape, "additionalProperties": False}


def array_schema(items: Schema) -> Schema:
    """Describe a list of `items`."""
    return {"type": "array", "items": items}


def enum_schema(words: Iterable[str]) -> Schema:
    """Describe one of these words; or any text, if there are none."""
    return TEXT | {"enum": choices} if (choices := list(words)) else TEXT


def rules_schema(symbols: Iterable[str] = ()) -> Schema:
    """Describe the JSON of rules, on any of `symbols`, or by default on any symbol."""
    number = {"type": "number"}
    return object_schema(
        universe=array_schema(enum_schema(symbols)),
        entry=object_schema(when=enum_schema(When), pct=number),
        exit=object_schema(takeProfitPct=number, stopPct=number),
        sizePct={"type": "integer"},
    )


def to_strict(schema: Schema) -> Schema:
    """Convert a schema that has no references to the strict form. Optional becomes nullable."""
    if "anyOf" in schema:
        return {"anyOf": list(map(to_strict, schema["anyOf"]))}
    if schema["type"] == "array":
        return array_schema(to_strict(schema["items"]))
    if schema["type"] != "object":
        return {key: schema[key] for key in ("type", "enum") if key in schema}
    properties = {name: to_strict(each) for name, each in schema["properties"].items()}
    for name in properties.keys() - schema.get("required", ()):
        if "anyOf" not in properties[name]:
            properties[name] = {"anyOf": [properties[name], {"type": "null"}]}
    return object_schema(**properties)
