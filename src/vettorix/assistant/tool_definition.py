"""A typed function that a model may ask for."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Any, get_type_hints

from attrs import field, frozen
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from vettorix.assistant.schemas import Schema, to_strict
from vettorix.errors import InputError
from vettorix.infra.text import shorten

if TYPE_CHECKING:
    from vettorix.market.reports import Chart

Arguments = dict[str, Any]


class Effect(StrEnum):
    """What a tool can do, which decides whether it is asked about."""

    READ = "read"
    REVERSIBLE = "reversible"
    """Changes only what the caller owns, and can be undone."""
    CONSEQUENTIAL = "consequential"


@frozen
class Caller:
    """Who is asking, by the front's word. No argument can change it."""

    owner: str
    charts: "list[Chart]" = field(factory=list)
    """For the front to show."""

    @property
    def is_local(self) -> bool:
        """Whether they are a user of this machine, and so may learn of its files and hosts."""
        return self.owner.startswith("local:")


@frozen
class EffectCheck:
    """How an action is confirmed without taking its own word."""

    read: Callable[[Caller, Arguments], Any]
    """The state that it should change, as JSON. It is read before and after."""
    shows: Callable[[Any, Any, Arguments], bool]
    """Whether before and after differ as the arguments asked."""


@frozen(kw_only=True)
class Tool:
    """A tool. One that nobody classified is consequential."""

    name: str
    description: str
    schema: Schema
    """Of its arguments."""
    run: Callable[[Caller, Arguments], Any]
    """Gives JSON, or raises a `VettorixError`."""
    effect: Effect = Effect.CONSEQUENTIAL
    strict_schema: Schema | None = None
    """None if the schema is a stranger's. A model then writes the arguments as JSON text."""
    validate: Callable[[Arguments], Arguments] = dict
    """Gives the one spelling of some arguments, or raises an `InputError`."""
    check: EffectCheck | None = None
    keywords: str = ""
    """Words of a request that it suits, beyond those of its name and description."""
    target: str = ""
    """What it reads or acts on. Neither an approval nor a schedule carries over to another."""


def tool(
    effect: Effect = Effect.CONSEQUENTIAL,
    *,
    keywords: str = "",
    check: EffectCheck | None = None,
    target: str = "",
) -> Callable[[Callable[..., Any]], Tool]:
    """Make a tool of a function, from its name, docstring and type hints.

    A parameter named `caller` is given the `Caller`, and is no part of the schema.
    """

    def make(function: Callable[..., Any]) -> Tool:
        parameters = inspect.signature(function).parameters
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {
            name: (hints[name], ... if each.default is each.empty else each.default)
            for name, each in parameters.items()
            if name != "caller"
        }
        config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
        model = create_model(function.__name__, __config__=config, **fields)

        def run(caller: Caller, arguments: Arguments) -> Any:
            own = {"caller": caller} if "caller" in parameters else {}
            return function(**own, **dict(_read(model, arguments)))

        schema = model.model_json_schema()
        return Tool(
            name=function.__name__,
            description=" ".join((function.__doc__ or "").split()),
            schema=schema,
            strict_schema=to_strict(schema),
            run=run,
            validate=lambda arguments: _read(model, arguments).model_dump(exclude_none=True),
            effect=effect,
            check=check,
            keywords=keywords,
            target=target,
        )

    return make


def _read(model: type[BaseModel], arguments: Arguments) -> BaseModel:
    # A strict schema makes a model write null for what it would leave out.
    given = {name: value for name, value in arguments.items() if value is not None}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = "; ".join(
            f"{shorten('.'.join(map(str, each['loc'])))}: {each['msg']}"
            for each in error.errors()[:5]
        )
        raise InputError(f"The arguments of {model.__name__} are wrong. {faults}.") from None
