"""The source's examples run, and its class names are unambiguous."""

import ast
import doctest
from collections import defaultdict
from importlib import import_module

import pytest

from tests.support.paths import ROOT

SOURCE = ROOT / "src"
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(SOURCE.rglob("*.py"))
}


@pytest.mark.campaign
@pytest.mark.parametrize(
    "name", [name for name, path in MODULES.items() if ">>> " in path.read_text("utf-8")]
)
def test_a_modules_docstring_examples_run(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    results = doctest.testmod(import_module(name), verbose=False, optionflags=doctest.ELLIPSIS)
    assert results.attempted
    assert not results.failed


def test_no_class_name_is_defined_twice():
    """Generated bindings keep Solidity's names, which a hand-written typed face may share."""
    homes = defaultdict(list)
    for name, path in MODULES.items():
        if path.parent.name != "bindings":
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.ClassDef):
                    homes[node.name].append(name)
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}
