"""The site when one of its files is damaged, at the start or later."""

import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.model_server import RULES
from vettorix.assistant import Assistant, Model
from vettorix.assistant.budget import Budget
from vettorix.errors import StorageError
from vettorix.infra.home import data_folder
from vettorix.market import Watches
from vettorix.scoreboard import default_index
from vettorix.web import Settings, Site

GARBAGE = b"not a database" * 100


def overwrite(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    # By renaming, so that a check that is under way cannot write its page over the damage.
    (spare := path.with_suffix(".spare")).write_bytes(GARBAGE)
    spare.replace(path)


def spoil_last_page(path):
    with path.open("r+b") as file:
        file.seek(-4_096, 2)
        file.write(b"\xff" * 4_096)


def running(script):
    def change(path):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(script)

    return change


def await_health(client, status):
    for _ in range(1_200):
        if (reply := client.get("/healthz")).status_code == status:
            return reply
        time.sleep(0.05)
    pytest.fail(f"/healthz never said {status}")


@pytest.fixture(autouse=True)
def _frequent_checks(monkeypatch):
    monkeypatch.setattr("vettorix.web.site._STORAGE_CHECK_SECONDS", 0.05)


def test_each_file_is_checked_at_the_start_and_afterwards(open_site, stage, model):
    assistant = Assistant(Model(url=model.url), [])
    client = open_site(assistant=assistant)
    market = client.site.market
    paths = [
        *(data_folder() / f"{name}.sqlite" for name in ("relay", "model", "assistant")),
        *(market.node.folder / f"{name}.sqlite" for name in ("outbox", "delegation")),
        Watches(market).path,
        default_index(stage.network, stage.desk.address),
    ]
    for path in paths:
        overwrite(path)
        reply = await_health(client, 503)
        assert reply.json()["error"] == "The site cannot use its records. Its log says why."
        with pytest.raises(StorageError, match=path.name):
            open_site(assistant=assistant)
        assert path.read_bytes() == GARBAGE
        path.unlink()
        await_health(client, 200)


@pytest.mark.campaign
@pytest.mark.parametrize(
    "damage",
    [
        spoil_last_page,
        running("DROP TABLE charges"),
        running("PRAGMA user_version = 99"),
        running("INSERT INTO charges SELECT 'a', 'b', desk, at, 'x', 1 FROM sittings"),
    ],
)
def test_damage_behind_a_sound_header_stops_the_start(open_site, stack, stage, damage):
    asked = {"rules": RULES, "payee": stage.stranger.address}
    assert open_site().post("/api/exams", json=asked).is_success
    stack.close()
    damage(data_folder() / "relay.sqlite")
    with pytest.raises(StorageError, match=r"relay\.sqlite"):
        open_site()
    assert open_site(None).get("/healthz").status_code == 200


def test_a_model_that_the_assistant_shares_has_its_file_checked_once(stage, model, monkeypatch):
    checked, shared = [], Model(url=model.url)
    monkeypatch.setattr(Budget, "check_storage", lambda budget: checked.append(budget))
    monkeypatch.setattr(Site, "_recheck_storage", lambda _: None)
    settings = Settings(model=shared, assistant=Assistant(shared, []))
    with Site.on_desk(stage.connect(), stage.network, settings):
        assert checked == [shared.budget]


@pytest.mark.campaign
def test_serve_names_a_damaged_file_and_does_not_start(run):
    overwrite(data_folder() / "relay.sqlite")
    ran = run("serve", "--port", 0)
    assert (ran.code, "relay.sqlite cannot be used" in ran.err) == (1, True)
    assert "Serving" not in ran.err
