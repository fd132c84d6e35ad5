"""Sums of products from 32-bit multiplications alone, where the long ones take variable time."""

from collections.abc import Iterable

from ...contract import Interval
from ..operands import Memory, Register, Steps, constant
from ..request import Request

LIMB = 13  # bits
REST = 32 - 2 * LIMB
Pair = tuple[Memory | Register, Memory | Register]


class LimbSums:
    """Each factor has two limbs, and each of the three powers of 2^13 has a sum of its own.

    With q = 1 mod 2^13, a limb is its own Montgomery quotient, so the reduction goes limb by limb.
    No low limb is cut out: a whole factor stands in for it, and the excess comes off the sums.
    """

    def __init__(self, request: Request, q: int, terms: int, left: Interval, right: Interval):
        self._q = q
        a, b = ((factor.magnitude >> LIMB) + 1 for factor in (left, right))
        low, middle, high = terms << 2 * LIMB, terms * (a + b) << LIMB, terms * a * b
        middle += (low >> LIMB) + q
        high += (middle >> LIMB) + q + (q << REST - 1)
        if q % (1 << LIMB) != 1:
            request.refuse("products", f"limbs need a q that is 1 mod 2^{LIMB}, and {q} is not")
        if (largest := max(low, middle, high)) >= 2**31:
            request.refuse("products", f"a sum of limbs reaches {largest}; narrow left or right")
        self.bound = (high >> REST) + 1

    def sum_of_products(self, steps: Steps, pairs: Iterable[Pair]) -> Register:
        """Times 2^-32, mod q."""
        sums: dict[int, Register] = {}
        for pair in pairs:
            words = [steps.value("load", x) if isinstance(x, Memory) else x for x in pair]
            left, right = [(word, steps.value("shift_right", word, LIMB)) for word in words]
            for i, j in (0, 0), (0, 1), (1, 0), (1, 1):
                term = steps.value("mul", left[i], right[j])
                sums[i + j] = steps.value("add", sums[i + j], term) if i + j in sums else term
        middle = _less(steps, sums[1], sums[2], LIMB + 1)
        total = _less(steps, _less(steps, sums[0], middle, LIMB), sums[2], 2 * LIMB)
        for upper in middle, sums[2]:
            quotient, carry = _limbs(steps, total)
            cancelled = steps.value("mul", quotient, constant([self._q >> LIMB]))
            total = steps.value("sub", steps.value("add", upper, carry), cancelled)
        quotient = steps.value("extract", total, 0, REST, True)
        total = steps.value("sub", total, steps.value("mul", quotient, constant([self._q])))
        return steps.value("shift_right", total, REST)


def _less(steps: Steps, total: Register, excess: Register, shift: int) -> Register:
    return steps.value("sub", total, steps.value("shift_left", excess, shift))


def _limbs(steps: Steps, word: Register) -> tuple[Register, Register]:
    return steps.value("extract", word, 0, LIMB), steps.value("shift_right", word, LIMB)
