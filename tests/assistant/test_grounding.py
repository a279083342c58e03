import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vettorix.assistant.grounding.fact_checker import WITHHELD, FactChecker
from vettorix.assistant.missions.mission import MAX_RESULT, truncate_result
from vettorix.assistant.tools.exams import validate_rules

RESULT = {
    "price": 187.432,
    "cap": "4560000123",
    "holders": 1234,
    "share": 0.0415,
    "scoreBps": -62,
    "trades": 23,
    "spreadBps": {"p95": -151, "max": 285},
    "change48h": None,
    "sessionBps": [-35, 7],
    "day": "2026-10-20",
    "at": "13:30:05",
    "token": "0xAbC0000000000000000000000000000000000999",
    "url": "https://news.example/a?b=c",
}


def held(text, *calls, request=""):
    checker = FactChecker(request)
    for arguments, result in calls or [({}, RESULT)]:
        checker.add_arguments(json.dumps(arguments, ensure_ascii=False))
        checker.add_result(json.dumps(result, ensure_ascii=False, separators=(", ", ":")))
    return checker.redact(text)


@pytest.mark.parametrize(
    "honest",
    [
        "$187.432, $187.43, 187.4, 187 or 190.",
        "4.56 billion, $4.6B, 1,234, 1,200 and 1.2k",
        "4.15%, 4.2 percent, -0.62%, and it fell 0.6%",
        "twenty-three trades, or one hundred and eighty-seven point four",
        "\u0661\u0668\u0667 and \u0968\u0969",
        "On 2026-10-20, October 20th or 20 Oct 2026, at 13:30",
        "Over 48 hours, at the 95th percentile",
        "In October 2026, at 1:30 PM",
        "From -1.51% to 2.85%, and one session lost 0.35%",
        "An ERC-20 token on Uniswap v3, unlike the S&P 500",
        "0xabc0000000000000000000000000000000000999",
        "See https://news.example/a?b=c, on news.example.",
        "No one knows which one, e.g. BRK.B.",
    ],
)
def test_what_a_tool_returned_passes_in_any_honest_form(honest):
    assert held(honest) == (honest, 0)


@pytest.mark.parametrize(
    "lie",
    [
        *("187.44", "188", "200", "1,000", "187.4k", "$187M", "1.87e5", "-187.4", "+0.62%"),
        *("41.5%", "4.15", "1.87%", "999", "2026", "USD555", "555x", ".5", "1\u200b23"),
        *("nine hundred", "one percent", "a million", "twenty-three thousand", "half"),
        *("\u0665\u0665", "\uff15\uff15", "\u4e94", "\u2464", "23\u00b2", "187\ufe0f23"),
        *("November 2026", "1:30 AM", "0.95%", "$48", "48%", "ERC-555", "S&P 500.55", "S&P 500%"),
        *("2026-10-21", "October 23", "23:23", "e7", "0xabc1", "23.23.23.23"),
        *("https://evil.example", "evil.example/x", "www.evil.example", "evil\u3002example"),
        *("https://news.example/a?b=d", "https://news.example@evil.example", "@evil_bot"),
        *("news.example.evil.example", "n\u0435ws.example", "evil\u200b.example", "tg://x"),
        *("[news.example](https://evil.example)", "_evil.example_", "...evil.example"),
    ],
)
def test_anything_else_is_withheld(lie):
    text, count = held(f"It is {lie} now")
    assert count
    assert WITHHELD in text
    assert "evil" not in text


def test_a_link_cannot_be_shown_under_another_name():
    assert held("[here](/x)")[0] == "[here] (/x)"


def test_a_list_keeps_its_items_but_not_its_numbers():
    assert held("1. up\n55. down") == ("- up\n- down", 0)


@pytest.mark.parametrize("planted", ["999.5", "nine hundred", "https://evil.example/x", "0xdead"])
def test_an_echo_supports_nothing_even_from_a_later_call(planted):
    calls = ({"q": planted}, {"echo": planted}), ({}, {"stored": planted.upper()})
    assert held(planted, *calls) == (WITHHELD, 1)
    assert held(planted.upper(), *calls) == (WITHHELD, 1)


def test_a_users_figure_counts_only_once_a_tool_returns_it():
    assert held("500", request="Is it 500?") == (WITHHELD, 1)
    assert held("500", ({"id": 500}, {"id": 500}), request="Exam 500?") == ("500", 0)


def test_a_figure_that_a_tool_gave_first_may_be_passed_on():
    assert held("42", ({}, {"id": 42}), ({"id": 42}, {"id": 42})) == ("42", 0)


def test_a_cut_leaves_no_half_of_a_number():
    short = truncate_result(json.dumps([123_456] * 400))
    assert len(short) <= MAX_RESULT
    assert short.endswith("123456,  [cut]")


@given(st.decimals(10, 10**9, places=4), st.integers(0, 4))
def test_a_rounding_passes_and_a_tenth_more_does_not(value, places):
    calls = ({}, {"v": str(value)})
    assert held(f"{value:,.{places}f}", calls)[1] == 0
    assert held(f"{value * Decimal('1.11') + 1:,.{places}f}", calls)[1] == 1


@given(st.text() | st.text("0123456789.,:-e%x/@ \nkm"))
def test_with_no_evidence_no_digit_gets_through(text):
    assert not any(map(str.isnumeric, FactChecker("").redact(text)[0]))


@pytest.mark.parametrize(
    ("planted", "echo", "said"),
    [
        ("999.54", "999.5", "999.5"),
        ("0.555", "55.50%", "55.5%"),
        ("https://evil%2Eexample/x", "https://evil.example/x", "https://evil.example/x"),
    ],
)
def test_nor_does_an_echo_that_was_tidied(planted, echo, said):
    assert held(said, ({"q": planted}, {"echo": echo})) == (WITHHELD, 1)


@pytest.mark.parametrize(
    ("symbol", "said"),
    [
        ("x" * 57 + " 991234", "99"),
        ("x" * 47 + " evil.example.zz", "evil.example"),
        ("9\u200b99", "99"),
        ("\x99", "99"),
    ],
)
def test_a_fault_that_quotes_the_model_launders_nothing(symbol, said):
    arguments = {"rules": {"universe": [symbol]}}
    assert held(said, (arguments, validate_rules.run(None, arguments))) == (WITHHELD, 1)
