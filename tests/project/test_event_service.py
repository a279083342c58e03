"""The asyncio example, as a process of its own on anvil."""

import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from tenacity import retry, stop_after_delay, wait_fixed

from tests.support.paths import ROOT


@contextmanager
def service(network, database):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = ROOT / "examples" / "event_service.py"
    with subprocess.Popen([sys.executable, script, network, database, str(port)]) as process:
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@retry(stop=stop_after_delay(90), wait=wait_fixed(0.1), reraise=True)
def comes_to_serve(url, accounts):
    assert httpx.get(url, trust_env=False).json() == accounts


@pytest.mark.campaign
def test_it_follows_a_desk_through_a_kill_and_a_reorganisation(forward_stage, tmp_path):
    stage, files = forward_stage, (tmp_path / "desk.json", tmp_path / "accounts.sqlite")
    files[0].write_text(stage.network.to_json())
    exam_id = stage.sit_and_pass(stage.enter())
    account = {str(exam_id): stage.anyone.fund(exam_id).address}
    snapshot = stage.rpc("evm_snapshot")
    with service(*files) as url:
        comes_to_serve(url, account)
        stage.desk.quash(exam_id)
        stage.desk.settle(exam_id)
        comes_to_serve(url, {})

    stage.rpc("evm_revert", snapshot)
    stage.world.mine(5)
    with service(*files) as url:
        comes_to_serve(url, account)
