/* The fast driver's memory, which a public function lends it. */
#ifndef ASMLOOM_MLKEM_WORK_H
#define ASMLOOM_MLKEM_WORK_H

#include "mlkem_sample.h"
#include "runtime_together.h"

/* In coefficients: the secret polynomials of mlkem_driver.c, and then A and t. */
#define KEM_EXPANDED_KEY_ROOM(k) ((4 * (k) + 2) * KEM_N)
#define KEM_PACKED_KEY_ROOM(k) (KEM_EXPANDED_KEY_ROOM(k) + (k) * ((k) + 1) * KEM_N)

typedef struct {
    keccak_queue queue;
    const kem_set *set;
    int16_t *memory;
    kem_matrix_jobs matrix;
    kem_coin_jobs coins;
    long_hash hashes[2];
    struct {
        uint8_t m_and_hash[2 * KEM_SEED_BYTES];
        uint8_t seeds[2 * KEM_SEED_BYTES]; /* what G gives: K and r, or rho and sigma */
        uint8_t rejected[KEM_SELECTED_BYTES];
    } secrets;
} kem_work;

#endif
