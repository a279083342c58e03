"""The quick start's commands, as typed, in an empty folder."""

import re
import shlex

import pytest

from tests.support.anvil import anvil
from tests.support.paths import ROOT

PAGE = (ROOT / "docs" / "quickstart.md").read_text()
WRITTEN = re.compile(r"^cat > (\S+) <<'END'\n(.*?)^END$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def follow(run, tmp_path, monkeypatch):
    """Run the commands under a heading, and return the last one's output and the page's."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").mkdir()
    for name, text in WRITTEN.findall(PAGE):
        (tmp_path / name).write_text(text)

    def follow(heading):
        section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
        blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", section, re.MULTILINE | re.DOTALL))
        with anvil() as url:
            for line in filter(None, WRITTEN.sub("", blocks["sh"]).splitlines()):
                typed = line.replace("http://127.0.0.1:8545", url)
                name, *words = shlex.split(typed, comments=True)
                if name == "export":
                    monkeypatch.setenv(*words[0].split("="))
                else:
                    ran = run(*words)
                    assert ran.code == 0, (line, ran.err)
        return ran.out, blocks.get("text")

    return follow


def test_the_strategy_is_backtested(follow):
    assert "Price impact" in follow("Write a strategy, and backtest it")[0]


def test_the_strategy_gets_to_a_payout_at_a_real_stake(follow):
    printed, shown = follow("From the exam to a payout, on anvil")
    assert printed == shown


@pytest.mark.campaign
def test_the_rules_get_to_a_settlement(follow):
    assert follow("The replay exam on anvil")[0].startswith("Exam 1: settled")
