"""The record of every build that was released, by which a contract on a chain is recognised."""

import json
from collections.abc import Sequence
from pathlib import Path

from scripts.bindgen.artifacts import Artifacts, Json
from vettorix.protocol.hashing import keccak256, to_hex


def render_releases(record: Path, names: Sequence[str], artifacts: Artifacts) -> str:
    """The record with this build added. No build is dropped, since its contracts stay on chain."""
    builds: list[Json] = json.loads(record.read_text("utf-8"))
    builds += [each for name in names if (each := describe(name, artifacts)) not in builds]
    return "[\n" + ",\n".join(map(json.dumps, builds)) + "\n]\n"


def describe(name: str, artifacts: Artifacts) -> Json:
    """The hash of a contract's code with its immutables zero, and the offsets of each of them."""
    code = artifacts.contract(name)["deployedBytecode"]
    references = code.get("immutableReferences", {}).values()
    return {
        "contract": name,
        "codeHash": to_hex(keccak256(bytes.fromhex(code["object"][2:]))),
        "immutables": sorted(sorted(place["start"] for place in each) for each in references),
    }
