"""What a tool is: a typed function that a model may ask to have called."""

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
    """What a tool can change, which decides who may use it and whether it needs approval."""

    READ = "read"
    """Changes nothing. It runs for anyone, unasked."""
    REVERSIBLE = "reversible"
    """Changes only what the caller owns, and can be undone. It needs no approval by default."""
    CONSEQUENTIAL = "consequential"
    """Anything else. It is only for operators and local users, who must approve each call."""


@frozen
class Caller:
    """Who is calling a tool. The application says so, and no argument of the model's changes it."""

    owner: str
    """Their name, such as `local:me` or `telegram:7`."""
    charts: "list[Chart]" = field(factory=list)
    """A tool adds a chart here to have it shown with the answer."""

    @property
    def is_local(self) -> bool:
        """Whether they are a user of this machine, and so may learn of its files and hosts."""
        return self.owner.startswith("local:")


@frozen
class EffectCheck:
    """How to confirm that a tool made its change, without trusting what the tool returns."""

    read: Callable[[Caller, Arguments], Any]
    """Reads the state that the tool should change, as JSON. It is called before and after."""
    shows: Callable[[Any, Any, Arguments], bool]
    """Given the state before, the state after and the arguments: whether the change was made."""


@frozen(kw_only=True)
class Tool:
    """Something that a model may ask to have called. The `tool` decorator makes one."""

    name: str
    description: str
    """What the model is told about it."""
    schema: Schema
    """The JSON Schema of its arguments."""
    run: Callable[[Caller, Arguments], Any]
    """Calls it. It returns data for `json.dumps`, or raises a `VettorixError`."""
    effect: Effect = Effect.CONSEQUENTIAL
    strict_schema: Schema | None = None
    """The schema that a model is held to. With None, it writes the arguments as JSON text."""
    validate: Callable[[Arguments], Arguments] = dict
    """Returns arguments in their canonical form, or raises `InputError`."""
    check: EffectCheck | None = None
    """Without one, an action's outcome is always `unverified`."""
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
    """Make a decorator that turns a function into a `Tool`, from its name, docstring and hints.

    The function returns data for `json.dumps`, or raises a `VettorixError`. A parameter named
    `caller` is given the `Caller`, and is hidden from the model.

    Args:
        effect: What it can change. By default, each call needs approval.
        keywords: Words of the requests that it suits, beyond those of its name and docstring.
        check: How to confirm its change by a separate read.
        target: What it reads or acts on, such as a network's name. An approval or a schedule
            does not carry over to a tool with another target.

    Example:
        >>> @tool(Effect.READ, keywords="twice")
        ... def double(number: int) -> int:
        ...     "Double a number."
        ...     return 2 * number
        >>> double.description, double.run(Caller("local:me"), {"number": 21})
        ('Double a number.', 42)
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
