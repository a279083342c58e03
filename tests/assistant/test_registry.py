import threading
from datetime import date
from typing import Literal

import jsonschema
import pytest

from vettorix.assistant import Caller, Effect, tool
from vettorix.assistant.registry import Registry
from vettorix.errors import (
    FileError,
    IncompleteRoundsError,
    InputError,
    ProviderError,
    StorageError,
    UnknownSymbolError,
    UnreachableError,
    VettorixError,
)
from vettorix.infra.home import data_folder

CALLER = Caller("local:me")


@tool()
def order(caller: Caller, side: Literal["buy", "sell"], size: int = 1) -> list:
    """Place an order."""
    return [caller.owner, side, size]


def test_a_schema_comes_from_type_hints_and_no_class_means_consequential():
    assert (order.effect, order.description) == (Effect.CONSEQUENTIAL, "Place an order.")
    assert (list(order.schema["properties"]), order.schema["required"]) == (
        ["side", "size"],
        ["side"],
    )
    assert order.strict_schema["required"] == ["side", "size"]
    jsonschema.validate(given := {"side": "buy", "size": None}, order.strict_schema)
    assert order.run(CALLER, given) == ["local:me", "buy", 1]


@pytest.mark.parametrize(
    "wrong", [{"caller": "local:you"}, {"owner": "x"}, {"size": True}, {"size": "2"}, {"side": "x"}]
)
def test_wrong_arguments_are_named_and_none_can_set_the_caller(wrong):
    with pytest.raises(InputError, match=f"order are wrong. {next(iter(wrong))}"):
        order.run(CALLER, {"side": "buy"} | wrong)


def test_a_name_cannot_be_taken_twice(shop):
    with pytest.raises(InputError, match="Two tools are named get_price"):
        Registry([*shop.tools(), *shop.tools()])


@pytest.mark.parametrize(
    ("effect", "error", "tries"),
    [
        (Effect.READ, ProviderError("down"), 2),
        (Effect.READ, KeyError("a secret"), 2),
        (Effect.READ, InputError("down"), 1),
        (Effect.REVERSIBLE, ProviderError("down"), 1),
    ],
)
def test_only_a_read_is_tried_again(effect, error, tries):
    tried = []

    @tool(effect)
    def flaky() -> None:
        tried.append(1)
        raise error

    with pytest.raises(VettorixError, match=r"^down$|^flaky failed unexpectedly \(KeyError\).$"):
        Registry([flaky]).call(flaky, CALLER, {})
    assert len(tried) == tries


def test_a_call_that_hangs_is_given_up():
    release = threading.Event()

    @tool(Effect.READ)
    def hang() -> None:
        release.wait()

    with pytest.raises(VettorixError, match="hang gave no answer"):
        Registry([hang], seconds=0.01).call(hang, CALLER, {})
    release.set()


def test_secrets_are_hidden_in_results(shop, monkeypatch):
    monkeypatch.setenv("VETTORIX_MODEL_KEY", "sk-0123456789abcdef")
    tools = Registry(shop.tools(), secrets=['Bearer their"long-token'])
    said = tools.call(tools.get("echo"), CALLER, {"text": 'sk-0123456789abcdef their"long-token'})
    assert '"[hidden] [hidden]"' in said


@pytest.mark.parametrize(
    "make",
    [
        UnreachableError,
        StorageError,
        lambda place: FileError(place, "it is damaged."),
        lambda place: InputError(f"There is no index at {place}."),
        lambda place: UnknownSymbolError("X", place, ["NVDA"]),
        lambda place: IncompleteRoundsError("X", date(2026, 1, 2), "it ends early", place),
    ],
)
def test_only_this_machines_users_and_its_log_learn_of_its_node_and_files(make, caplog):
    place = str(data_folder() / "x")

    @tool(Effect.READ)
    def fail() -> None:
        raise make(place)

    told = []
    for caller in (CALLER, Caller("api:ann")):
        with pytest.raises(VettorixError) as raised:
            Registry([fail]).call(fail, caller, {})
        told.append(place in str(raised.value))
    assert (told, place in caplog.text) == ([True, False], True)
