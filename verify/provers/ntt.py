"""Proves that each output of a transform is congruent to its row of the transform's matrix."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..core.graph import Variable
from ..core.machine import Machine
from ..core.violation import Violation
from ..functions import Ntt
from .arithmetic import Arithmetic, check_bounds, explain_stray
from .forms import ONE, Atom, Form
from .outputs import last_store

Row = NDArray[np.int64]
"""A coefficient mod q for each input, then a constant term. As q < 2^31, products fit."""


def prove_ntt(machine: Machine, f: Ntt) -> None:
    arithmetic = Arithmetic(f.q)
    outputs = arithmetic.outputs(machine, f.output)
    low, high = machine.contract.argument(f.input).input_range
    inputs = [Variable(f.input, i, low, high) for i in range(f.n)]
    columns = {arithmetic.input(variable): i for i, variable in enumerate(inputs)} | {ONE: f.n}
    named: dict[Atom, Row | Atom] = {}

    def residues(form: Form) -> Row | Atom:
        """The form's row, or else the oldest atom that keeps it from having one."""
        row, strays = np.zeros(f.n + 1, np.int64), []
        for atom, coefficient in form.exact.items():
            if not (factor := coefficient % f.q):
                continue
            if atom in columns:
                row[columns[atom]] = (int(row[columns[atom]]) + factor) % f.q
            elif isinstance(inner := named.get(atom, atom), Atom):
                strays.append(inner)
            else:
                row += inner * factor
                row -= row // f.q * f.q  # several times faster than %
        return min(strays, key=lambda atom: (not atom.wraps, atom.serial)) if strays else row

    for atom in arithmetic.named:
        assert atom.definition
        named[atom] = residues(atom.definition)
    for position, (output, wanted) in enumerate(zip(outputs, _matrix(f), strict=True)):
        row, label = residues(output), f"{f.output}[{position}]"
        if isinstance(row, Atom):
            raise explain_stray(row, label, last_store(machine, f.output, position))
        for column in np.flatnonzero(row != wanted)[:1]:
            term = f"{f.input}[{column}]" if column < f.n else "the constant 1"
            raise Violation(
                "function",
                f"{label} holds {row[column]} times {term} mod {f.q}, not {wanted[column]} times",
                last_store(machine, f.output, position),
                [{variable: min(max(1, low), high) for variable in inputs[column : column + 1]}],
            )
    check_bounds(machine, f.output, outputs)


def _matrix(f: Ntt) -> Iterator[Row]:
    """Straight from the definition: block i evaluates at root^(2 brv(i) + 1)."""
    blocks = 1 << f.depth
    degree = f.n // blocks
    scale = f.scale * pow(blocks, -1, f.q) if f.inverse else f.scale
    powers = np.array([scale * pow(f.root, e, f.q) % f.q for e in range(2 * blocks)], np.int64)
    points = np.array([2 * int(f"{i:0{f.depth}b}"[::-1], 2) + 1 for i in range(blocks)])
    natural, transformed = np.arange(f.n), np.array(f.positions)
    for output in range(f.n):
        coefficient, index = (
            (natural[output], transformed) if f.inverse else (natural, transformed[output])
        )
        exponents = points[index // degree] * (coefficient // degree) * (-1 if f.inverse else 1)
        row = powers[exponents % (2 * blocks)] * (index % degree == coefficient % degree)
        yield np.append(row, 0)
