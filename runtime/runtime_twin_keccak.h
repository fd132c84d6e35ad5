/* Keccak-f[1600] in C. Without a vector kernel the queue has one lane, so this is the only twin. */
#include "runtime_common.h"

static inline uint64_t rotate_left(uint64_t x, unsigned count) {
    return x << count | x >> (-count & 63);
}

#define THETA_RHO(x, y, count) rotate_left(in[(x) + 5 * (y)] ^ effect[x], count)

static inline void chi(uint64_t *row, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) {
    row[0] = a ^ (~b & c);
    row[1] = b ^ (~c & d);
    row[2] = c ^ (~d & e);
    row[3] = d ^ (~e & a);
    row[4] = e ^ (~a & b);
}

static inline uint64_t parity(const uint64_t *column) {
    return column[0] ^ column[5] ^ column[10] ^ column[15] ^ column[20];
}

static inline void keccak_round(uint64_t *restrict out, const uint64_t *restrict in,
                                uint64_t constant) {
    const uint64_t c0 = parity(in), c1 = parity(in + 1), c2 = parity(in + 2), c3 = parity(in + 3),
                   c4 = parity(in + 4);
    const uint64_t effect[5] = {c4 ^ rotate_left(c1, 1), c0 ^ rotate_left(c2, 1),
                                c1 ^ rotate_left(c3, 1), c2 ^ rotate_left(c4, 1),
                                c3 ^ rotate_left(c0, 1)};

    chi(out, THETA_RHO(0, 0, 0), THETA_RHO(1, 1, 44), THETA_RHO(2, 2, 43), THETA_RHO(3, 3, 21),
        THETA_RHO(4, 4, 14));
    chi(out + 5, THETA_RHO(3, 0, 28), THETA_RHO(4, 1, 20), THETA_RHO(0, 2, 3), THETA_RHO(1, 3, 45),
        THETA_RHO(2, 4, 61));
    chi(out + 10, THETA_RHO(1, 0, 1), THETA_RHO(2, 1, 6), THETA_RHO(3, 2, 25), THETA_RHO(4, 3, 8),
        THETA_RHO(0, 4, 18));
    chi(out + 15, THETA_RHO(4, 0, 27), THETA_RHO(0, 1, 36), THETA_RHO(1, 2, 10),
        THETA_RHO(2, 3, 15), THETA_RHO(3, 4, 56));
    chi(out + 20, THETA_RHO(2, 0, 62), THETA_RHO(3, 1, 55), THETA_RHO(4, 2, 39),
        THETA_RHO(0, 3, 41), THETA_RHO(1, 4, 2));
    out[0] ^= constant;
}

static inline void twin_keccak(uint64_t *state) {
    uint64_t other[25];
    for (size_t round = 0; round < 24; round += 2) {
        keccak_round(other, state, round_constants[round]);
        keccak_round(state, other, round_constants[round + 1]);
    }
}
