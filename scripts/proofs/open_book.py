"""Copy ForwardLib with nothing private, so that a proof can take one step of a book."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def write_open_book() -> None:
    """Write the copy that solidity/proofs/Book.sol imports."""
    source = (ROOT / "solidity" / "src" / "libraries" / "ForwardLib.sol").read_text("utf-8")
    source = re.sub(r"\bprivate(?=\s+pure\b)", "internal", source)
    source = source.replace('from ".', 'from "../../solidity/src/libraries/.')
    copy = ROOT / "build" / "proofs" / "ForwardLib.sol"
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(source, "utf-8")


if __name__ == "__main__":
    write_open_book()
