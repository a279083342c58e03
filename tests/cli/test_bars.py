"""Minute bars as `--rounds`."""

import pytest

from tests.support.bars import NEW_YORK, alpaca, closes_of
from vettorix.protocol import trading_days

RULES = "examples/rules.json"
DAYS = trading_days("2026-09-21", "2026-11-06")
BARS = alpaca({symbol: closes_of(symbol, DAYS, minutes=5) for symbol in ("NVDA", "TSLA")})
SEARCH = "search", "--universe", "NVDA", "--size", 50, "--shuffles", 0


@pytest.fixture
def path(tmp_path):
    BARS.to_csv(tmp_path / "bars.csv")
    return tmp_path / "bars.csv"


@pytest.mark.parametrize("command", [("practice", RULES), ("odds", RULES), SEARCH])
def test_the_terminal_the_page_and_the_json_say_derived(run, path, command):
    page = path.with_name("report.html")
    assert "DERIVED from minute bars" in run(*command, "--rounds", path, "--report", page).out
    assert "DERIVED from minute bars" in page.read_text()
    assert run(*command, "--rounds", path, "--json").json["derived"] is True
    assert run(*command, "--simulated", "--json").json["derived"] is False


@pytest.mark.campaign
def test_the_label_survives_a_sandboxs_feeds(run, path):
    ran = run("demo", RULES, "--rounds", path, "--json")
    assert (ran.json["derived"], ran.json["verified"], "DERIVED" in ran.err) == (True, True, True)


def test_a_zone_can_be_named(run, path):
    expected = run("practice", RULES, "--rounds", path, "--json").json
    BARS.tz_convert(NEW_YORK, level=1).tz_localize(None, level=1).to_csv(path)
    refused = run("practice", RULES, "--rounds", path)
    assert (refused.code, "--timezone" in refused.err) == (2, True)
    assert (
        run("practice", RULES, "--rounds", path, "--timezone", NEW_YORK, "--json").json == expected
    )
    assert run("practice", RULES, "--simulated", "--timezone", "UTC").code == 2
