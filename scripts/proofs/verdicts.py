"""Which proofs and twins there are, and whether halmos's report of each is good enough."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

_PASSED, _REFUTED = 0, 1
_FAULTS = {
    _REFUTED: "has a counterexample",
    2: "timed out",
    3: "met something that halmos cannot run",
    4: "has no feasible path",
}


@frozen
class Claim:
    """A function `proveX`, which must hold, or a false twin of it, `refuteX...`, which must not."""

    file: str
    contract: str
    name: str

    @property
    def is_twin(self) -> bool:
        """Whether it is meant to be false."""
        return self.name.startswith("refute")


def find_claims(folder: Path) -> list[Claim]:
    """The claims in a folder's sources, so that one that halmos leaves out is missed.

    Raises ValueError if there is no proof, or a proof has no twin.
    """
    claims = []
    for path in sorted(folder.glob("*.sol")):
        for body in re.split(r"(?m)^contract ", path.read_text("utf-8"))[1:]:
            names = re.findall(r"function ((?:prove|refute)\w+)\(", body)
            claims += [Claim(path.name, body.split()[0], name) for name in names]
    proofs = [each.name for each in claims if not each.is_twin]
    if not proofs:
        raise ValueError(f"There is no proof in {folder}.")
    for proof in proofs:
        if not any(each.name.startswith(proof.replace("prove", "refute", 1)) for each in claims):
            raise ValueError(f"{proof} has no false twin.")
    return claims


def fault_of(claim: Claim, result: Mapping[str, Any] | None) -> str | None:
    """What is wrong with halmos's result for a claim, if anything is."""
    if result is None:
        return "did not run"
    code = result["exitcode"]
    if claim.is_twin and code in (_PASSED, _REFUTED):
        return None if code == _REFUTED and result["models"] else "was not refuted"
    if code != _PASSED:
        return _FAULTS.get(code, "met an error")
    # Halmos calls a proof passed even if it cut a loop short.
    return "hit the loop bound" if result["num_bounded_loops"] else None


def arguments_of(result: Mapping[str, Any], inputs: Sequence[Mapping[str, Any]]) -> bytes:
    """A result's first counterexample, ABI-encoded. What it leaves open is zero."""
    model = result["models"][0]["model"].values()
    values = {each["variable_name"]: each["value"] for each in model}
    return b"".join(values.get(name, 0).to_bytes(32) for name in _words(inputs, ""))


def _words(inputs: Sequence[Mapping[str, Any]], prefix: str) -> Iterator[str]:
    """Halmos's name for each word of arguments that have a fixed size."""
    for each in inputs:
        name = prefix + each["name"]
        if each["type"] == "tuple":
            yield from _words(each["components"], f"{name}.")
        elif array := re.fullmatch(r"\w+\[(\d+)]", each["type"]):
            yield from (f"{name}[{place}]" for place in range(int(array[1])))
        else:
            yield name
