"""What the manual shows really runs."""

import json
import re
import runpy

import pytest

from scripts import generate_reference
from tests.support.paths import ROOT

PAGES = [ROOT / f"{name}.md" for name in ("README", "CHANGELOG", "CONTRIBUTING")]
PAGES += sorted((ROOT / "docs").glob("*.md"))


# A block of Python, and the block of text after it that shows what it prints.
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    """A page's headings, as GitHub names them in links."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.campaign
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_a_pages_python_runs_and_prints_what_the_page_says(page, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {"__name__": "__main__"}
    for code, printed in blocks(page):
        exec(code, names)
        assert capsys.readouterr().out == printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", prose(page))
    targets = {(page.parent / path if path else page, anchor) for path, anchor in links}
    assert {path for path, _ in targets if not path.exists()} == set()
    assert {(path.name, at) for path, at in targets if at and at not in anchors(path)} == set()


@pytest.mark.parametrize("page", generate_reference.PAGES, ids=lambda page: page.name)
def test_a_reference_is_what_the_code_gives(page):
    assert page.read_text("utf-8") == generate_reference.render(page), "Run `make reference`."


@pytest.mark.parametrize(
    ("name", "last_line"),
    [
        ("live_loop", "flat, with"),
        ("integrator", "verified: True"),
        ("bot", "The account made"),
        ("firm", "took out 0.10 USDG"),
    ],
)
@pytest.mark.campaign
def test_an_example_runs(name, last_line, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    runpy.run_path(f"examples/{name}.py", run_name="__main__")
    assert last_line in capsys.readouterr().out.splitlines()[-1]


def test_each_test_that_the_security_page_names_exists():
    named = set(
        re.findall(r"`((?:test|invariant)\w+)`", (ROOT / "docs" / "security.md").read_text())
    )
    sources = "".join(path.read_text() for path in (ROOT / "solidity" / "test").rglob("*.sol"))
    assert named
    assert named - set(re.findall(r"function (\w+)", sources)) == set()


def test_the_gas_figures_are_the_snapshots():
    files = (ROOT / "solidity" / "snapshots").iterdir()
    measured = {f"{int(gas):,}" for path in files for gas in json.loads(path.read_text()).values()}
    table = (ROOT / "docs" / "benchmarks.md").read_text().partition("## Gas")[2]
    stated = set(re.findall(r"^\|[^|]+\| ([\d,]+) \|", table, re.MULTILINE))
    stated |= set(re.findall(r"([\d,]+)\s+gas", (ROOT / "README.md").read_text()))
    assert len(stated) > 5
    assert stated - measured == set()
