"""Keccak's rounds in registers, for three-input instructions that overwrite their first input."""

from ..operands import Memory, Register, Step
from .constants import ROTATIONS, source_of
from .resident import ResidentStream

# Chi may read its second input either before or after that is overwritten, as the two differ only
# where the third is zero. In this order, only the first lane is needed after its turn.
_CHI_ORDER = (1, 3, 0, 2, 4)


class TernaryStream(ResidentStream):
    """Every step works in place, so a round copies one lane for theta and five for chi."""

    def round(self, number: int, constant: Memory) -> tuple[Step, ...]:
        self._theta()
        for y, first in enumerate(self._rho_and_pi()):
            self._chi(y, first)
        self._steps.do("bit_xor", self._lanes[0, 0], self._lanes[0, 0], constant)
        return self._steps.take()

    def _theta(self) -> None:
        """A column's sums overwrite its lanes 0 and 3, which are then rebuilt from 1 and 4.

        That destroys the parity, so columns go from right to left. The rightmost parity is needed
        last of all, and has a register of its own.
        """
        steps = self._steps
        *columns, rightmost = ([self._lanes[x, y] for y in range(5)] for x in range(5))
        for column in columns:
            self._fold(column[0], *column[1:3])
            self._fold(column[3], column[0], column[4])
        parities = [*(column[3] for column in columns), steps.value("xor3", *rightmost[:3])]
        self._fold(parities[4], *rightmost[3:])
        rotated = [steps.value("rotate64", parities[(x + 1) % 5], 1) for x in range(5)]
        for lane in rightmost:
            self._fold(lane, parities[3], rotated[4])
        for x, (a, b, c, d, e) in reversed(list(enumerate(columns))):
            effect = parities[x - 1], rotated[x]
            self._fold(e, *effect)
            self._fold(b, *effect)
            self._fold(d, a, e)
            self._fold(a, b, c)
            self._fold(c, *effect)

    def _fold(self, total: Register, *terms: Register) -> None:
        self._steps.do("xor3", total, total, *terms)

    def _rho_and_pi(self) -> list[Register]:
        """Gives the lane of each row that chi takes first, in a spare register.

        Pi is walked backwards from each of these, so that every move fills the place just left.
        """
        steps, lanes = self._steps, self._lanes
        firsts = {(_CHI_ORDER[0], y): steps.fresh() for y in range(5)}
        for place, register in firsts.items():
            while True:
                place = source_of(*place)
                steps.do("rotate64", register, lanes[place], ROTATIONS[place])
                if place in firsts:
                    break
                register = lanes[place]
        return list(firsts.values())

    def _chi(self, y: int, first: Register) -> None:
        row = [first if x == _CHI_ORDER[0] else self._lanes[x, y] for x in range(5)] * 2
        for x in _CHI_ORDER:
            self._steps.do("chi", self._lanes[x, y], *row[x : x + 3])
