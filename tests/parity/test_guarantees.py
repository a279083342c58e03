"""Each guarantee of the security page has tests, and each test a bug that it must catch."""

import re

from scripts import mutants
from tests.support.paths import ROOT


def test_every_guarantee_has_tests_and_each_of_them_a_mutant():
    page = (ROOT / "docs" / "security.md").read_text("utf-8")
    section = page.partition("## Guaranteed by the contracts")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| .+ \| (?!Test \|)(.*)\|$", section, re.MULTILINE)
    named = [re.findall(r"`(\w+)`", row) for row in rows]

    assert all(named)
    assert {test for row in named for test in row} <= {
        test for mutant in mutants.load() for test in mutant.tests
    }
