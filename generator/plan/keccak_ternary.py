"""Keccak's rounds in registers, for three-input instructions that overwrite their first input."""

from .keccak_constants import ROTATIONS, Lane, source_of
from .keccak_resident import ResidentStream
from .operands import Memory, Step

_FIRST_MOVED: Lane = (1, 0)


class TernaryStream(ResidentStream):
    """Every step works in place, so a round copies only what must be read once more."""

    def round(self, number: int, constant: Memory) -> tuple[Step, ...]:
        self._theta()
        self._rho_and_pi()
        for y in range(5):
            self._chi(y)
        self._steps.do("bit_xor", self._lanes[0, 0], self._lanes[0, 0], constant)
        return self._steps.take()

    def _theta(self) -> None:
        """Each lane takes both parities at once, and their sum is never formed."""
        steps = self._steps
        columns = [[self._lanes[x, y] for y in range(5)] for x in range(5)]
        parities = [steps.value("xor3", *column[:3]) for column in columns]
        for parity, column in zip(parities, columns, strict=True):
            steps.do("xor3", parity, parity, *column[3:])
        for x, column in enumerate(columns):
            rotated = steps.value("rotate64", parities[(x + 1) % 5], 1)
            for lane in column:
                steps.do("xor3", lane, lane, parities[x - 1], rotated)

    def _rho_and_pi(self) -> None:
        """Pi is one cycle of 24 lanes. Walked backwards, each move fills the place just left."""
        steps, lanes, place = self._steps, self._lanes, _FIRST_MOVED
        displaced = steps.value("copy", lanes[place])
        while (source := source_of(*place)) != _FIRST_MOVED:
            steps.do("rotate64", lanes[place], lanes[source], ROTATIONS[source])
            place = source
        steps.do("rotate64", lanes[place], displaced, ROTATIONS[source])

    def _chi(self, y: int) -> None:
        row = [self._lanes[x, y] for x in range(5)]
        row += [self._steps.value("copy", lane) for lane in row[:2]]
        for x in range(5):
            self._steps.do("chi", row[x], *row[x : x + 3])
