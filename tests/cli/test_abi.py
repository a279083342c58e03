"""`vettorix abi`: what it writes, and what it leaves alone."""

import json
import re

import pytest

from scripts.bindgen.abi import signature
from tests.support.paths import ROOT
from vettorix.chain.bindings.desk import DeskContract
from vettorix.infra.generated import write_generated


@pytest.fixture
def folder(run, tmp_path, monkeypatch):
    """Where the command writes by default."""
    monkeypatch.chdir(tmp_path)
    return tmp_path / "abi"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def errors(folder, name):
    abi = json.loads((folder / f"{name}.json").read_text())
    return [signature(item) for item in abi if item["type"] == "error"]


def test_it_writes_the_files_and_constants_that_the_manual_lists(run, folder):
    written = run("abi", "--json").json
    page = (ROOT / "docs" / "other-languages.md").read_text()
    rows = dict(re.findall(r"^\| `(\w+\.json)` \| (.*?) \|", page, re.MULTILINE))
    assert written == {"folder": "abi", "files": [*rows, "index.ts"]}
    assert set(contents(folder)) == {*written["files"], ".vettorix-checksums"}

    typescript = (folder / "index.ts").read_text()
    constants = dict(re.findall(r"(?s)export const (\w+) = (.*?) as const;", typescript))
    for file, cell in rows.items():
        values = {name: json.loads(constants.pop(name)) for name in re.findall(r"\w+", cell)}
        expected = values if file == "enums.json" else values.popitem()[1]
        assert json.loads((folder / file).read_text()) == expected
    assert constants == {}


def test_an_abi_is_the_compilers_with_only_errors_added(run, folder):
    run("abi")
    written, compiled = json.loads((folder / "Desk.json").read_text()), DeskContract.artifact()
    assert [item for item in compiled["abi"] if item not in written] == []
    assert {item["type"] for item in written if item not in compiled["abi"]} == {"error"}


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("Desk", "SaleRefused(address,uint256,uint256)"),
        ("Desk", "NoReservedPass(uint256)"),
        ("Desk", "InsufficientBalance(address,uint256,uint256)"),
        ("Desk", "InsufficientBalance(uint256,uint256)"),
        ("ForwardExams", "BelowMinimum(uint256,uint256,uint256)"),
        ("ForwardExams", "InsufficientAllowance()"),
        ("ForwardExams", "ERC20InsufficientAllowance(address,uint256,uint256)"),
        ("Examiner", "NotGrader(address)"),
        ("WritVault", "IsPaused()"),
        ("WritVault", "UnknownStock(address)"),
        ("WritFactory", "BadWrit()"),
    ],
)
def test_an_abi_has_the_errors_that_pass_up_through_it_once_each(run, folder, name, error):
    run("abi")
    found = errors(folder, name)
    assert error in found
    assert len(found) == len(set(found))


def test_it_names_every_enum_of_the_abis_and_the_refusals(run, folder):
    run("abi")
    enums = json.loads((folder / "enums.json").read_text())
    used = set(re.findall(r'"enum (\w+)', (folder / "index.ts").read_text()))
    assert set(enums) == used | {"Refusal"}
    assert (enums["Status"]["PASSED"], enums["Refusal"]["OFF_HOURS"]) == (4, 3)


def test_it_replaces_an_older_releases_files_and_keeps_the_users(run, folder):
    write_generated(folder, {"Desk.json": "[]\n", "index.ts": "// old\n"})
    (folder / "index.ts").write_bytes(b"// old\r\n")
    (folder / "Mine.json").write_text("mine")
    assert "Wrote abi/Desk.json" in run("abi").out
    assert errors(folder, "Desk")
    assert (folder / "Mine.json").read_text() == "mine"


def test_a_run_that_was_cut_short_can_be_repeated(run, folder):
    run("abi")
    whole = contents(folder)
    for name in (".vettorix-checksums", "index.ts"):
        (folder / name).unlink()
    assert (run("abi").code, contents(folder)) == (0, whole)


@pytest.mark.parametrize("was_written", [False, True])
@pytest.mark.parametrize("name", ["Token.json", "index.ts", ".vettorix-checksums"])
def test_a_file_of_the_users_stops_it_before_it_writes_any(run, folder, name, was_written):
    folder.mkdir()
    if was_written:
        write_generated(folder, {"Desk.json": "[]", "Token.json": "[]", "index.ts": ""})
    (folder / name).write_bytes(b"\xff mine")
    before, ran = contents(folder), run("abi", "--json")
    assert (ran.code, ran.out, contents(folder)) == (2, "", before)
    assert ran.err.startswith(f"abi/{name}: it ")


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("file", "is a file, not a folder"),
        ("file/abi", "is a file, not a folder"),
        ("taken", "taken/index.ts: it is not an ordinary file"),
        ("-", "Give a folder's name"),
        ("$NO_SUCH_VARIABLE/abi", "unset variable"),
    ],
)
def test_a_bad_folder_is_bad_input(run, folder, tmp_path, out, cause):
    (tmp_path / "file").write_text("mine")
    (tmp_path / "taken" / "index.ts").mkdir(parents=True)
    before, ran = set(tmp_path.rglob("*")), run("abi", "--out", out)
    assert (ran.code, set(tmp_path.rglob("*"))) == (2, before)
    assert cause in ran.err
