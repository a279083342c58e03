"""What the manual of release 0.1.0 showed still works.

tests/fixtures/released/0.1.0 holds its programs as they were published, beside what they printed.
They are `.txt` so that no formatter or refactoring tool brings them up to date. Never edit them.
"""

import inspect
import pkgutil
import re
import shutil
import subprocess
import sys
from operator import attrgetter
from types import SimpleNamespace

import click
import pytest
from starlette.routing import Match

from tests.support.paths import ROOT
from vettorix import Engine, Rules
from vettorix.cli.app import app
from vettorix.web import Site, create_app

RELEASE = ROOT / "tests" / "fixtures" / "released" / "0.1.0"
PAGES = sorted((RELEASE / "manual").glob("*.txt"))
EXAMPLES = sorted((RELEASE / "examples").glob("*.py.txt"))
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)

# Where today's output may differ, and why. Whatever these patterns match is left out of the
# comparison, but for their groups; all the rest must be the same to the letter.
DAY = r"\d{4}-\d\d-\d\d"
MAY_DIFFER = {
    # Shuffled markets are other random ones, since their symbols are now tossed together.
    "lab": [
        r"In \d+ (of 10 markets .* as well as the best here, [\d.]+%)\. Their median is [\d.]+%"
    ],
    # The wording of an error or a progress line is no promise. Its facts are.
    "engine": [
        r"The rules are not valid.*",
        r"  - .*(sizePct).*\b(5)\b.*\b(10)\b.*\b(100)\b.*",
        r"  - .*(short).*(universe).*(entry).*(exit).*(sizePct).*",
    ],
    "integrator": [
        r".*no exam (2)\b.*\b(1)\b.*",
        r"(It is block 780000)\d\d(, and block 780000)\d\d",
        # A block's hash seeds the draw, and follows from the contracts' code, which has changed.
        rf"(Exam 1 is PASSED on) {DAY} {DAY} {DAY}",
    ],
    # A deployment takes two more blocks, for its forward exams.
    "bot": [r"(Exam 1).*(78,000,01)\d.*", rf".*{DAY}, {DAY}, {DAY}.*"],
    "firm": [
        rf"(draw exam=1 days=)\['{DAY}', '{DAY}', '{DAY}'\]",
        r"(passed=True scoreBps=)-?\d+",
        # Settlement sells what stock is left, and the keeper logs which.
        r" sold=\[\]",
    ],
}


def comparable(name, printed):
    for pattern in MAY_DIFFER.get(name, ()):
        printed = re.sub(pattern, lambda match: " ".join(match.groups()), printed)
    return printed


def lines(name):
    return (RELEASE / name).read_text().splitlines()


@pytest.fixture
def _in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(RELEASE / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.campaign
@pytest.mark.usefixtures("_in_a_clone")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_python_prints_what_it_did(page, capsys):
    names, blocks = {"__name__": "__main__"}, BLOCK.findall(page.read_text("utf-8"))
    assert blocks
    for code, printed in blocks:
        exec(code, names)
        assert comparable(page.stem, capsys.readouterr().out) == comparable(page.stem, printed)


@pytest.mark.usefixtures("_in_a_clone")
@pytest.mark.parametrize("name", [each.name.removesuffix(".py.txt") for each in EXAMPLES])
@pytest.mark.campaign
def test_an_example_prints_what_it_did(name):
    command = [sys.executable, f"examples/{name}.py.txt"]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    printed = (RELEASE / "examples" / f"{name}.out").read_text()
    assert comparable(name, ran.stdout) == comparable(name, printed)


def test_the_names_in_its_tables_exist(world):
    """A line of names.txt is `owner: member member(keyword,keyword)`."""
    result = Engine(Rules.load(RELEASE / "examples" / "rules.json")).replay(
        world.rounds, "2026-10-20"
    )
    values, missing = SimpleNamespace(world=world, result=result), []
    for path, members in (line.split(": ") for line in lines("names.txt")):
        is_imported = path.startswith("vettorix")
        owner = pkgutil.resolve_name(path) if is_imported else attrgetter(path)(values)
        for name, *keywords in (re.findall(r"\w+", each) for each in members.split()):
            if not hasattr(owner, name):
                missing.append(f"{path}.{name}")
            elif keywords:
                taken = inspect.signature(getattr(owner, name)).parameters
                missing += [f"{path}.{name}({each}=)" for each in keywords if each not in taken]
    assert missing == []


def test_its_commands_take_its_flags():
    missing = []
    for path, flags in (line.split(":") for line in lines("commands.txt")):
        command = app
        for word in path.split()[1:]:
            command = command.get_command(click.Context(command), word)
            assert command, f"`{path}` is gone"
        taken = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        missing += [f"{path} {flag}" for flag in flags.split() if flag not in taken]
    assert missing == []


def test_the_site_has_its_routes(world):
    with Site.on_desk(world.desk, world.network) as site:
        routes = create_app(site).routes

    def is_routed(method, path):
        request = {"type": "http", "method": method, "path": path, "headers": []}
        return any(route.matches(request)[0] is Match.FULL for route in routes)

    shown = [
        (method, path) for method, *paths in map(str.split, lines("routes.txt")) for path in paths
    ]
    assert [each for each in shown if not is_routed(*each)] == []
    assert not is_routed("GET", "/api/nothing")
