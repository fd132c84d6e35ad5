"""Exact linear forms over bounded integer atoms."""

from dataclasses import dataclass
from typing import NamedTuple

from ..core.graph import Variable


@dataclass(eq=False, slots=True)
class Atom:
    """An integer in [low, high]: an input, a form's name, a product, a quotient or a remainder."""

    low: int
    high: int
    serial: int
    variable: Variable | None = None
    definition: "Form | None" = None
    factors: frozenset["Atom"] = frozenset()
    # For a quotient: what was divided, and the instruction that computed that.
    dividend: "Form | None" = None
    origin: int | None = None
    # Whether the quotient counts the times that a value wrapped around.
    wraps: bool = False
    division: "Division | None" = None
    # Whether it depends on how a comparison came out. `origin` is then where.
    is_choice: bool = False

    @property
    def both_factors(self) -> tuple["Atom", "Atom"]:
        """A square has its one factor twice."""
        first, *others = self.factors
        return first, others[0] if others else first


ONE = Atom(1, 1, -1)
Terms = dict[Atom, int]


class Division(NamedTuple):
    """numerator = 2^shift * quotient + remainder"""

    numerator: Terms
    shift: int
    remainder: Atom


class Form(NamedTuple):
    """One integer, written in two ways, and an interval that holds it.

    `exact` is a sum over inputs and quotients, which shows congruences. `scaled` / 2^`shift` is a
    sum over inputs and remainders, which shows bounds: only there do Barrett's terms cancel.
    While there are no quotients the two are one object.
    """

    exact: Terms
    scaled: Terms
    shift: int
    low: int
    high: int


def constant(value: int) -> Form:
    terms = {ONE: value} if value else {}
    return Form(terms, terms, 0, value, value)


def of_atom(atom: Atom) -> Form:
    terms = {atom: 1}
    return Form(terms, terms, 0, atom.low, atom.high)


def extent(terms: Terms) -> tuple[int, int]:
    low = high = 0
    for atom, coefficient in terms.items():
        if coefficient > 0:
            low += coefficient * atom.low
            high += coefficient * atom.high
        else:
            low += coefficient * atom.high
            high += coefficient * atom.low
    return low, high


def tight(exact: Terms, scaled: Terms, shift: int, low: int, high: int) -> Form:
    least, most = extent(scaled)
    return Form(exact, scaled, shift, max(low, -(-least >> shift)), min(high, most >> shift))


def combine(a: Terms, a_factor: int, b: Terms, b_factor: int) -> Terms:
    total = a.copy() if a_factor == 1 else {atom: c * a_factor for atom, c in a.items()}
    for atom, coefficient in b.items():
        if value := total.get(atom, 0) + coefficient * b_factor:
            total[atom] = value
        else:
            total.pop(atom, None)
    return total


def plus(a: Form, b: Form, factor: int = 1) -> Form:
    """a + factor * b"""
    ends = (b.low * factor, b.high * factor)
    low, high = a.low + ends[factor < 0], a.high + ends[factor > 0]
    exact = combine(a.exact, 1, b.exact, factor)
    if a.scaled is a.exact and b.scaled is b.exact:
        return Form(exact, exact, 0, low, high)
    shift = max(a.shift, b.shift)
    scaled = combine(a.scaled, 1 << shift - a.shift, b.scaled, factor << shift - b.shift)
    return tight(exact, scaled, shift, low, high)


def times(a: Form, factor: int) -> Form:
    if not factor:
        return constant(0)
    exact = {atom: c * factor for atom, c in a.exact.items()}
    scaled = exact if a.scaled is a.exact else {atom: c * factor for atom, c in a.scaled.items()}
    ends = (a.low * factor, a.high * factor)
    return Form(exact, scaled, a.shift, ends[factor < 0], ends[factor > 0])


def floor_of_a_bit(terms: Terms, k: int) -> Terms | None:
    """floor(terms / 2^k), if they hold one input with two values: the line through both."""
    atom, *others = terms.keys() - {ONE}
    if others or not atom.variable or atom.high != atom.low + 1:
        return None
    first, second = (terms[atom] * x + terms.get(ONE, 0) >> k for x in (atom.low, atom.high))
    return combine({}, 1, {atom: second - first, ONE: first - (second - first) * atom.low}, 1)


def linear_floor(terms: Terms, k: int) -> Terms | None:
    """floor(terms / 2^k) with no new quotient, where it undoes the rounding of the newest one.

    This is Plantard's argument. With that quotient written out, the terms lie so near to a multiple
    of 2^k that what is left over cannot carry.
    """
    quotients = [atom for atom, c in terms.items() if atom.division and c % (1 << k)]
    if not quotients:
        return None
    newest = max(quotients, key=lambda atom: atom.serial)
    assert newest.division
    numerator, shift, remainder = newest.division
    zero = numerator | {remainder: -1, newest: -(1 << shift)}
    floor = floor_without_carry(combine(terms, 1 << shift, zero, terms[newest]), k + shift)
    return None if floor is None or remainder in floor else floor


def floor_without_carry(terms: Terms, k: int) -> Terms | None:
    """floor(terms / 2^k), if their distance from the nearest multiples of 2^k cannot carry."""
    nearest = {atom: n for atom, c in terms.items() if (n := c + (1 << k - 1) >> k)}
    least, most = extent(combine(terms, 1, nearest, -(1 << k)))
    return combine(nearest, 1, {ONE: 1}, least >> k) if least >> k == most >> k else None


def extreme_inputs(form: Form) -> list[dict[Variable, int]]:
    """Inputs that drive the form's linear part to its top, and to its bottom."""
    weights = {atom: c / (1 << form.shift) for atom, c in form.scaled.items()}
    while named := [atom for atom in weights if atom.definition]:
        for atom in named:
            assert atom.definition
            weight = weights.pop(atom)
            for inner, c in atom.definition.scaled.items():
                share = weight * (c / (1 << atom.definition.shift))
                weights[inner] = weights.get(inner, 0) + share
    return [
        {
            atom.variable: atom.high if weight * direction > 0 else atom.low
            for atom, weight in weights.items()
            if atom.variable
        }
        for direction in (1, -1)
    ]
