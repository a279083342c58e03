"""`make proofs` passes nothing that halmos has not settled."""

import re

import pytest

from scripts.proofs.verdicts import Claim, arguments_of, fault_of, find_claims
from tests.support.paths import ROOT

PROOF, TWIN = Claim("A.sol", "A", "proveIt"), Claim("A.sol", "A", "refuteItNever")


def result(exitcode, models=(), loops=0):
    return {"exitcode": exitcode, "models": list(models), "num_bounded_loops": loops}


@pytest.mark.parametrize(
    ("claim", "reported", "fault"),
    [
        (PROOF, result(0), None),
        (PROOF, None, "did not run"),
        (PROOF, result(0, loops=1), "hit the loop bound"),
        (PROOF, result(1, [{}]), "has a counterexample"),
        (PROOF, result(2), "timed out"),
        (PROOF, result(3), "met something that halmos cannot run"),
        (PROOF, result(4), "has no feasible path"),
        (PROOF, result(5), "met an error"),
        (TWIN, result(1, [{}]), None),
        (TWIN, None, "did not run"),
        (TWIN, result(0), "was not refuted"),
        (TWIN, result(1), "was not refuted"),
        (TWIN, result(2), "timed out"),
        (TWIN, result(4), "has no feasible path"),
    ],
)
def test_only_a_whole_proof_or_a_refuted_twin_is_good(claim, reported, fault):
    assert fault_of(claim, reported) == fault


def test_there_must_be_a_proof_and_each_must_have_a_twin(tmp_path):
    with pytest.raises(ValueError, match="no proof"):
        find_claims(tmp_path)
    (tmp_path / "A.sol").write_text("contract A { function proveIt() function refuteOther() }")
    with pytest.raises(ValueError, match="proveIt has no false twin"):
        find_claims(tmp_path)
    (tmp_path / "A.sol").write_text("contract A { function proveIt() function refuteItNever() }")
    assert find_claims(tmp_path) == [PROOF, TWIN]


def test_a_counterexample_is_encoded_in_the_order_of_the_arguments():
    fields = [{"name": "words", "type": "uint256[2]"}, {"name": "open", "type": "bool"}]
    inputs = [
        {"name": "call", "type": "tuple", "components": fields},
        {"name": "n", "type": "uint8"},
    ]
    values = {"n": 7, "call.words[1]": 5}
    model = {name: {"variable_name": name, "value": value} for name, value in values.items()}
    encoded = arguments_of(result(1, [{"model": model}]), inputs)
    assert encoded == b"".join(word.to_bytes(32) for word in (0, 5, 0, 7))


def test_the_security_page_names_just_the_proofs_that_exist():
    named = re.findall(r"`(prove[A-Z]\w+)`", (ROOT / "docs" / "security.md").read_text())
    claims = find_claims(ROOT / "solidity" / "proofs")
    assert set(named) == {each.name for each in claims if not each.is_twin}
