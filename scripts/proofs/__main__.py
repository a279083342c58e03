"""Run the proofs in solidity/proofs, and fail unless each holds and each false twin is refuted."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from scripts.proofs.open_book import write_open_book
from scripts.proofs.verdicts import Claim, arguments_of, fault_of, find_claims

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build" / "proofs"
PYTHON = ROOT / ".venv-halmos" / "bin" / "python"

_HALMOS_OPTIONS = {
    "--forge-build-out": "build/proofs/out",
    # Given a command, halmos downloads no solver.
    "--solver-command": shlex.join([str(PYTHON), "-m", "scripts.proofs.solver"]),
    "--solver-threads": "1",
    "--solver-timeout-assertion": "5m",
    # A branch that is not ruled out in this time is followed.
    "--solver-timeout-branching": "10ms",
    # An overflow in a proof's own sums would otherwise drop its path in silence.
    "--panic-error-codes": "*",
    "--loop": "16",
}
_CONTRACT_SECONDS = 3600


def _run_halmos(contract: str, claims: list[Claim]) -> dict[str, Any]:
    """Halmos's result for each of a contract's claims that it ran."""
    report = BUILD / f"{contract}.json"
    report.unlink(missing_ok=True)
    options = _HALMOS_OPTIONS | {
        "--contract": contract,
        "--match-test": rf"^({'|'.join(each.name for each in claims)})\(",
        "--json-output": str(report),
    }
    command = [str(PYTHON), "-m", "scripts.proofs.launch", "--early-exit", "--no-status"]
    command += [word for option in options.items() for word in option]
    with (
        report.with_suffix(".log").open("w") as log,
        subprocess.Popen(command, cwd=ROOT, stdout=log, stderr=log) as halmos,
    ):
        try:
            halmos.wait(_CONTRACT_SECONDS)
        except subprocess.TimeoutExpired:
            # Asked this way, it stops its solver too.
            halmos.terminate()
    suites = json.loads(report.read_text("utf-8"))["test_results"] if report.exists() else {}
    return {each["name"].partition("(")[0]: each for suite in suites.values() for each in suite}


def _replays(claim: Claim, result: dict[str, Any]) -> bool:
    """Whether a counterexample breaks its claim in forge too."""
    artifact = BUILD / "out" / claim.file / f"{claim.contract}.json"
    compiled = json.loads(artifact.read_text("utf-8"))
    inputs = next(each["inputs"] for each in compiled["abi"] if each.get("name") == claim.name)
    call = compiled["methodIdentifiers"][result["name"]] + arguments_of(result, inputs).hex()
    ran = subprocess.run(
        ["scripts/forge-test", "--match-contract", "CounterexampleTest", "-vvv"],
        cwd=ROOT,
        env=os.environ | {"PROOF": f"{claim.file}:{claim.contract}", "PROOF_CALL": f"0x{call}"},
        capture_output=True,
        text=True,
        check=False,
    )
    (BUILD / f"{claim.name}.log").write_text(f"0x{call}\n{ran.stdout}{ran.stderr}", "utf-8")
    return ran.returncode == 0


def _judge(claim: Claim, result: dict[str, Any] | None) -> bool:
    fault = fault_of(claim, result)
    if result and result["models"] and not _replays(claim, result):
        fault = "has a counterexample that forge does not confirm"
    if fault or result is None:
        print(f"{claim.name}: FAILED. It {fault}. See the logs in build/proofs.", flush=True)
        return False
    outcome = (
        "refuted, in forge too" if claim.is_twin else f"holds on {result['num_paths'][0]} paths"
    )
    print(f"{claim.name}: {outcome} ({result['time'][0]:.0f} s)", flush=True)
    return True


def main() -> None:
    """Print how each proof and twin fared, and fail if any fared wrongly."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the proofs and twins with one in their name")
    words = parser.parse_args().words or [""]
    claims = find_claims(ROOT / "solidity" / "proofs")
    claims = [each for each in claims if any(word in each.name for word in words)]
    if not claims:
        sys.exit("No proof or twin has any of those words in its name.")

    # Halmos runs whichever forge it finds on the PATH.
    native = next((ROOT / "node_modules" / "@foundry-rs").glob("forge-*/bin"))
    os.environ.update(FOUNDRY_PROFILE="proofs", PATH=f"{native}{os.pathsep}{os.environ['PATH']}")
    write_open_book()
    good = 0
    for contract in dict.fromkeys(each.contract for each in claims):
        own = [each for each in claims if each.contract == contract]
        results = _run_halmos(contract, own)
        good += sum(_judge(each, results.get(each.name)) for each in own)
    print(f"{good} of {len(claims)} as they should be.")
    sys.exit(good < len(claims))


if __name__ == "__main__":
    main()
