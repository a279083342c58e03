"""Reading a strategy from a file, and making a fresh instance of one for a run."""

import copy
import inspect
import linecache
import os
import re
import sys
from collections.abc import Mapping, MutableMapping, MutableSequence, MutableSet
from contextlib import suppress
from difflib import get_close_matches
from types import ModuleType
from typing import Any, Final, TypeAlias, TypeVar

import cloudpickle

from vettorix.errors import InputError, StrategyError
from vettorix.infra.arguments import expect, wrong_type
from vettorix.infra.environment import to_path
from vettorix.infra.text import read_text
from vettorix.protocol.rules import Rules
from vettorix.protocol.symbols import MAX_SYMBOLS, require_symbols
from vettorix.trading.strategy.base import PARAMETER_TYPES, Strategy, set_params
from vettorix.trading.strategy.rules import RulesStrategy
from vettorix.trading.strategy.user_code import user_code

StrategyLike: TypeAlias = type[Strategy] | Strategy | Rules
"""A subclass of `Strategy`, an instance of one, or rules to run as one."""

T = TypeVar("T")

MAX_STRATEGY_BYTES: Final = 1 << 20
MODULE_PREFIX: Final = "vettorix_strategy_"

_HOOKS: Final = {
    "on_open": (),
    "on_round": ("symbol", "price"),
    "on_fill": ("fill",),
    "on_close": (),
}
# How alike a name must be to a hook's: `on_filled` is, and a helper called `on_loss` is not.
_MISSPELT: Final = 0.85
_CLASS_SUFFIX: Final = re.compile(r"(.*\.py)(?::(\w+))?", re.IGNORECASE | re.DOTALL)


def is_strategy_file(path: str) -> bool:
    """Whether an argument names a Python file, with or without a class after it."""
    return bool(_CLASS_SUFFIX.fullmatch(path))


def load_strategy(path: str | os.PathLike[str]) -> type[Strategy]:
    """Run a Python file, and return the `Strategy` class that it defines.

    The file runs with all your rights, as any script does, and can import the files beside it.

    Args:
        path: A file of at most 1 MiB. Write `ideas.py:Bounce` to choose one of several classes.

    Raises:
        FileError: The file cannot be read.
        StrategyError: Its code fails, or it does not define just one strategy.
    """
    expect(str | os.PathLike, path=path)
    match = _CLASS_SUFFIX.fullmatch(os.fspath(path))
    file, name = match.groups() if match else (os.fspath(path), None)
    module = _run_file(file)
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Strategy) and value is not Strategy
    }
    if name is None:
        own = [each for each in dict.fromkeys(found.values()) if each.__module__ == module.__name__]
        leaves = [each for each in own if not any(each in other.__mro__[1:] for other in own)]
        if len(leaves) == 1:
            return leaves[0]
    elif name in found:
        return found[name]
    if not found:
        raise StrategyError(file, "it defines no strategy. Write `class Mine(Strategy):` in it.")
    example = f"{file}:{next(iter(found))}"
    raise StrategyError(file, f"choose one of {', '.join(found)}, as in {example}.")


def _run_file(file: str) -> ModuleType:
    text, path = read_text(file, MAX_STRATEGY_BYTES), to_path(file).resolve()
    # Saved state names the classes in it by their module, so the name must outlast the process.
    module = ModuleType(f"{MODULE_PREFIX}{path.stem.replace('.', '_')}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # No other process can import it, so a worker must be sent its code.
    cloudpickle.register_pickle_by_value(module)
    # Last, so that a neighbour named like a library does not replace it.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    with user_code(file):
        exec(compile(text, file, "exec", dont_inherit=True), vars(module))
    return module


def as_strategy(given: StrategyLike) -> type[Strategy] | Strategy:
    """Turn rules into the strategy that follows them, and leave a strategy as it is."""
    return RulesStrategy(given) if isinstance(given, Rules) else given


def build_strategy(strategy: StrategyLike, params: Mapping[str, Any]) -> Strategy:
    """Make an instance that shares no state with any other, and check that it can run.

    Raises:
        InputError: It is no strategy, or has no such parameter.
        StrategyError: Its `__init__` fails, or its symbols or hooks are wrong.
    """
    given: object = as_strategy(strategy)
    expect(Mapping, params=params)
    if isinstance(given, Strategy):
        built = _copy(given)
    elif isinstance(given, type) and issubclass(given, Strategy):
        built = given.__new__(given)
    else:
        raise wrong_type("strategy", given, Strategy | Rules)
    kind = type(built)
    _copy_class_attributes(built)
    set_params(built, params)
    with user_code(kind.__name__):
        if isinstance(given, type):
            kind.__init__(built)
            _check_params_kept(built, params)
        _check_names(kind)
        _check(built)
    return built


def _copy_class_attributes(strategy: Strategy) -> None:
    """A list, an array or an indicator in the class's body would carry one run into the next."""
    own = vars(strategy)
    for name, value in inspect.getmembers_static(type(strategy)):
        if name.startswith("__") or name == "_host" or name in own:
            continue
        if isinstance(value, MutableSequence | MutableMapping | MutableSet):
            own[name] = _copy(value)
        # A method has no state, and a bare `object()` is compared by identity.
        elif not hasattr(type(value), "__get__") and type(value) is not object:
            # What has no copy, such as a connection, is shared. It may refuse with any error.
            with suppress(Exception):
                if (copied := copy.deepcopy(value)) is not value:
                    own[name] = copied


def _check_params_kept(strategy: Strategy, params: Mapping[str, Any]) -> None:
    for name, wanted in params.items():
        found = getattr(strategy, name)
        if all(isinstance(each, PARAMETER_TYPES) for each in (found, wanted)) and found != wanted:
            raise InputError(
                f"its __init__ sets {name} to {found!r}, in place of the {wanted!r} that was asked "
                f"for. Remove that line: self.{name} is set before __init__ runs."
            )


def _check_names(kind: type[Strategy]) -> None:
    """Refuse what hides part of `Strategy`, or was meant for a hook and would never be called."""
    for name, own in vars(Strategy).items():
        if isinstance(own, property) and not isinstance(getattr(kind, name), property):
            hint = " Declare each parameter by itself, as in `fast = 3`." * (name == "params")
            raise InputError(f"`{name}` belongs to Strategy, so yours needs another name.{hint}")
    unused = [name for name in _HOOKS if getattr(kind, name) is getattr(Strategy, name)]
    for name in dir(kind):
        if name.startswith("on") and name not in _HOOKS and callable(getattr(kind, name)):
            for meant in get_close_matches(name.lower(), unused, 1, _MISSPELT):
                raise InputError(f"{name} is not a hook. Name it {meant}, or less like one.")


def _copy(value: T) -> T:
    try:
        return copy.deepcopy(value)
    except TypeError as error:
        raise InputError(
            f"Each run needs its own copy of the strategy, and this one has none ({error}). "
            "Give the class in place of an instance, and make what it needs in `__init__`."
        ) from None


def _check(strategy: Strategy) -> None:
    if not 1 <= len(require_symbols(strategy.symbols)) <= MAX_SYMBOLS:
        raise InputError(f'it needs 1 to {MAX_SYMBOLS} symbols, as in `symbols = ["NVDA"]`.')
    kind = type(strategy)
    if all(getattr(kind, name) is getattr(Strategy, name) for name in _HOOKS):
        raise InputError(f"it would do nothing. Give it one of {', '.join(_HOOKS)}.")
    for name, arguments in _HOOKS.items():
        hook, wanted = getattr(strategy, name), f"def {name}({', '.join(['self', *arguments])})"
        if inspect.iscoroutinefunction(hook) or inspect.isgeneratorfunction(hook):
            raise InputError(f"{name} would never run. Write `{wanted}`, with no async or yield.")
        try:
            inspect.signature(hook).bind(*arguments)
        except (TypeError, ValueError):
            raise InputError(f"{name} has the wrong arguments. Write `{wanted}`.") from None
