"""Linear forms and affine addresses must hold the true value of any expression, wrapped or not."""

from itertools import product
from random import Random

import pytest

from asmloom.verify.core import bits, graph
from asmloom.verify.core.affine import Affines
from asmloom.verify.core.violation import Violation
from asmloom.verify.provers import solver
from asmloom.verify.provers.arithmetic import Arithmetic
from asmloom.verify.provers.forms import ONE, tight

WIDTH = 8


def corrections(random, x, constant):
    """The ways to add a constant to x or not, by its size or its parity."""
    moved, limit = bits.add(x, constant), bits.const(random.randint(-6, 6), WIDTH)
    below = random.choice((bits.slt, bits.ult))(*random.sample((x, limit), 2))
    masks = [bits.ashr(random.choice((x, moved, bits.sub(limit, x))), 7), bits.sext(below, WIDTH)]
    masks += [bits.neg(bits.zext(flag, WIDTH)) for flag in (below, bits.extract(x, 0, 1))]
    join = random.choice((bits.add, bits.sub))
    return [
        bits.apply(random.choice(("umin", "umax", "smin", "smax")), x, moved),
        bits.ite(below, x, moved),
        *(join(x, bits.and_(mask, constant)) for mask in masks),
    ]


def expressions(random, corrected=False):
    """Two small unknowns, and a chain of 8-bit arithmetic on them."""
    lows = [random.choice((0, 0, 3, -4, -128)) for _ in range(2)]
    spans = [random.choice((1, 6, 6)) for _ in lows]
    variables = [graph.Variable("x", i, low, low + spans[i]) for i, low in enumerate(lows)]
    pool = [graph.unknown(variable, WIDTH, secret=False) for variable in variables]
    for _ in range(8):
        a, b = random.choice(pool[-3:]), random.choice(pool)
        constant = bits.const(random.choice((2, 3, 16, 17, random.getrandbits(WIDTH))), WIDTH)
        extend, count = random.choice((bits.sext, bits.zext)), random.randint(1, 7)
        wide = bits.mul(extend(a, 16), extend(constant, 16))
        choices = [bits.add(a, b), bits.sub(a, b), bits.add(a, constant), bits.mul(a, constant)]
        choices += [bits.ashr(a, count), bits.lshr(a, count), bits.shl(a, count), bits.not_(a)]
        choices += [bits.extract(wide, 8, 8), bits.and_(a, bits.const(0x3C, WIDTH)), bits.mul(a, b)]
        choices += 2 * corrections(random, a, constant) if corrected else []
        pool.append(random.choice(choices))
    ranges = [range(x.low, x.high + 1) for x in variables]
    return pool, [dict(zip(variables, values, strict=True)) for values in product(*ranges)]


class Recorded(Arithmetic):
    """Notes the node and the form that each atom of a choice was made for."""

    def __init__(self, modulus):
        super().__init__(modulus)
        self.choices = {}

    def _by_cases(self, node, subject, pieces):
        form = super()._by_cases(node, subject, pieces)
        (bounded,) = form.scaled
        self.choices[bounded] = node, form
        return form


def choose(atom, node, form, inputs, values):
    """The value in the atom's range that the node holds, and the steps that it takes to reach."""
    (word,) = graph.evaluate([node], inputs)
    values[atom] = atom.low + (word - atom.low) % (1 << node.width)
    for steps in form.exact.keys() - values.keys():
        values[steps] = 0
        values[steps] = (values[atom] - total(form.exact, values)) // form.exact[steps]
    assert total(form.exact, values) == values[atom]


def atom_values(arithmetic, inputs):
    """Works out every atom from what it stands for."""
    values = {ONE: 1} | {atom: inputs[x] for x, atom in arithmetic.inputs.items()}
    divisions = {pair[0]: (key, pair[1]) for key, pair in arithmetic._quotients.items()}
    derived = [*divisions, *arithmetic.named, *arithmetic._products.values(), *arithmetic.choices]
    for atom in sorted(derived, key=lambda atom: atom.serial):
        if atom in divisions:
            (k, terms), remainder = divisions[atom]
            values[atom], values[remainder] = divmod(total(dict(terms), values), 1 << k)
        elif atom in arithmetic.choices:
            choose(atom, *arithmetic.choices[atom], inputs, values)
        elif atom.definition:
            values[atom] = total(atom.definition.exact, values)
        else:
            factors = [values[factor] for factor in atom.factors]
            values[atom] = factors[0] * factors[-1]
    assert all(atom.low <= value <= atom.high for atom, value in values.items())
    return values


def total(terms, values):
    return sum(coefficient * values[atom] for atom, coefficient in terms.items())


@pytest.mark.parametrize("modulus", [None, 17])
@pytest.mark.parametrize("corrected", [False, True])
def test_forms_hold_the_true_value(modulus, corrected):
    random, read = Random(modulus or 0), 0
    for _ in range(300):
        nodes, assignments = expressions(random, corrected)
        arithmetic = Recorded(modulus)
        try:
            forms = [tight(*form) for form in arithmetic.integers(nodes, is_signed=True)]
        except Violation:
            assert corrected  # a comparison of a value that is itself a mask, say
            continue
        read += 1
        for inputs in assignments:
            values = atom_values(arithmetic, inputs)
            for form, word in zip(forms, graph.evaluate(nodes, inputs), strict=True):
                value = graph.signed(word, WIDTH)
                assert total(form.exact, values) == value
                if (
                    not corrected or form.scaled.keys() <= values.keys()
                ):  # Plantard's has a stand-in
                    assert total(form.scaled, values) == value << form.shift
                assert form.low <= value <= form.high
    assert read > 150


def test_affine_forms_hold_the_true_value():
    random = Random(0)
    for _ in range(200):
        nodes, assignments = expressions(random)
        for node in (bits.zext(nodes[-1], 16), bits.sext(nodes[-2], 16), nodes[4]):
            form = Affines().of(node)
            low, high = form.bounds()
            for inputs in assignments[::4]:
                word, *terms = graph.evaluate([node, *form.terms], inputs)
                value = form.constant + total(form.terms, dict(zip(form.terms, terms, strict=True)))
                assert value % (1 << node.width) == word
                assert low <= value <= high


def test_a_query_that_runs_out_of_time_is_no_proof(monkeypatch):
    x, y = (graph.unknown(graph.Variable("x", i, 0, 4095), 12, secret=False) for i in range(2))
    claim = bits.ult(bits.mul(bits.zext(x, 24), bits.zext(y, 24)), bits.const(4095**2 + 1, 24))
    monkeypatch.setattr(solver, "_SECONDS", 0)
    with pytest.raises(Violation, match="gave up"):
        solver.counterexample(claim)
