"""Where state is kept, however its variable is typed, and who can read it."""

import os
import stat
from pathlib import Path

import pytest

from vettorix.assistant.delegation.session_keys import SessionKeys
from vettorix.errors import InputError
from vettorix.infra.database import Database
from vettorix.infra.home import data_folder
from vettorix.infra.lock import lock

MIGRATIONS = [["CREATE TABLE notes (text TEXT)"]]


@pytest.fixture(autouse=True)
def _user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    before = os.umask(0o022)
    yield
    os.umask(before)


def store(path):
    with Database(path, MIGRATIONS).transaction(write=True) as db:
        db.execute("INSERT INTO notes VALUES ('kept')")
        return {each.name: mode(each) for each in path.parent.glob(f"{path.name}*")}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    "typed",
    [
        '"{}/my state"',
        "'{}/my state'",
        " {}/my state/ \r",
        "\u201c{}/my state\u201d",
        "~/my state",
        '"~/my state"',
        "$HOME/my state",
        '"${{HOME}}/my state"',
    ],
)
def test_the_variable_means_what_a_shell_would_make_of_it(typed, tmp_path, monkeypatch):
    monkeypatch.setenv("VETTORIX_HOME", typed.format(tmp_path))
    assert data_folder() == tmp_path / "my state"


@pytest.mark.parametrize("typed", ["", " ", '""', "''"])
def test_an_empty_variable_is_unset(typed, monkeypatch):
    monkeypatch.delenv("VETTORIX_HOME")
    default = data_folder()
    monkeypatch.setenv("VETTORIX_HOME", typed)
    assert data_folder() == default


@pytest.mark.parametrize("typed", ['"/srv/a', '"/srv/a" # state', "$NOT_SET/a", "~no-such-user/a"])
def test_one_that_would_fall_under_the_working_folder_is_refused(typed, monkeypatch):
    monkeypatch.setenv("VETTORIX_HOME", typed)
    with pytest.raises(InputError, match=r"VETTORIX_HOME .* Write it out in full"):
        data_folder()


def test_state_under_a_name_that_kept_its_quotes_is_not_left_behind(tmp_path, monkeypatch):
    literal = Path(f'"{tmp_path}/state"')
    store(literal.absolute() / "runner.sqlite")
    monkeypatch.setenv("VETTORIX_HOME", str(literal))
    with pytest.raises(InputError, match="Move those files"):
        data_folder()
    literal.rename(tmp_path / "state")
    assert (data_folder() / "runner.sqlite").exists()


def test_new_state_is_private(tmp_path, monkeypatch):
    monkeypatch.setenv("VETTORIX_HOME", "~/a/b")
    home = data_folder()
    assert store(home / "relay.sqlite") == {"relay.sqlite": 0o600, "relay.sqlite-journal": 0o600}
    with lock(home / "locks" / "key"):
        SessionKeys(home, lambda: "sesame").make()
        found = {(each.is_dir(), mode(each)) for each in (home.parent, *home.parent.rglob("*"))}
    assert found == {(True, 0o700), (False, 0o600)}


def test_using_one_file_makes_all_earlier_state_private_and_nothing_else():
    home = data_folder()
    ours = [home / each for each in ("relay.sqlite", "session-keys/0x1.json", "locks/key")]
    for each in (*ours, home / "notes.txt"):
        each.parent.mkdir(exist_ok=True)
        each.touch()
    store(home / "rounds.sqlite")
    assert {(mode(each.parent), mode(each)) for each in ours} == {(0o700, 0o600)}
    assert mode(home / "notes.txt") == 0o644


def test_a_folder_that_is_not_for_state_alone_stays_open(tmp_path, monkeypatch):
    assert store(Path("index.sqlite"))["index.sqlite"] == 0o600
    assert mode(Path.cwd()) == 0o755
    Path.cwd().chmod(0o1777)
    monkeypatch.setenv("VETTORIX_HOME", str(Path.cwd()))
    assert store(data_folder() / "relay.sqlite")["relay.sqlite"] == 0o600
    assert mode(Path.cwd()) == 0o1777
