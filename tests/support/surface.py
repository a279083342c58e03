"""The public surface, a line a name. `make surface` adds what is new to the fixture.

A line is `name` or `name(a, b=, *, c=)`, in which `=` marks what can be left out.
"""

import enum
import inspect
import pkgutil
import sys
import typing
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from types import SimpleNamespace

import attrs
import click

import vettorix
from tests.support.paths import ROOT
from vettorix.cli.app import app
from vettorix.web import Settings, create_app

FIXTURE = ROOT / "tests" / "fixtures" / "surface.txt"
PACKAGES = [
    "assistant",
    "assistant.delegation",
    "assistant.tools",
    "chain",
    "cli",
    "erc8056",
    "errors",
    "infra",
    "lab",
    "lab.search",
    "market",
    "mcp",
    "protocol",
    "roles",
    "rounds",
    "sandbox",
    "scoreboard",
    "telegram",
    "web",
]
# Only these of their members are public. The rest serve the package's own modules.
ONLY = {"Site": ("on_desk", "on_sandbox")}
# Members and parameters through which the packages work with each other.
PLUMBING = {
    *("Node.gas_prices", "Node.present", "Node.reached", "Node.tries", "Opinion.from_struct"),
    *("Search.best_sweep", "Search.in_bps", "Search.write_merit", "Space.boxes", "Space.from_box"),
    *("Node.__init__.playback", "Feeds.__init__.archive", "Runner.__init__"),
}


def present():
    """Each name, with its parameters or None."""
    return dict(sorted([*_python(), *_bindings(), *_commands(app, "$ vettorix"), *_routes()]))


def released():
    pairs = (line.partition("(") for line in FIXTURE.read_text().splitlines())
    return {name: _split(rest[:-1]) if bracket else None for name, bracket, rest in pairs}


def breaks(old, new):
    """The names of `old` that some call written against it could no longer use."""
    return [name for name in old if name not in new or not _still_takes(old[name], new[name])]


def _split(text):
    return text.split(", ") if text else []


def _still_takes(old, new):
    if old is None or new is None:
        return old is None
    (placed, _), (now_placed, _) = (_apart(each) for each in (old, new))
    is_in_order = [p.rstrip("=") for p in now_placed[: len(placed)]] == [
        p.rstrip("=") for p in placed
    ]
    is_kept = all(each in new or f"{each}=" in new for each in old if each != "*")
    adds_no_duty = all(each in old or each.endswith("=") or each[0] == "*" for each in new)
    return is_in_order and is_kept and adds_no_duty


def _apart(parameters):
    cut = next((n for n, each in enumerate(parameters) if each[0] == "*"), len(parameters))
    return parameters[:cut], parameters[cut:]


def _python():
    """What is exported; and with `~`, the members of types that it takes or gives and are not."""
    modules = [vettorix, *(import_module(f"vettorix.{each}") for each in PACKAGES)]
    described, reached = set(), []
    for module in modules:
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value) and value in described:
                yield path, None
            elif name in ONLY:
                methods = {each: inspect.unwrap(getattr(value, each)) for each in ONLY[name]}
                yield from ((f"{path}.{k}", _parameters(v, reached)) for k, v in methods.items())
            elif inspect.isclass(value):
                described.add(value)
                yield path, _constructor(value, reached)
                yield from _members(value, path, reached)
            else:
                yield path, _parameters(value, reached) if inspect.isfunction(value) else None
    while reached:
        if (kind := reached.pop()) not in described:
            described.add(kind)
            yield from _members(kind, f"~{kind.__name__}", reached)


def _constructor(kind, reached):
    is_ours = inspect.isfunction(kind.__init__) and not getattr(kind, "_is_protocol", False)
    is_ours &= f"{kind.__name__}.__init__" not in PLUMBING
    return (
        _parameters(kind.__init__, reached) if is_ours and not issubclass(kind, enum.Enum) else None
    )


def _members(kind, path, reached):
    if issubclass(kind, enum.Enum):
        yield from ((f"{path}.{each.name} = {each.value}", None) for each in kind)
    if issubclass(kind, Exception):
        yield f"{path} is a {kind.__mro__[1].__name__}", None
    for owner in (each for each in kind.__mro__ if each.__module__.startswith("vettorix")):
        _reach(owner, reached)
        for name, member in vars(owner).items():
            function = getattr(member, "__func__", member)
            is_plumbing = f"{kind.__name__}.{name}" in PLUMBING
            if name.startswith("_") or is_plumbing or isinstance(member, enum.Enum):
                continue
            if inspect.isfunction(function):
                yield f"{path}.{name}", _parameters(inspect.unwrap(getattr(kind, name)), reached)
            else:
                is_property = isinstance(member, property | cached_property)
                _reach(
                    getattr(member, "fget", None) or member.func if is_property else None, reached
                )
                yield f"{path}.{name}", None
    for field in attrs.fields(kind) if attrs.has(kind) else ():
        if not field.name.startswith("_"):
            yield f"{path}.{field.name}", None


def _parameters(function, reached):
    _reach(function, reached)
    found = []
    for name, each in inspect.signature(function).parameters.items():
        if each.kind is each.KEYWORD_ONLY and not any(word[0] == "*" for word in found):
            found.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        if name not in ("self", "cls") and f"{function.__qualname__}.{name}" not in PLUMBING:
            found.append(stars + name + ("" if each.default is each.empty else "="))
    return found


def _reach(annotated, reached):
    hints = []
    # A name that is imported only for the type checker cannot be followed.
    with suppress(NameError, TypeError):
        found = typing.get_type_hints(annotated)
        hints = [hint for name, hint in found.items() if not name.startswith("_")]
    while hints:
        hint = hints.pop()
        hints += hint if isinstance(hint, list) else typing.get_args(hint)
        kind = typing.get_origin(hint) or hint
        is_ours = inspect.isclass(kind) and kind.__module__.startswith("vettorix.")
        if is_ours and ".bindings" not in kind.__module__:
            reached.append(kind)


def _bindings():
    """Their members follow from the ABIs, which have a fixture of their own."""
    package = import_module("vettorix.chain.bindings")
    for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        yield from ((f"{each.name}.{name}", None) for name in import_module(each.name).__all__)


def _commands(command, path):
    context, placed, flags = click.Context(command), [], []
    for each in command.params:
        mark = "" if each.required else "="
        if isinstance(each, click.Argument):
            placed.append(f"ARGUMENT{len(placed) + 1}{mark}")
        else:
            flags += [name + mark for name in (*each.opts, *each.secondary_opts)]
    yield path, [*placed, "*", *sorted(flags)]
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _commands(command.get_command(context, name), f"{path} {name}")


def _routes():
    site = create_app(SimpleNamespace(settings=Settings(model=None)))
    for route in _leaves(site.routes):
        query = getattr(getattr(route, "dependant", None), "query_params", ())
        names = [f"{each.alias}=" for each in query]
        body = (getattr(route, "openapi_extra", None) or {}).get("requestBody")
        if schema := body and body["content"]["application/json"]["schema"]:
            names += [n if n in schema["required"] else f"{n}=" for n in schema["properties"]]
        for method in route.methods - {"HEAD"}:
            yield f"{method} {route.path}", ["*", *sorted(names)]


def _leaves(routes):
    for each in routes:
        inner = getattr(each, "original_router", None)
        yield from _leaves(inner.routes) if inner else [each]


if __name__ == "__main__":
    now = present()
    if FIXTURE.exists() and (broken := breaks(released(), now)):
        sys.exit("These are released, and must keep working:\n" + "\n".join(broken))
    lines = (name if each is None else f"{name}({', '.join(each)})" for name, each in now.items())
    FIXTURE.write_text("\n".join(lines) + "\n")
