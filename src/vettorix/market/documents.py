"""Any of the market's values as JSON."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

import attrs

from vettorix.infra.text import camel
from vettorix.market.figures import Missing
from vettorix.market.pricing import EXACT


def to_json(value: Any) -> Any:
    """Decimals are strings. What is missing is `{"value": null, "missing": why}`."""
    if isinstance(value, Missing):
        return {"value": None, "missing": value.why}
    if attrs.has(type(value)):
        fields = attrs.fields(type(value))
        return {camel(each.name): to_json(getattr(value, each.name)) for each in fields}
    if isinstance(value, Mapping):
        return {str(key): to_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(to_json, value))
    if isinstance(value, Decimal):
        return format(value.normalize(EXACT), "f")
    if isinstance(value, Enum):
        return value.value
    return value.isoformat() if isinstance(value, date) else value
