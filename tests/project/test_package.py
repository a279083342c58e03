import subprocess
import sys

import pytest

import vettorix
from scripts import mutants
from tests.support.paths import ROOT


def python(code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_importing_and_replaying_load_neither_web3_nor_numpy():
    ran = python("""
import sys, vettorix as v, vettorix.cli
rules = v.Rules.load("examples/rules.json")
v.Engine(rules).replay(v.Rounds.simulated(until="2026-02-02"), "2026-02-02").to_dict()
heavy = lambda: sorted({"web3", "numpy", "eth", "eth_abi", "pandas"} & set(sys.modules))
print(heavy(), v.Desk.__name__, "web3" in heavy())
""")
    assert ran.stdout == "[] Desk True\n", ran.stderr


def test_deep_json_is_refused_even_once_py_evm_has_lifted_the_recursion_limit(tmp_path):
    (tmp_path / "NVDA.json").write_text("[" * 250_000)
    ran = python(f"""
import vettorix as v, vettorix.sandbox
for read, given in [
    (v.Rules.parse, "[" * 16_000),
    (v.LiveEngine.restore, "[" * 250_000),
    (v.Rounds.from_files, {str(tmp_path)!r}),
]:
    try:
        read(given)
    except v.VettorixError:
        print("refused")
""")
    assert (ran.returncode, ran.stdout) == (0, "refused\n" * 3)


def test_every_public_name_resolves():
    assert all(getattr(vettorix, name).__name__ == name for name in vettorix.__all__)
    assert set(vettorix.__all__) <= set(dir(vettorix))
    assert not hasattr(vettorix, "Dsek")


# These raise the audit event by hand, so that no socket is opened even if the guard is broken.
@pytest.mark.parametrize(
    "event",
    [
        ("socket.connect", None, ("host.invalid", 80)),
        ("socket.sendto", None, ("192.0.2.1", 53)),
        ("socket.getaddrinfo", "host.invalid", 443),
    ],
)
def test_the_suite_and_its_child_processes_cannot_leave_loopback(event):
    with pytest.raises(BaseException, match="tests stay on loopback"):
        sys.audit(*event)
    assert "LeftLoopbackError" in python(f"import sys; sys.audit(*{event!r})").stderr


@pytest.mark.campaign
def test_a_forge_run_with_no_test_in_it_fails():
    command = [ROOT / "scripts" / "forge-test", "--match-test", "thereIsNoSuchTest"]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ran.returncode, "forge ran no test." in ran.stderr) == (1, True)


def test_every_mutant_still_has_its_place_in_the_contracts():
    for mutant in mutants.load():
        source = (ROOT / "solidity" / "src" / mutant.file).read_text()
        assert mutant.plant(source) != source
