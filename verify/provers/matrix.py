"""Multiplies out linear forms mod q, a few columns of their matrix at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .forms import Atom, Form

Array = NDArray[np.int64]
"""Residues mod q, or indices. As q < 2^31, a product and a residue add up within 64 bits."""

_ENTRIES_AT_ONCE = 1 << 22


class LinearMap:
    """Numbered rows: one for each unknown, then sums of multiples of earlier rows."""

    def __init__(self, q: int, unknowns: Sequence[Atom], named: Sequence[Atom]) -> None:
        self._q, self._unknowns = q, len(unknowns)
        self._rows: dict[Atom, int | Atom] = {atom: row for row, atom in enumerate(unknowns)}
        self._depths = [0] * len(unknowns)
        # Rows of one depth and length are computed together: each is its number, then its terms.
        self._batches: dict[tuple[int, int], list[list[int]]] = defaultdict(list)
        for atom in named:
            assert atom.definition
            self._rows[atom] = self.add_row(atom.definition)

    def add_row(self, form: Form) -> int | Atom:
        """The form's row, or else the oldest atom that keeps it from having one."""
        sources, factors, strays = [], [], []
        for atom, coefficient in form.exact.items():
            if not (factor := coefficient % self._q):
                continue
            if isinstance(source := self._rows.get(atom, atom), Atom):
                strays.append(source)
            else:
                sources.append(source)
                factors.append(factor)
        if strays:
            return min(strays, key=lambda atom: (not atom.wraps, atom.serial))
        if factors == [1]:
            return sources[0]
        row, depth = len(self._depths), 1 + max((self._depths[s] for s in sources), default=0)
        self._depths.append(depth)
        self._batches[depth, len(sources)].append([row, *sources, *factors])
        return row

    def columns(self, rows: Sequence[int]) -> Iterator[tuple[Array, Array]]:
        """Some unknowns' numbers and their coefficients in these rows, until all are done."""
        q, width = self._q, max(1, _ENTRIES_AT_ONCE // len(self._depths))
        batches = [np.array(batch, np.int64).T for _, batch in sorted(self._batches.items())]
        for start in range(0, self._unknowns, width):
            columns = np.arange(start, min(start + width, self._unknowns), dtype=np.int64)
            entries = np.zeros((len(self._depths), len(columns)), np.int64)
            entries[columns, columns - start] = 1
            for batch in batches:
                total = np.zeros((batch.shape[1], len(columns)), np.int64)
                for sources, factors in zip(*np.split(batch[1:], 2), strict=True):
                    total += entries[sources] * factors[:, None]
                    total -= total // q * q  # several times faster than %
                entries[batch[0]] = total
            yield columns, entries[rows]
