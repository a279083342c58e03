"""Another Foundry project, with this repository under its lib/ and nothing else installed."""

import json
import re
import shutil
import subprocess

import pytest

from scripts.bindgen.abi import abi_types, signature
from tests.support.forward_stage import STAKE
from tests.support.manual import fenced
from tests.support.paths import ROOT
from vettorix.chain.abi_files import abi_files

(CANDIDATE,) = fenced("other-languages.md", "solidity")
_, REMAPPING = fenced("other-languages.md", "text")
INTERFACES = sorted((ROOT / "solidity" / "src" / "interfaces").iterdir())


def forge(project, *arguments):
    (binary,) = ROOT.glob("node_modules/@foundry-rs/forge-*/bin/forge")
    command = [binary, *arguments]
    ran = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def make_project(folder):
    """Forge's defaults but for the compiler, and the files that a clone of this repository has."""
    solc = ROOT / "scripts" / "solc.js"
    write(folder / "foundry.toml", f'[profile.default]\nsolc = "{solc}"\noffline = true\n')
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            copy = folder / "lib" / "vettorix" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, copy)
    return folder


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Built, with the manual's contract and a file that imports every interface."""
    folder = make_project(tmp_path_factory.mktemp("consumer"))
    write(folder / "src" / "Candidate.sol", CANDIDATE)
    imports = "".join(f'import "vettorix/interfaces/{path.name}";\n' for path in INTERFACES)
    write(folder / "src" / "All.sol", CANDIDATE.partition("import")[0] + imports)
    forge(folder, "build", "--deny", "warnings")
    return folder


def artifact(project, name):
    return json.loads((project / "out" / f"{name}.sol" / f"{name}.json").read_text())


def shapes(abi):
    """Each function and event, with what it returns or indexes."""
    return {
        signature(item): (
            abi_types(item.get("outputs", [])),
            [each.get("indexed") for each in item["inputs"]],
        )
        for item in abi
        if item["type"] in ("function", "event")
    }


def test_every_interface_compiles_by_the_manuals_remapping_alone(project):
    assert forge(project, "remappings") == REMAPPING
    built = {path.name for path in (project / "out").glob("*.sol")}
    assert built == {"Candidate.sol"} | {path.name for path in INTERFACES}


def test_every_interface_allows_the_manuals_compilers():
    pragmas = {re.search(r"pragma .*", path.read_text())[0] for path in INTERFACES}
    assert pragmas == {re.search(r"pragma .*", CANDIDATE)[0]}


def test_a_project_keeps_its_own_openzeppelin(tmp_path):
    theirs = make_project(tmp_path) / "lib" / "openzeppelin-contracts"
    write(theirs / "foundry.toml", '[profile.default]\nsrc = "contracts"\n')
    write(theirs / "remappings.txt", "@openzeppelin/contracts/=contracts/\n")
    write(theirs / "contracts" / "Theirs.sol", "")
    assert [line for line in forge(tmp_path, "remappings").split() if "@" in line] == [
        "@openzeppelin/contracts/=lib/openzeppelin-contracts/contracts/"
    ]


@pytest.mark.parametrize(
    "name", ["Desk", "ForwardExams", "Examiner", "WritVault", "Guard", "WritFactory"]
)
def test_the_interfaces_declare_all_that_a_contract_offers_to_callers(project, name):
    names = [f"I{name}", *(["IOwned"] if name in ("Desk", "WritVault") else [])]
    declared = shapes(item for each in names for item in artifact(project, each)["abi"])
    # Constants, a call that always reverts, and the wiring of a vault to its factory and pool.
    left_out = r"([A-Z_]+|renounceOwnership|initialize|implementation|uniswapV3SwapCallback)\("
    offered = shapes(json.loads(abi_files()[f"{name}.json"]))
    assert declared == {key: each for key, each in offered.items() if not re.match(left_out, key)}


def test_the_manuals_contract_enters_orders_passes_and_buys(project, forward_stage):
    stage, built, nvda = forward_stage, artifact(project, "Candidate"), b"NVDA".ljust(32, b"\0")
    code = bytes.fromhex(built["bytecode"]["object"][2:] + stage.desk.address[2:].zfill(64))
    address = stage.node.send(stage.payee, None, code).contract_address
    candidate = stage.node.web3.eth.contract(address, abi=built["abi"])

    def send(name, *arguments):
        stage.node.send(
            stage.payee, address, bytes.fromhex(candidate.encode_abi(name, arguments)[2:])
        )

    stage.world.give(address, usdg_units=STAKE)
    send("enter", [nvda], stage.desk.forward_exams().offer_for([nvda]).call()[1])
    for day in (0, 1):
        stage.at(day, -10)
        send("order", nvda, 10_000)
        stage.at(day)
    assert stage.anyone.grade_forward(1).grade.passed
    stage.anyone.fund(1)

    stage.at(2, 10)
    send("buy", stage.network.symbols["NVDA"].token, STAKE // 2)
    assert [each.symbol for each in stage.desk.valuation(1).stocks] == ["NVDA"]
