import json
import subprocess
import sys
from pathlib import Path

import pytest

from vettorix.roles import RelayLimits


@pytest.mark.campaign
def test_schemathesis_finds_no_5xx_and_nothing_off_the_document(open_site, tmp_path):
    client = open_site(practice_per_minute=10**6, relay=RelayLimits(per_client=5))
    # Symbols at random would nearly all be refused, and so reach nothing behind the checks.
    document, any_symbol = client.get("/openapi.json").text, '"pattern":"^[A-Z]{1,8}$"'
    assert any_symbol in document
    listed = f'"enum":{json.dumps(client.site.overview.symbols)}'
    (tmp_path / "openapi.json").write_text(document.replace(any_symbol, listed))
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    ran = subprocess.run(
        [
            Path(sys.executable).with_name("schemathesis"),
            *("run", "openapi.json", "--url", str(client.base_url), "--checks", checks),
            *("--max-examples", "12", "--seed", "1", "--request-timeout", "60"),
            *("--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "Tested: 12" in ran.stdout
    assert client.get("/api/exams").json()["total"] > 0
