"""The constants of Keccak-f[1600], derived as FIPS 202 defines them."""

Lane = tuple[int, int]  # x, y
ROUNDS = 24


def _rotations() -> dict[Lane, int]:
    offsets, (x, y) = {(0, 0): 0}, (1, 0)
    for t in range(24):
        offsets[x, y] = (t + 1) * (t + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return offsets


def _round_constants() -> tuple[int, ...]:
    constants, register = [], 1
    for _ in range(ROUNDS):
        value = 0
        for j in range(7):
            value |= (register & 1) << (1 << j) - 1
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
        constants.append(value)
    return tuple(constants)


ROTATIONS = _rotations()
ROUND_CONSTANTS = _round_constants()


def source_of(x: int, y: int) -> Lane:
    """The lane that pi moves to (x, y)."""
    return (x + 3 * y) % 5, x
