"""Fail if the restatement over integers loses a solution, since a false claim could then pass.

It runs in halmos's own environment, on seeded random formulas whose truth z3 works out on words.
"""

import operator
import sys
from random import Random
from typing import Any

import z3

from scripts.proofs.integers import Restatement

_CASES = 600
_OPERATIONS = (
    *(operator.add, operator.sub, operator.mul, operator.xor, operator.and_, z3.UDiv, z3.URem),
    lambda x, y: ~x + y,
    lambda x, y: z3.UDiv(x * y, x),
    lambda x, y: z3.If(x <= y, x, y),
    lambda x, y: y ^ (x ^ y) * z3.If(z3.ULE(x, y), z3.BitVecVal(1, 256), 0),
    lambda x, y: z3.Concat(z3.Extract(199, 40, x), z3.Extract(95, 0, y)),
    lambda x, y: z3.Concat(z3.BitVecVal(0, 192), z3.Extract(63, 0, x)) * y,
)


def _edge(dice: Random) -> Any:
    """A word at or near a place where arithmetic wraps, or any word of some width."""
    width = dice.choice((0, 1, 14, 64, 96, 128, 255, 256))
    near = (1 << width) + dice.choice((-2, -1, 0, 1))
    return z3.BitVecVal(dice.choice((near, dice.getrandbits(width))), 256)


def _word(dice: Random, inputs: list[Any], depth: int) -> Any:
    if depth == 0:
        return dice.choice([*inputs, _edge(dice)])
    parts = (_word(dice, inputs, dice.randrange(depth)) for _ in range(2))
    return dice.choice(_OPERATIONS)(*parts)


def _keeps_its_solution(dice: Random) -> bool:
    inputs = z3.BitVecs("x y z", 256)
    solution = [(each, _edge(dice)) for each in inputs]
    word = _word(dice, inputs, 3)
    restated = Restatement()
    for each, value in solution:
        restated.add(z3.ULE(each, value if dice.random() < 0.5 else -1))
    restated.add(word == z3.simplify(z3.substitute(word, *solution)))
    for each, value in solution:
        restated.add(each == value)
    restated.linear.add(restated.products)
    return bool(restated.linear.check() != z3.unsat)


if __name__ == "__main__":
    for seed in range(_CASES):
        if not _keeps_its_solution(Random(seed)):
            sys.exit(f"The restatement loses the solution of case {seed}.")
    print(f"The restatement keeps the solutions of {_CASES} random formulas.")
