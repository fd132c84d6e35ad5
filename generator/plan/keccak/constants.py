"""The round constants of Keccak-f[1600], derived as FIPS 202 defines them."""

ROUNDS = 24


def _round_constants() -> tuple[int, ...]:
    constants, register = [], 1
    for _ in range(ROUNDS):
        value = 0
        for j in range(7):
            value |= (register & 1) << (1 << j) - 1
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
        constants.append(value)
    return tuple(constants)


ROUND_CONSTANTS = _round_constants()
