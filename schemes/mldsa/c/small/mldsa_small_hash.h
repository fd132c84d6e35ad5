/* The sponge without a queue, and the hashes that the operations have in common. */
#ifndef ASMLOOM_MLDSA_SMALL_HASH_H
#define ASMLOOM_MLDSA_SMALL_HASH_H

#include "mldsa_message.h"

static inline void absorb(sponge *hash, const uint8_t *in, size_t len) {
    asmloom_sponge_absorb(hash, NULL, in, len);
}

static inline void squeeze(sponge *hash, uint8_t *out, size_t len) {
    asmloom_sponge_squeeze(hash, NULL, out, len);
}

static inline void finish(sponge *hash, uint8_t *out, size_t len) {
    asmloom_sponge_finish(hash, NULL, out, len);
}

/* SHAKE256 that has absorbed `in`, and can absorb more. */
INTERNAL void asmloom_hash_start(sponge *hash, const uint8_t *in, size_t len);

/* Ready to squeeze for ExpandA, if the seed is 32 bytes, or for ExpandS or ExpandMask, if 64. */
INTERNAL void asmloom_expansion_start(sponge *xof, const uint8_t *seed, size_t seed_len,
                                      size_t nonce);

/* With the caller's sponge, where asmloom_compute_mu would add its own. mu may lie over tr. */
INTERNAL void asmloom_hash_message(sponge *hash, uint8_t mu[HASH_BYTES], const message *m,
                                   const uint8_t *tr);

#endif
