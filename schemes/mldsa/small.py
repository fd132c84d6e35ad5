"""The tables of the small driver's transforms in C, mod 257 and 769."""

from dataclasses import dataclass

from ...generator.formula import bit_reversed, centered

_PAIRS = 128  # of coefficients


@dataclass(frozen=True)
class SmallRing:
    q: int
    q_inverse: int
    scale: int
    zetas: tuple[int, ...]


def small_ring(q: int) -> SmallRing:
    zeta = next(root for root in range(2, q) if pow(root, _PAIRS, q) == q - 1)
    powers = (pow(zeta, bit_reversed(node, 7), q) for node in range(_PAIRS))
    zetas = tuple(centered(power << 16, q) for power in powers)
    return SmallRing(q, pow(q, -1, 2**16), centered(2**32 // _PAIRS, q), zetas)
