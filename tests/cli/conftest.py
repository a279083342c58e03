import io
import json
import sys

import attrs
import pytest

from tests.support.paths import ROOT
from vettorix.cli import main


@attrs.frozen
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the command line in this process, from the project's root, 80 columns wide."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*arguments, stdin=b"", terminal=False):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        monkeypatch.setattr(sys.stdin, "isatty", lambda: terminal)
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        if unforeseen := stop.value.__cause__:
            raise unforeseen
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def on_stage(run, stage, tmp_path, monkeypatch):
    """The same, in a folder whose sandbox.json is the stage, through its gateway."""
    monkeypatch.chdir(tmp_path)
    network = attrs.evolve(stage.network, rpc=(stage.gate.url,))
    (tmp_path / "sandbox.json").write_text(network.to_json())
    (tmp_path / "real.json").write_text(attrs.evolve(network, sandbox=None).to_json())
    (tmp_path / "rules.json").write_text((ROOT / "examples" / "rules.json").read_text())
    monkeypatch.setenv("VETTORIX_NETWORK", "sandbox.json")
    return run
