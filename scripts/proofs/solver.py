"""The solver that halmos is given: z3 over the integers first, and then yices over words.

It runs in halmos's own environment. It takes an SMT-LIB file, and answers as a solver does.
"""

import re
import subprocess
import sys
from pathlib import Path

import z3

from scripts.proofs.integers import Restatement

_YICES = [str(Path(sys.executable).with_name("yices-smt2")), "--smt2-model-format"]
_INPUT = re.compile(r"\(declare-fun \|?(p_[^ |]+)\|? \(\) \(_ BitVec 256\)\)")
_Z3_MILLISECONDS = 30_000


def _yices(query: str, seconds: int) -> str:
    """Its reply. With 0 seconds, it takes as long as halmos lets it."""
    command = [*_YICES, f"--timeout={seconds}"]
    return subprocess.run(command, input=query, capture_output=True, text=True, check=False).stdout


def solve(query: str) -> str:
    """`unsat`, or `sat` and a model, or `unknown`. Only yices can say `sat`."""
    restated = Restatement()
    for assertion in z3.parse_smt2_string(query):
        restated.add(assertion)
    inputs = {name: restated.number(z3.BitVec(name, 256)).term for name in _INPUT.findall(query)}

    solver = restated.linear
    solver.set(timeout=_Z3_MILLISECONDS)
    for more in ([], restated.products) if restated.products else ([],):
        solver.add(more)
        verdict = solver.check()
        if verdict == z3.unsat:
            return "unsat\n"
        if verdict == z3.sat:
            # With its inputs given, even a query full of products is quick to confirm.
            model = solver.model()
            given = "".join(
                f"(assert (= |{name}| (_ bv{model.eval(term, True)} 256)))"
                for name, term in inputs.items()
            )
            reply = _yices(query.replace("(check-sat)", f"{given}(check-sat)"), 10)
            if reply.startswith("sat\n"):
                return reply
    return _yices(query, 0)


if __name__ == "__main__":
    print(solve(Path(sys.argv[1]).read_text("utf-8")), end="")
