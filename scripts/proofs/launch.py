"""Start halmos 0.3.3 with changes that only make it faster.

It runs in halmos's own environment, and takes halmos's arguments.
"""

import sys
from copy import copy, deepcopy
from typing import Any

import z3
from halmos.__main__ import main
from halmos.sevm import CallContext, Exec, Path
from halmos.solve import SMTQuery, refine

from scripts.proofs.integers import Restatement

_abstract_query = Path.to_smt2
_plain_check = Path.check
_slow_select = Exec.select
_writes: dict[int, tuple[Any, int | None, Any, int]] = {}
"""By the id of a mapping's version: it, the number that was its last key, and the one before."""


def _no_variables(_path: Any, _term: Any) -> set[Any]:
    """Halmos copies an index of each constraint's variables at every branch, which is most of its
    time. It uses that only to pick which of the set-up's constraints may prune a branch.
    """
    return set()


def _exact_query(path: Any, options: Any) -> Any:
    """Halmos would first ask with products and quotients left unknown, and then ask again."""
    return refine(_abstract_query(path, options))


def _check(path: Any, branch: Any) -> Any:
    """Halmos cannot rule out `Math.mulDiv`'s branch for huge products, and would follow it."""
    if "f_evm_bvurem_512" in branch.sexpr():
        words = z3.Solver()
        words.add(*path.conditions, branch)
        restated = Restatement()
        for assertion in z3.parse_smt2_string(refine(SMTQuery(words.to_smt2(), [])).smtlib):
            restated.add(assertion)
        if restated.linear.check() == z3.unsat:
            return z3.unsat
    return _plain_check(path, branch)


def _number(word: Any) -> int | None:
    word = z3.simplify(word)
    return word.as_long() if z3.is_bv_value(word) else None


def _select(state: Any, array: Any, key: Any, arrays: Any, symbolic: bool = False) -> Any:
    """Halmos would ask z3 about each write to a mapping, even where both keys are plain numbers."""
    if (wanted := _number(key)) is not None:
        version = array.get_id()
        while version in _writes or array in arrays:
            if version not in _writes:
                before, written, _ = arrays[array].children()
                _writes[version] = (array, _number(written), before, before.get_id())
            _, fixed, before, earlier = _writes[version]
            if fixed is None or fixed == wanted:
                break
            array, version = before, earlier
    return _slow_select(state, array, key, arrays, symbolic)


def _copy_call(call: Any, memo: dict[int, Any]) -> Any:
    """A branch would copy the record of every earlier call, though none changes once it is over."""
    twin = copy(call)
    twin.output, twin.prank = deepcopy(call.output, memo), deepcopy(call.prank, memo)
    twin.trace = list(call.trace)
    return twin


if __name__ == "__main__":
    Path.get_var_set = _no_variables
    Path.to_smt2 = _exact_query
    Path.check = _check
    Exec.select = _select
    CallContext.__deepcopy__ = _copy_call
    sys.exit(main())
