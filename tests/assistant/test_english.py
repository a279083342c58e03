import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import jsonschema
import pytest

from tests.support.model_server import DROP, HANG, RULES, completion, error, model_server, reading
from tests.support.paths import ROOT
from vettorix import Rules
from vettorix.assistant import Model, parse_english
from vettorix.assistant.budget import ASSUMED_COST, Budget
from vettorix.errors import InputError, LimitError, ModelError
from vettorix.infra import FakeClock

KEY = "sk-or-v1-0123456789abcdef"
NOON = 1_793_102_400
COST = 400_000


@pytest.fixture
def server():
    with model_server() as running:
        yield running


@pytest.fixture
def model(server):
    return Model("a/b", url=server.url, key=KEY, routed=True, clock=FakeClock())


def objects_in(schema):
    if schema["type"] == "object":
        yield schema
        for each in schema["properties"].values():
            yield from objects_in(each)


def test_one_call_with_a_strict_schema_gives_rules_and_what_was_dropped(server, model):
    server.replies.append(reply := reading(dropped=["shorting", "RSI"], assumed=["the size"]))
    found = parse_english("Short NVDA on a high RSI", model, symbols=["nvda", "TSLA"])
    assert (found.rules, found.dropped) == (Rules.parse(RULES), ("shorting", "RSI"))
    assert model.budget.spent() == COST

    ((path, authorization, sent),) = server.requests
    assert (path, authorization) == ("/api/v1/chat/completions", f"Bearer {KEY}")
    assert set(sent) == {"model", "messages", "response_format", "provider", "max_tokens"}
    assert sent["provider"] == {"require_parameters": True}
    assert sent["messages"][1] == {"role": "user", "content": "Short NVDA on a high RSI"}
    assert sent["response_format"]["json_schema"]["strict"] is True
    schema = sent["response_format"]["json_schema"]["schema"]
    jsonschema.validate(json.loads(reply[1]["choices"][0]["message"]["content"]), schema)
    closed = [
        (each["required"], each["additionalProperties"]) == (list(each["properties"]), False)
        for each in objects_in(schema)
    ]
    assert closed == [True] * 4
    assert list(schema["properties"])[-1] == "isTradingIdea"


FAULTS = {
    "no provider": (error(404, "No endpoints found"), "No provider has.*No endpoints found", 0),
    "no credit": (error(402, "Insufficient credits"), "out of credit", 0),
    "an error in a 200": (
        error(400, "Bad schema", status=200, usage={"cost": 0.0004}),
        r"failed \(400\).*Bad schema",
        COST,
    ),
    "only an error": ((200, {"error": {"message": "Oops"}}), "failed.*Oops", ASSUMED_COST),
    "null content": (completion(None, finish="length"), "ran out of tokens", COST),
    "out of range": (reading(rules=RULES | {"sizePct": 250}), "sizePct is 250; allowed", COST),
    "an unlisted symbol": (reading(rules=RULES | {"universe": ["GME"]}), "GME", COST),
    "no idea": (reading(isTradingIdea=False), "no trading idea", COST),
    "no rules": (reading(rules=None), "holds no rules", COST),
    "no list": (reading(dropped="all"), "what it dropped", COST),
    "a refusal": (completion(None, refusal="No\x1b[2J"), r"declined.*No\\x1b", COST),
    "empty": (completion(" ", cost=None), "empty", ASSUMED_COST),
    "prose": (completion("Sure!", cost=-1), "not answer with the JSON", ASSUMED_COST),
    "deep": (completion("[" * 50_000), "not answer with the JSON", COST),
    "a web page": ((200, "<html>"), "not answer with a chat completion", ASSUMED_COST),
    "huge": ((200, " " * (2 << 20)), "limit of 1 MiB", ASSUMED_COST),
    "dropped": (DROP, "cut off", ASSUMED_COST),
    "a long wait": ((*error(429, "Slow"), ("Retry-After", "60")), "limiting requests", 0),
    "a bad key": (error(401, f"Wrong key {KEY[:15]}"), r"key was refused \(401\)\.$", 0),
    "the key echoed": (error(400, f"Bad: Bearer {KEY}"), r"Bearer \[hidden]", 0),
}


@pytest.mark.parametrize(("reply", "message", "cost"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_and_its_cost_counted(server, model, reply, message, cost):
    server.replies.append(reply)
    with pytest.raises(ModelError, match=message):
        parse_english("Buy dips", model)
    assert (model.budget.spent(), len(server.requests)) == (cost, 1)


def test_a_passing_fault_is_tried_again_but_not_for_ever(server):
    model = Model(url=server.url, clock=(clock := FakeClock()))
    server.replies += [(*error(429, "Slow"), ("Retry-After", "2")), error(502, "x", status=200)]
    assert parse_english("Buy dips", model).rules == Rules.parse(RULES)
    assert clock.now == 3
    server.replies += [error(503, "Down")] * 5
    with pytest.raises(ModelError, match="down or overloaded"):
        parse_english("Buy dips", model)
    assert len(server.requests) == 6


def test_a_server_that_hangs_or_is_gone_is_named_without_its_url():
    with model_server() as server:
        model = Model(url=f"{server.url}/secret?key=secret", timeout=0.2)
        server.replies.append(HANG)
        with pytest.raises(ModelError, match=r"no answer in 0\.2 seconds"):
            parse_english("Buy dips", model)
    with pytest.raises(ModelError, match=r"at 127\.0\.0\.1 cannot be reached"):
        parse_english("Buy dips", model)
    assert "secret" not in repr(model)
    assert model.budget.spent() == ASSUMED_COST


def test_a_local_model_gets_neither_openrouters_key_nor_its_options(server, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    monkeypatch.setenv("VETTORIX_MODEL_URL", f"{server.url}/chat/completions/")
    monkeypatch.delenv("VETTORIX_MODEL_KEY", raising=False)
    parse_english("Buy dips")
    ((path, authorization, sent),) = server.requests
    assert (path, authorization, "provider" in sent) == ("/api/v1/chat/completions", None, False)


@pytest.mark.parametrize("sentence", ["", " \n", "x" * 1_001, None])
def test_a_bad_sentence_costs_no_call(server, model, sentence):
    with pytest.raises(InputError, match="The sentence is"):
        parse_english(sentence, model)
    assert server.requests == []


def test_a_spent_budget_stops_calls_across_a_restart_until_midnight(server):
    def ask(now):
        return parse_english("Buy", Model(url=server.url, budget=Budget("0.05", now=lambda: now)))

    server.replies.append(completion(None, finish="length", cost=0.05))
    with pytest.raises(ModelError):
        ask(NOON)
    with pytest.raises(LimitError, match=r"\$0\.05 a day is spent") as refusal:
        ask(NOON)
    assert (refusal.value.retry_after, len(server.requests)) == (12 * 3_600, 1)
    assert ask(NOON + 12 * 3_600).rules == Rules.parse(RULES)


def test_calls_under_way_count_against_the_budget():
    with ThreadPoolExecutor(12) as pool:
        tries = [pool.submit(Budget("0.03", now=lambda: NOON).reserve) for _ in range(12)]
    assert sum(each.exception() is None for each in tries) == 3


def test_a_budget_of_format_1_still_counts_each_client(tmp_path):
    with closing(sqlite3.connect(tmp_path / "m")) as db:
        db.executescript((ROOT / "tests" / "fixtures" / "model-v1.sql").read_text())
    budget = Budget(calls_per_client=1, path=tmp_path / "m", now=lambda: NOON)
    with pytest.raises(LimitError, match="sentences a day"):
        budget.reserve("192.0.2.1")
    budget.reserve("192.0.2.2")
    assert budget.spent() == COST + ASSUMED_COST


def test_a_stop_that_a_model_writes_as_negative_is_a_loss(server, model):
    server.replies.append(reading(rules=RULES | {"exit": {"takeProfitPct": 2, "stopPct": -1}}))
    assert parse_english("Stop at a 1% loss", model).rules == Rules.parse(RULES)


def limits_sent(server):
    common = {"model", "messages", "response_format", "provider"}
    return [{key: sent[key] for key in sent.keys() - common} for _, _, sent in server.requests]


def test_the_default_model_is_told_not_to_reason(server):
    parse_english("Buy dips", Model(url=server.url, routed=True))
    assert server.requests[0][2]["model"] == "openai/gpt-6-luna"
    assert limits_sent(server) == [{"max_tokens": 1_000, "reasoning": {"effort": "none"}}]


@pytest.mark.parametrize(
    ("name", "routed", "limits"),
    [
        ("gpt-6-luna", False, {"max_completion_tokens": 1_000, "reasoning_effort": "none"}),
        ("openai/gpt-6-luna", False, {"max_tokens": 1_000, "reasoning_effort": "none"}),
        ("gpt-6-astra", False, {"max_completion_tokens": 1_000}),
        ("openai/gpt-6-astra", True, {"max_tokens": 1_000}),
        ("gpt-oss:20b", False, {"max_tokens": 1_000}),
        ("llama3.2", False, {"max_tokens": 1_000}),
    ],
)
def test_a_named_model_gets_only_the_parameters_that_it_takes(server, name, routed, limits):
    parse_english("Buy dips", Model(name, url=server.url, routed=routed))
    assert limits_sent(server) == [limits]


def test_a_model_that_spends_its_tokens_on_reasoning_gets_more_once(server, model):
    hosted = completion(None, finish="length")
    hosted[1]["usage"]["completion_tokens_details"] = {"reasoning_tokens": 1_000}
    local = completion("", finish="length", reasoning_content="Let me think")
    server.replies += [hosted, reading(), local, local]
    assert parse_english("Buy dips", model).rules == Rules.parse(RULES)
    with pytest.raises(ModelError, match="ran out of tokens"):
        parse_english("Buy dips", model)
    assert [each["max_tokens"] for each in limits_sent(server)] == [1_000, 8_000] * 2
    assert model.budget.spent() == 4 * COST
