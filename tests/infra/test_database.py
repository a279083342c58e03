import json
import os
import sqlite3
from contextlib import closing

import pytest

from vettorix.errors import StorageError
from vettorix.infra.database import Database

MIGRATIONS = [["CREATE TABLE notes (document TEXT)"]]
FOREIGN = "DROP TABLE notes; CREATE TABLE theirs (a);"


@pytest.fixture
def database(tmp_path):
    made = Database(tmp_path / "notes.sqlite", MIGRATIONS)
    with made.transaction(write=True) as db:
        db.execute("INSERT INTO notes VALUES ('{\"n\": 1}')")
    return made


def change(database, script):
    with closing(sqlite3.connect(database.path)) as db:
        db.executescript(script)


def take(database):
    with database.transaction(write=True) as db:
        rows = db.execute("SELECT * FROM notes").fetchall()
        db.execute("DELETE FROM notes")
        return [json.loads(text)["n"] for (text,) in rows]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (FOREIGN, "some other database"),
        (FOREIGN + "PRAGMA user_version = 0", "some other database"),
        ("PRAGMA user_version = -1", "some other database"),
        ("PRAGMA user_version = 2", "newer Vettorix"),
        *[
            (f"UPDATE notes SET document = '{text}'", "row that cannot")
            for text in ("{", "[]", "{}")
        ],
        (None, "malformed"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_as_it_is(database, script, words):
    if script:
        change(database, script)
    else:
        os.truncate(database.path, 1_000)
    before = database.path.read_bytes()
    with pytest.raises(StorageError, match=rf"notes\.sqlite .*{words}"):
        take(database)
    assert database.path.read_bytes() == before


def test_a_table_that_a_user_has_added_does_no_harm(database):
    change(database, "CREATE TABLE mine (a)")
    assert take(database) == [1]


def test_a_file_that_is_only_busy_is_not_called_damaged(database, monkeypatch):
    monkeypatch.setattr("vettorix.infra.database._WAIT_SECONDS", 0)
    with database.transaction(write=True), pytest.raises(StorageError, match="Another process"):
        take(database)
