/* The small driver's memory, which a public function lends it. */
#ifndef ASMLOOM_MLKEM_SMALL_WORK_H
#define ASMLOOM_MLKEM_SMALL_WORK_H

#include "mlkem_set.h"
#include "runtime_sponge.h"

/* In coefficients: three polynomials, and then the bits from which y is sampled. */
#define KEM_PACKED_KEY_ROOM(k) (3 * KEM_N + ((k) == 4 ? 512 : 384) / sizeof(int16_t))
#define KEM_EXPANDED_KEY_ROOM(k) KEM_PACKED_KEY_ROOM(k)

typedef struct {
    const kem_set *set;
    int16_t *memory;
    sponge hash;
    struct {
        uint8_t m[KEM_SEED_BYTES];
        uint8_t seeds[2 * KEM_SEED_BYTES]; /* what G gives: K and r, or rho and sigma */
    } secrets;
} kem_work;

#endif
