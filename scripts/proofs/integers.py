"""Restate a query about 256-bit words as one about integers, where money's arithmetic is easy.

Every solution of the query is one of the restatement, so if that has none, nor has the query. The
reverse does not hold: a hash, a storage read or any other term that is not arithmetic becomes an
unknown of its width.
"""

from collections.abc import Callable
from functools import reduce
from itertools import permutations
from math import prod
from typing import Any, NamedTuple

import z3

_PROBE_MILLISECONDS = 2000
_LIKELY_WIDTHS = (16, 24, 32, 64, 96, 128, 160, 192, 224)
_TIMES = z3.Function("times", z3.IntSort(), z3.IntSort(), z3.IntSort())
_CONNECTIVES: dict[int, Callable[..., Any]] = {
    z3.Z3_OP_TRUE: lambda: z3.BoolVal(True),
    z3.Z3_OP_FALSE: lambda: z3.BoolVal(False),
    z3.Z3_OP_NOT: z3.Not,
    z3.Z3_OP_AND: z3.And,
    z3.Z3_OP_OR: z3.Or,
    z3.Z3_OP_ITE: z3.If,
}


class Number(NamedTuple):
    """An integer term, and the least and most that it can be."""

    term: Any
    low: int
    high: int


def _constant(value: int) -> Number:
    return Number(z3.IntVal(value), value, value)


class Restatement:
    """A query's assertions, taken in order. Earlier ones simplify those that follow."""

    def __init__(self) -> None:
        self.linear = z3.SimpleSolver()
        """The assertions, with only bounds on each product of two unknowns."""
        self.products: list[Any] = []
        """What each such product really is."""
        self.linear.set(timeout=_PROBE_MILLISECONDS)
        self._numbers: dict[Any, Number] = {}
        self._truths: dict[Any, Any] = {}

    def add(self, assertion: Any) -> None:
        """Assert a formula about words."""
        self.linear.add(self.truth(assertion))

    def truth(self, formula: Any) -> Any:
        """A formula about words, as one about integers."""
        if formula not in self._truths:
            self._truths[formula] = self._restate_formula(formula)
        return self._truths[formula]

    def number(self, word: Any) -> Number:
        """A word's unsigned value."""
        if word not in self._numbers:
            self._numbers[word] = self._restate_word(word)
        return self._numbers[word]

    def _restate_formula(self, formula: Any) -> Any:
        kind, parts = formula.decl().kind(), formula.children()
        if kind in _CONNECTIVES:
            return _CONNECTIVES[kind](*map(self.truth, parts))
        if kind == z3.Z3_OP_EQ and z3.is_bool(parts[0]):
            return self.truth(parts[0]) == self.truth(parts[1])
        if kind == z3.Z3_OP_EQ and z3.is_bv(parts[0]):
            return self.number(parts[0]).term == self.number(parts[1]).term
        if kind == z3.Z3_OP_ULEQ:
            return self.number(parts[0]).term <= self.number(parts[1]).term
        if kind == z3.Z3_OP_SLEQ:
            return self._signed(parts[0]) <= self._signed(parts[1])
        return z3.FreshBool()

    def _restate_word(self, word: Any) -> Number:  # noqa: C901
        parts, size = word.children(), 1 << word.size()
        match word.decl().kind():
            case z3.Z3_OP_BNUM:
                return _constant(word.as_long())
            case z3.Z3_OP_ITE:
                return _either(self.truth(parts[0]), *map(self.number, parts[1:]))
            case z3.Z3_OP_BADD:
                return self._wrap(reduce(_plus, map(self._addend, parts)), size)
            case z3.Z3_OP_BMUL:
                return self._wrap(self._product(parts), size)
            case z3.Z3_OP_BNOT:
                return _plus(_constant(size - 1), _scaled(self.number(parts[0]), -1))
            case z3.Z3_OP_CONCAT:
                joined = _constant(0)
                for part in parts:
                    joined = _plus(_scaled(joined, 1 << part.size()), self.number(part))
                return joined
            case z3.Z3_OP_EXTRACT:
                return self._wrap(_over(self.number(parts[0]), 1 << word.params()[1]), size)
            case z3.Z3_OP_BUDIV:
                return self._quotient(self.number(parts[0]), self.number(parts[1]), size)
            case z3.Z3_OP_BUREM if z3.is_bv_value(parts[1]) and parts[1].as_long() > 0:
                return self._wrap(self.number(parts[0]), parts[1].as_long())
            case z3.Z3_OP_BXOR if len(parts) == 2:
                return self._choice(word)
        return self._bounded(z3.FreshInt(), size - 1)

    def _signed(self, word: Any) -> Any:
        value, size = self.number(word).term, 1 << word.size()
        return z3.If(value < size // 2, value, value - size)

    def _addend(self, word: Any) -> Number:
        """Any integer that wraps to the word. Subtraction arrives as adding a multiple of -1."""
        if z3.is_bv_value(word):
            return _constant(word.as_signed_long())
        if z3.is_app_of(word, z3.Z3_OP_BMUL) and z3.is_bv_value(word.arg(0)):
            return self._product(word.children())
        return self.number(word)

    def _product(self, words: list[Any]) -> Number:
        """Any integer that wraps to the words' product."""
        factor = prod(word.as_signed_long() for word in words if z3.is_bv_value(word))
        unknowns = [self.number(word) for word in words if not z3.is_bv_value(word)]
        return _scaled(reduce(self._times, unknowns, _constant(1)), factor)

    def _times(self, x: Number, y: Number) -> Number:
        for one, other in ((x, y), (y, x)):
            if one.low == one.high:
                return _scaled(other, one.low)
            if (one.low, one.high) == (0, 1):
                return _either(one.term == 1, other, _constant(0))
        x, y = self._narrowed(x), self._narrowed(y)
        product = _TIMES(x.term, y.term)
        self.linear.add(product == _TIMES(y.term, x.term))
        for one, other in ((x, y), (y, x)):
            self.linear.add(product <= one.term * other.high)
            self.linear.add(z3.Implies(other.term > 0, product >= one.term))
        self.products.append(product == x.term * y.term)
        return self._bounded(product, x.high * y.high)

    def _quotient(self, x: Number, y: Number, size: int) -> Number:
        if y.low == y.high > 0:
            return _over(x, y.low)
        quotient = self._bounded(z3.FreshInt(), x.high)
        self.linear.add(quotient.term <= x.term)
        if z3.is_app(x.term) and x.term.decl().eq(_TIMES):
            # Solidity checks a product for overflow by dividing it again.
            for one, other in (x.term.children(), x.term.children()[::-1]):
                self.linear.add(
                    z3.Implies(z3.And(y.term > 0, y.term == one), quotient.term == other)
                )
        rest = x.term - quotient.term * y.term
        self.products.append(z3.Implies(y.term > 0, z3.And(rest >= 0, rest < y.term)))
        return _either(y.term == 0, _constant(size - 1), quotient)

    def _choice(self, word: Any) -> Number:
        """An exclusive or, if it is `b ^ (mask * flag)`. That is how `Math.min` picks a number."""
        for kept, masked in permutations(word.children()):
            product = masked.arg(0) if z3.is_app_of(masked, z3.Z3_OP_EXTRACT) else masked
            for flag in product.children() if z3.is_app_of(product, z3.Z3_OP_BMUL) else ():
                if z3.is_app_of(flag, z3.Z3_OP_ITE):
                    condition, *values = flag.children()
                    ways = (z3.simplify(kept ^ z3.substitute(masked, (flag, v))) for v in values)
                    picks = (self.number(kept if z3.simplify(kept).eq(w) else w) for w in ways)
                    return _either(self.truth(condition), *picks)
        return self._bounded(z3.FreshInt(), (1 << word.size()) - 1)

    def _wrap(self, x: Number, size: int) -> Number:
        """The remainder by `size`, which costs the solver far less where it changes nothing."""
        if x.low >= 0 and x.high < size:
            return x
        if x.low == x.high:
            return _constant(x.low % size)
        if self._implies(z3.And(x.term >= 0, x.term < size)):
            return Number(x.term, max(x.low, 0), min(x.high, size - 1))
        if x.low >= -size and x.high < 2 * size:
            above = z3.If(x.term < size, x.term, x.term - size)
            return Number(z3.If(x.term < 0, x.term + size, above), 0, size - 1)
        return Number(x.term % size, 0, size - 1)

    def _narrowed(self, x: Number) -> Number:
        for width in _LIKELY_WIDTHS:
            if x.high >> width and self._implies(x.term < 1 << width):
                return x._replace(high=(1 << width) - 1)
        return x

    def _bounded(self, term: Any, high: int) -> Number:
        self.linear.add(term >= 0, term <= high)
        return Number(term, 0, high)

    def _implies(self, claim: Any) -> bool:
        return bool(self.linear.check(z3.Not(claim)) == z3.unsat)


def _plus(x: Number, y: Number) -> Number:
    if x.low == x.high == 0:
        return y
    return Number(x.term + y.term, x.low + y.low, x.high + y.high)


def _scaled(x: Number, factor: int) -> Number:
    if factor == 1:
        return x
    return Number(x.term * factor, *sorted((x.low * factor, x.high * factor)))


def _over(x: Number, divisor: int) -> Number:
    if divisor == 1:
        return x
    if x.low // divisor == x.high // divisor:
        return _constant(x.low // divisor)
    return Number(x.term / divisor, x.low // divisor, x.high // divisor)


def _either(condition: Any, x: Number, y: Number) -> Number:
    return Number(z3.If(condition, x.term, y.term), min(x.low, y.low), max(x.high, y.high))
