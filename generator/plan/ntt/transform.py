"""The mathematics of an NTT: which coefficients meet in each layer, and by which twiddle."""

from dataclasses import dataclass

from ...describe.arithmetic import Ring
from ...formula import bit_reversed


@dataclass(frozen=True)
class Transform:
    """Layers count from 0 at the widest distance, whichever way the transform runs.

    A forward transform that multiplies first, or an inverse that multiplies last, splits x^n + 1
    directly. The other two are cyclic transforms, with each coefficient weighted by a power of
    the root.
    """

    ring: Ring
    inverse: bool
    multiplies_first: bool
    scale: int

    @property
    def is_weighted(self) -> bool:
        return self.inverse == self.multiplies_first

    def distance(self, layer: int) -> int:
        return self.ring.n >> layer + 1

    def twiddle(self, layer: int, index: int) -> int:
        """For the butterfly whose first coefficient is `index`."""
        depth, distance = self.ring.depth, self.distance(layer)
        if self.is_weighted:
            return self._root_power(self._block(index % distance) << layer + 1)
        node = (1 << layer) + index // (2 * distance)
        twiddle = self._root_power(bit_reversed(node, depth))
        return twiddle * (self._factor if self.inverse and layer == 0 else 1) % self.ring.q

    def weight(self, index: int) -> int:
        """The factor for a coefficient before a forward transform or after an inverse one."""
        if self.is_weighted:
            return self._root_power(self._block(index)) * self._factor % self.ring.q
        # The upper half has taken the factor with its last twiddle.
        return 1 if self.inverse and index >= self.ring.n // 2 else self._factor

    @property
    def _factor(self) -> int:
        return self.scale * pow(2, -self.ring.depth * self.inverse, self.ring.q) % self.ring.q

    def _block(self, index: int) -> int:
        return index // (self.ring.n >> self.ring.depth)

    def _root_power(self, exponent: int) -> int:
        return pow(self.ring.zeta, -exponent if self.inverse else exponent, self.ring.q)
