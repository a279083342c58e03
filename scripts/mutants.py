"""Plant each bug of solidity/test/mutants.toml in a copy of the contracts, and run the tests."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Collection
from pathlib import Path

from attrs import field, frozen

ROOT = Path(__file__).resolve().parents[1]

# All for speed: a mutant then compiles in seconds, not minutes.
_ENVIRONMENT = {
    "FOUNDRY_AST": "false",
    "FOUNDRY_DENY": "never",
    "FOUNDRY_DYNAMIC_TEST_LINKING": "true",
    "FOUNDRY_INVARIANT_SHRINK_RUN_LIMIT": "0",
    "FOUNDRY_OPTIMIZER": "false",
}


@frozen
class Mutant:
    """One bug: the text `old` of a file in solidity/src, replaced by `new`."""

    bug: str
    file: str
    old: str
    new: str
    tests: tuple[str, ...] = field(converter=tuple)
    """Each of these must fail."""

    def plant(self, source: str) -> str:
        """The file's text with the bug in it."""
        if source.count(self.old) != 1:
            raise SystemExit(f"{self.file} no longer has exactly one place for: {self.bug}")
        return source.replace(self.old, self.new)


def load() -> list[Mutant]:
    """Every mutant."""
    text = (ROOT / "solidity" / "test" / "mutants.toml").read_text("utf-8")
    return [Mutant(**each) for each in tomllib.loads(text)["mutant"]]


def _only(tests: Collection[str]) -> list[str]:
    """Naming their files as well spares forge compiling the others."""
    names = "|".join(tests)
    files = [
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "solidity" / "test").rglob("*.t.sol")
        if re.search(rf"function ({names})\(", path.read_text("utf-8"))
    ]
    return ["--match-test", rf"^({names})\b", "--match-path", f"{{{','.join(files)}}}"]


def _failures(copy: Path, tests: Collection[str]) -> set[str]:
    """Which of `tests` fail."""
    command = ["scripts/forge", "test", "--json", *_only(tests)]
    # Forge would replay the inputs that caught the last bug, and might stop at those.
    for kept in ("fuzz", "invariant"):
        shutil.rmtree(copy / "build" / kept, ignore_errors=True)
    ran = subprocess.run(
        command,
        cwd=copy,
        env=os.environ | _ENVIRONMENT,
        capture_output=True,
        text=True,
        check=False,
    )
    suites = json.loads(ran.stdout) if ran.stdout.startswith("{") else {}
    results = [each for suite in suites.values() for each in suite["test_results"].items()]
    if not results:
        raise SystemExit(f"The tests did not run:\n{ran.stdout[-2000:]}{ran.stderr[-2000:]}")
    return {name.partition("(")[0] for name, result in results if result["status"] == "Failure"}


def _is_caught(copy: Path, mutant: Mutant) -> bool:
    path = copy / "solidity" / "src" / mutant.file
    source = path.read_text("utf-8")
    path.write_text(mutant.plant(source), "utf-8")
    failed = _failures(copy, mutant.tests)
    path.write_text(source, "utf-8")

    missed = [test for test in mutant.tests if test not in failed]
    if missed:
        print(f"{mutant.bug}: NOT CAUGHT by {', '.join(missed)}", flush=True)
        return False
    print(f"{mutant.bug}: {', '.join(mutant.tests)}", flush=True)
    return True


def main() -> None:
    """Print what caught each bug, and fail if one got through."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the bugs with one in their text or tests")
    words = parser.parse_args().words or [""]
    mutants = [
        each
        for each in load()
        if any(word in text for word in words for text in (each.bug, *each.tests))
    ]
    if not mutants:
        sys.exit("No bug has any of those words in its description or its tests.")

    # A bug in a library makes forge compile the tests again, and one in a contract does not.
    mutants.sort(key=lambda each: (each.file.startswith("libraries/"), each.file))

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("solidity", "scripts", "tests/fixtures/released"):
            shutil.copytree(ROOT / name, copy / name)
        shutil.copy(ROOT / "foundry.toml", copy)
        (copy / "node_modules").symlink_to(ROOT / "node_modules")
        named = {test for each in mutants for test in each.tests}
        if failed := _failures(copy, named):
            sys.exit(f"{min(failed)} fails with no bug planted.")
        caught = sum(_is_caught(copy, each) for each in mutants)
    print(f"{caught} of {len(mutants)} caught.")
    sys.exit(caught < len(mutants))


if __name__ == "__main__":
    main()
