"""Proves products in the small rings that an incomplete transform leaves."""

from collections import Counter
from collections.abc import Callable
from itertools import product

from ..core.graph import Variable
from ..core.machine import Machine
from ..core.violation import Violation
from ..functions import Basemul, Blocks, Matrices
from .arithmetic import Arithmetic, check_bounds, explain_stray
from .forms import ONE, Atom, Terms
from .outputs import last_store

Monomial = tuple[Variable, ...]  # sorted
Polynomial = dict[Monomial, int]
_MOST_MONOMIALS = 4096


class _Stray(Exception):
    def __init__(self, atom: Atom) -> None:
        self.atom = atom


def prove_matrices(machine: Machine, f: Matrices) -> None:
    element = _elements(machine, f)

    def wanted(position: int) -> Polynomial:
        index, factor = _entry(f, *divmod(position, f.n))
        return {(element(f.input, index),): factor}

    _prove(machine, f, wanted)


def prove_basemul(machine: Machine, f: Basemul) -> None:
    element = _elements(machine, f)

    def wanted(position: int) -> Polynomial:
        row, terms = position % f.degree, {}
        columns = range(position - row, position - row + f.degree)
        for start, column in product(range(0, f.terms * f.n, f.n), columns):
            index, factor = _entry(f, row, column)
            index += start
            if f.asymmetric:
                index, factor = f.degree * start + row * f.n + column, 1
            pair = element(f.left, start + column), element(f.right, index)
            terms[tuple(sorted(pair))] = f.scale * factor
        return terms

    _prove(machine, f, wanted)


def _entry(f: Blocks, row: int, column: int) -> tuple[int, int]:
    """Which coefficient, times what, is coefficient `row` of x^power times the column's block."""
    block, power = divmod(column, f.degree)
    return block * f.degree + (row - power) % f.degree, f.point(block) if power > row else 1


def _elements(machine: Machine, f: Blocks) -> Callable[[str, int], Variable]:
    """Finds a buffer's element by its index in the standard order."""
    places = {index: place for place, index in enumerate(f.positions)}

    def element(name: str, index: int) -> Variable:
        place = index - index % f.n + places[index % f.n]
        return Variable(name, place, *machine.contract.argument(name).input_range)

    return element


def _prove(machine: Machine, f: Blocks, wanted: Callable[[int], Polynomial]) -> None:
    outputs, expander = Arithmetic(f.q).outputs(machine, f.output), _Expander(f.q)
    standard = [start + i for start in range(0, len(outputs), f.n) for i in f.positions]
    for position, output in enumerate(outputs):
        label, store = f"{f.output}[{position}]", last_store(machine, f.output, position)
        try:
            found = expander.terms(output.exact)
        except _Stray as stray:
            raise explain_stray(stray.atom, label, store) from None
        if found != expander.reduced(wanted(standard[position])):
            raise Violation("function", f"{label} is not what the contract defines", store)
    check_bounds(machine, f.output, outputs)


class _Expander:
    """Writes out names and products, mod q."""

    def __init__(self, q: int) -> None:
        self._q = q
        self._known: dict[Atom, Polynomial] = {ONE: {(): 1}}

    def reduced(self, polynomial: Polynomial) -> Polynomial:
        return {monomial: c % self._q for monomial, c in polynomial.items() if c % self._q}

    def terms(self, terms: Terms) -> Polynomial:
        total: Counter[Monomial] = Counter()
        for atom, factor in terms.items():
            if factor % self._q:
                total.update({monomial: c * factor for monomial, c in self._atom(atom).items()})
        return self.reduced(total)

    def _atom(self, atom: Atom) -> Polynomial:
        if atom not in self._known:
            self._known[atom] = self._expand(atom)
        return self._known[atom]

    def _expand(self, atom: Atom) -> Polynomial:
        if atom.variable:
            return {(atom.variable,): 1}
        if atom.definition:
            return self.terms(atom.definition.exact)
        if not atom.factors:
            raise _Stray(atom)
        left, right = (self._atom(factor) for factor in atom.both_factors)
        if len(left) * len(right) > _MOST_MONOMIALS:
            raise _Stray(atom)
        total: Counter[Monomial] = Counter()
        for first, c in left.items():
            total.update({tuple(sorted(first + second)): c * d for second, d in right.items()})
        return self.reduced(total)
