"""`vettorix backtest`, and strategy files as people write them."""

import json
import sys

import pytest
from lxml import html

from tests.support.paths import ROOT, vectors

CROSS = "examples/strategies/moving_average.py"
SPAN = "--simulated", "--from", "2026-10-01", "--to", "2026-10-30"
HEAD = 'from vettorix import Strategy\nclass Mine(Strategy):\n    symbols = ["NVDA"]\n'
HOOK = f"{HEAD}    def on_round(self, symbol, price):\n        "


@pytest.fixture
def try_file(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def try_file(text, *flags, name="mine.py", encoding="utf-8"):
        (tmp_path / name.partition(":")[0]).write_text(text, encoding)
        return run("backtest", name, *SPAN, "--shuffles", 2, *flags)

    return try_file


def test_it_shows_the_figures_the_curve_and_luck(run):
    out = run("backtest", CROSS, *SPAN, "--stake", "10,000.00", "--param", "slow=6").out
    words = " ".join(out.split())
    for each in (
        "MovingAverage (fast=3, slow=6) NVDA, on 22 sessions from 2026-10-01 to 2026-10-30",
        *("Return", "Buy and hold", "Drawdown", "Sharpe", "Trades", "Pool fees", "Price impact"),
        *("┤", "of 100 markets", "SIMULATED", "at a stake of 10000.00 USDG"),
    ):
        assert each in words
    assert max(map(len, out.splitlines())) <= 80


@pytest.mark.parametrize("line", [1, 2, 3, 4, 5, 6])
def test_with_exam_a_list_of_orders_gives_the_vectors_result(run, recorded_folder, line):
    case = [each for each in vectors("forward") if each["terms"]["delaySeconds"] == 60][line]
    terms, expected = case["terms"], case["expect"]
    found = run(
        *("backtest", "-", "--rounds", recorded_folder, "--exam", "--json"),
        *("--from", case["start"], "--to", expected["lastDay"], "--stake", "10000"),
        *("--target-bps", terms["targetBps"], "--floor-bps", terms["floorBps"], "--shuffles", 0),
        stdin=json.dumps(case["orders"]).encode(),
    ).json
    assert {key: found[key] for key in expected} == expected


def test_an_exam_has_the_target_floor_and_length_of_the_terms_unless_a_flag_differs(run, tmp_path):
    (terms := tmp_path / "terms.json").write_text(
        '{"targetBps": 100, "floorBps": 50, "sessions": 3}'
    )
    exam = "backtest", CROSS, *SPAN, "--exam", "--terms", terms, "--shuffles", 0, "--json"
    asked = {"sessions": 3, "targetBps": 100, "floorBps": 50, "delaySeconds": 60}
    assert run(*exam).json["terms"] == asked
    assert run(*exam, "--floor-bps", 70).json["terms"] == asked | {"floorBps": 70}


def test_an_exam_says_its_terms_and_counts_a_position_that_it_ends_with(run):
    exam = "backtest", CROSS, *SPAN, "--exam", "--floor-bps", 1, "--stake", 500, "--shuffles", 0
    shown = " ".join(run(*exam).out.split())
    assert "Trades 0, and 1 still open" in shown
    assert "The target is +8.00% and the floor -0.01%, on a stake of 500.00 USDG." in shown


def test_rules_run_too_and_only_an_exam_has_a_verdict(run):
    found = run("backtest", "examples/rules.json", *SPAN, "--shuffles", 0, "--json").json
    assert (found["symbols"], found["trades"] > 5, "passed" in found) == (
        ["NVDA", "TSLA"],
        True,
        False,
    )


def test_a_grid_walks_forward_in_other_processes_and_writes_a_page(run, tmp_path):
    flags = "--grid", "fast=2, 3", "--grid", "slow=5,9", "--train", 10, "--shuffles", 5, "--json"
    page = tmp_path / "page.html"
    found = run("backtest", CROSS, *SPAN, *flags, "--jobs", 2, "--report", page).json
    assert found == run("backtest", CROSS, *SPAN, *flags).json
    assert (found["start"], len(found["windows"])) == ("2026-10-15", 3)
    document = html.parse(page)
    assert len(document.xpath("//svg")) == 2
    assert len(document.xpath("//table")[1].xpath("tr")) == found["trades"] + 1


def test_what_a_strategy_prints_is_shown_once_and_stays_out_of_the_json(try_file):
    done = try_file(f"{HEAD}    print('loaded')\n    def on_open(self): print('hi')", "--json")
    assert (done.json["trades"], done.err.split()) == (0, ["loaded", *["hi"] * 22])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_an_editor_saved_it_can_import_its_neighbour(try_file, tmp_path, encoding):
    (tmp_path / "my_sizes.py").write_text("HALF = 0.5")
    text = f"# café\nfrom my_sizes import HALF\n{HOOK}self.order(symbol, HALF)".replace(
        "\n", "\r\n"
    )
    assert try_file(text, "--json", encoding=encoding).json["orders"][0]["weightBps"] == 5_000


def test_a_base_class_is_passed_over_and_one_of_several_is_chosen_by_name(try_file):
    one = f"{HOOK}pass\nclass Child(Mine): pass\n"
    assert try_file(one, "--json").json["strategy"] == "Child"
    two = f"{one}class Other(Mine): pass\n"
    assert "choose one of Mine, Child, Other, as in mine.py:Mine." in try_file(two).err
    assert try_file(two, "--json", name="mine.py:Other").json["strategy"] == "Other"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f"{HOOK}self.helper()\n    def helper(self):\n        1 / 0",
            "mine.py, line 7: ZeroDivisionError: division by zero\n    1 / 0\nIt was 2026-10-01",
        ),
        (f"import json\n{HOOK}json.loads('x')", "mine.py, line 6: JSONDecodeError"),
        (f"{HOOK}raise SystemExit(0)", "mine.py, line 5: SystemExit: 0"),
        (f"{HOOK}self.order(symbol, 40)", "line 5: The weight is 40, and must be from 0 to 1"),
        (f"{HOOK}self.order(symbol, -0.1)", "line 5: The weight is -0.1"),
        (f"{HOOK}self.order(symbol, float('nan'))", "line 5: The weight is nan"),
        (f"{HOOK}self.order(symbol, '0.4')", "line 5: `weight` must be a number"),
        (f"{HOOK}self.order(symbol, 1, below=0)", "line 5: `below` is 0, and must be a price"),
        (f"{HOOK}self.order('TSLA', 1)", "line 5: 'TSLA' is not among the strategy's symbols"),
        (f"{HOOK}self.history('TSLA', 1)", "line 5: 'TSLA' is not among the strategy's symbols"),
        (f"{HOOK}self.history(symbol, 0)", "line 5: `history` gives 1 to 10,000 prices, not 0"),
        (f"{HOOK}if price", "mine.py, line 5: SyntaxError: expected ':'"),
        (f"import nowhere\n{HOOK}pass", "mine.py, line 1: ModuleNotFoundError"),
        (
            f"{HOOK}pass\n    def __init__(self): self.cash",
            "line 6: Prices, the account and orders",
        ),
        (
            f"{HOOK}pass\n    def __init__(self, n): pass",
            "Mine: TypeError: Mine.__init__() missing",
        ),
        (f"{HEAD}    def on_bar(self): pass", "Mine: it would do nothing. Give it one of on_open"),
        (f"{HEAD}    def on_round(self, p): pass", "Write `def on_round(self, symbol, price)`"),
        (f"{HEAD}    async def on_open(self): pass", "on_open would never run"),
        (f"{HOOK}pass\n    symbols = []", "Mine: it needs 1 to 5 symbols"),
        (f"{HOOK}pass\n    symbols = ['BRK.B']", '"BRK.B" is not a symbol'),
        ("", "mine.py: it defines no strategy"),
    ],
)
def test_an_error_in_the_file_shows_where_it_is(try_file, text, message):
    done = try_file(text)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


ORDER = {"at": 1_792_503_000, "symbol": "NVDA", "weightBps": 100, "low": "0", "high": "0"}


@pytest.mark.parametrize(
    ("orders", "message"),
    [
        ([], "The list has no orders"),
        ([ORDER, 7], "order 2: it must be an object"),
        ([ORDER | {"low": 181.25}], "low is 181.25, not a whole number. A price is text"),
        ([ORDER | {"weightBps": 10_001}], "weightBps is 10001; the most allowed is 10000"),
        ([ORDER | {"at": ORDER["at"] * 1_000}], "Is it in milliseconds?"),
        ([ORDER | {"weight": 1}], '"weight" is not a key'),
        ([{"at": 1}], "symbol is missing"),
        ([ORDER | {"symbol": each} for each in "ABCDEF"], "name 6 symbols, and the limit is 5"),
    ],
)
def test_a_bad_list_of_orders_names_the_fault(try_file, orders, message):
    done = try_file(json.dumps(orders), name="orders.json")
    assert (done.code, message in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--param", "fast"), '"fast" has no value. Write it as in --param fast=5'),
        (("--param", "fats=2"), "no parameter 'fats'. Is it fast?"),
        (("--param", "fast=two"), 'fast is a number, such as 3, and cannot be "two"'),
        (("--param", "fast=nan"), "fast is a number"),
        (("--param", "fast=1", "--param", "fast=2"), "fast is given twice"),
        (("--grid", "fast=2,"), 'cannot be ""'),
        (("--train", "5"), "--train has a use only with --grid"),
        (("--floor-bps", "5"), "--floor-bps has a use only with --exam"),
        (("--exam", "--slippage-bps", "5"), "charges no slippage or gas"),
    ],
)
def test_a_bad_flag_names_the_fault(run, flags, message):
    done = run("backtest", ROOT / CROSS, *SPAN, *flags)
    assert (done.code, message in done.err) == (2, True), done.err
