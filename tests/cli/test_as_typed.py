"""Variables as env files leave them, and paths that no shell expanded."""

import ast
import json
import shutil

import attrs
import pytest
from eth_account import Account

from tests.support.paths import ROOT
from vettorix.assistant import Model
from vettorix.infra import Network


@pytest.fixture(autouse=True)
def _user(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


@pytest.mark.parametrize("wrap", ['"{}"', "'{}'", " {}\r"])
def test_a_command_that_sends_reads_each_variable(on_stage, stage, tmp_path, monkeypatch, wrap):
    keystore = Account.encrypt(stage.firm.key, "sesame", kdf="pbkdf2", iterations=2)
    (tmp_path / "home" / "key.json").write_text(json.dumps(keystore))
    network = attrs.evolve(stage.network, rpc=("http://127.0.0.1:1",), sandbox=None)
    (tmp_path / "home" / "desk.json").write_text(network.to_json())
    settings = {
        "NETWORK": "~/desk.json",
        "RPC": f"{stage.gate.url}, {stage.gate.url}/second",
        "KEYSTORE": "$HOME/key.json",
        "PASSWORD": "sesame",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"VETTORIX_{name}", wrap.format(value))
    stage.world.give(stage.firm.address, usdg_units=10**7)
    ran = on_stage("desk", "deposit", "10", "--yes")
    assert (ran.code, stage.firm.address in ran.err) == (0, True), ran.err


def test_the_models_variables_lose_their_quotes(monkeypatch):
    settings = {"": "mine", "_URL": "http://127.0.0.1:1/v1", "_BUDGET": "2", "_TIMEOUT": "5"}
    for name, value in settings.items():
        monkeypatch.setenv(f"VETTORIX_MODEL{name}", f'"{value}"')
    assert Model.from_environment().name == "mine"


def test_paths_in_options_are_expanded(run, tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples" / "rules.json", tmp_path / "home")
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    assert run("practice", "~/rules.json", "--simulated", "--report=~/out.html").code == 0
    assert (tmp_path / "home" / "out.html").exists()
    ran = run("practice", "~/rules.json", "--simulated", "--report=$NOT_SET/out.html")
    assert (ran.code, "unset variable" in ran.err, [*work.iterdir()]) == (2, True, [])


def test_no_option_reads_a_variable_by_itself():
    for file in (ROOT / "src" / "vettorix").rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_text())):
            names = {each.arg for each in call.keywords} if isinstance(call, ast.Call) else set()
            assert "cls" in names or "envvar" not in names, f"{file} needs cls=VariableOption"


def test_a_deployments_file_holds_no_key(on_stage, stage, tmp_path):
    url = f"{stage.gate.url}/v2/path-secret?apikey=query-secret"
    (tmp_path / "mine.json").write_text(attrs.evolve(stage.network, rpc=(url,)).to_json())
    ran = on_stage("desk", "deploy", "--network", "mine.json", "--symbols", "TSLA")
    assert (ran.code, "set VETTORIX_RPC" in ran.err) == (0, True)
    assert "secret" not in (tmp_path / "desk.json").read_text() + ran.out + ran.err
    assert Network.load(tmp_path / "desk.json").rpc == (stage.gate.url,)
