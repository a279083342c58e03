"""The viem example, type-checked against freshly written ABIs and run as the manual says."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from eth_account import Account

from tests.support.anvil import anvil, funded_key
from tests.support.manual import fenced
from tests.support.paths import ROOT
from vettorix.chain.abi_files import abi_files
from vettorix.infra.generated import write_generated

pytestmark = pytest.mark.campaign

_, COMMANDS = fenced("other-languages.md", "sh")
PRINTED, _ = fenced("other-languages.md", "text")
EXAMPLE = ROOT / "examples" / "forward_exam.ts"
# What is right in the example, a slip in its place, and what the compiler then says.
SLIPS = {
    "function": ("read.entryFee()", "read.entranceFee()", "'entranceFee' does not exist"),
    "argument": ("5_000, 0n, 0n", '"half", 0n, 0n', "'string' is not assignable to type 'number'"),
    "field": ("terms.targetBps", "terms.goalBps", "'goalBps' does not exist"),
    "event": ('"Entered"', '"Entering"', "'\"Entering\"' is not assignable"),
}


def make_project(folder):
    """A folder with the example, as the manual's `npm` lines leave it."""
    shutil.copy(EXAMPLE, folder)
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "node_modules").symlink_to(ROOT / "node_modules")
    return folder


def shell(folder, commands, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "npm_config_offline": "true"} | variables
    command = ["sh", "-ec", commands]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """The project, and the compiler's words on the example and on a copy with each slip."""
    folder = make_project(tmp_path_factory.mktemp("viem"))
    write_generated(folder / "abi", abi_files())
    for name, (right, wrong, _) in SLIPS.items():
        (folder / f"{name}.ts").write_text(EXAMPLE.read_text().replace(right, wrong))
    (tsc,) = re.findall(r"^npx tsc .*", COMMANDS, re.MULTILINE)
    # One run for all, since most of its time goes on reading viem.
    return folder, shell(folder, " ".join([tsc, *(f"{name}.ts" for name in SLIPS)])).stdout


@pytest.fixture
def run_example(compiled, forward_stage, tmp_path):
    (network := tmp_path / "sandbox.json").write_text(forward_stage.network.to_json())
    return lambda key: shell(
        compiled[0], f"node forward_exam.js '{network}'", AGENT_KEY=key.key.to_0x_hex()
    )


def test_the_example_passes_the_type_check_and_each_slip_fails_it(compiled):
    _, said = compiled
    faults = re.findall(r"^(\S+)\.ts\(.*?error (.*(?:\n .*)*)", said, re.MULTILINE)
    assert {name for name, _ in faults} == set(SLIPS), said
    for slip, (_, _, words) in SLIPS.items():
        assert any(words in text for name, text in faults if name == slip), said


def test_the_example_enters_and_orders(run_example, forward_stage):
    key = funded_key(forward_stage.node, 7)
    forward_stage.world.give(key.address, usdg_units=100_000_000)
    ran = run_example(key)
    # This Desk's stake, and so its fee, is 500 times the manual's.
    assert ran.stdout == PRINTED.replace("0.0464", "23.2"), ran.stderr
    assert forward_stage.desk.exam(1).agent == key.address
    (order,) = forward_stage.desk.forward_exams().orders_of(1, 0, 9).call()
    assert (order.weight_bps, order.low, order.high) == (5_000, 0, 0)


def test_viem_decodes_an_error_of_usdg_through_the_forward_exams(run_example, forward_stage):
    ran = run_example(funded_key(forward_stage.node, 7))
    assert ran.returncode == 1
    assert '"enter" reverted.\n\nError: InsufficientFunds()' in ran.stderr


def test_the_manuals_commands_print_what_it_says(tmp_path):
    (key,) = re.findall(r"AGENT_KEY=(\w+)", COMMANDS)
    assert f"give {Account.from_key(key).address}" in COMMANDS
    # The calendar must reach past the exam's account, whenever this test is run.
    commands = COMMANDS.replace("--forward", "--forward --start 2026-10-26T12:00Z")
    with anvil() as url:
        ran = shell(make_project(tmp_path), commands.replace("http://127.0.0.1:8545", url))
    assert ran.stdout.endswith(PRINTED), ran.stderr
