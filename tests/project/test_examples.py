"""The examples say all that the guides claim. `test_docs` runs them, and mypy checks them."""

import ast
import re

import pytest

from tests.support.paths import ROOT
from vettorix import Desk, Vault


@pytest.mark.parametrize(
    ("kind", "variables"),
    [(Desk, {"Desk", "desk", "firm", "grader", "successor"}), (Vault, {"vault"})],
)
def test_the_integrators_example_uses_every_public_member(kind, variables):
    tree = ast.parse((ROOT / "examples" / "integrator.py").read_text())
    used = {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in variables
    }
    assert {name for name in dir(kind) if not name.startswith("_")} - used == set()


def test_the_quick_start_writes_the_files_that_a_clone_has():
    guide = (ROOT / "docs" / "quickstart.md").read_text()
    written = re.findall(
        r"^cat > (examples/\S+) <<'END'\n(.*?)^END$", guide, re.MULTILINE | re.DOTALL
    )
    names = ["examples/rules.json", "examples/easy-terms.json"]
    assert written == [(name, (ROOT / name).read_text()) for name in names]
