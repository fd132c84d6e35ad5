/* The serial sponge: SHAKE, SHA-3, or any other rate and padding.
 * Its permutations advance the jobs of `queue`, which may be null. */
#ifndef ASMLOOM_RUNTIME_SPONGE_H
#define ASMLOOM_RUNTIME_SPONGE_H

#include "runtime_keccak.h"

struct keccak_queue;

typedef struct {
    uint64_t state[KECCAK_WORDS];
    uint8_t rate, position, padding; /* bytes, so that a caller's opaque words may hold them */
} sponge;

INTERNAL void asmloom_sponge_init(sponge *hash, size_t rate, uint8_t padding);

static inline void shake256_init(sponge *hash) {
    asmloom_sponge_init(hash, SHAKE256_RATE, SHAKE_PADDING);
}

INTERNAL void asmloom_sponge_absorb(sponge *hash, struct keccak_queue *queue, const uint8_t *in,
                                    size_t len);
/* Ends absorbing. */
INTERNAL void asmloom_sponge_pad(sponge *hash);
INTERNAL void asmloom_sponge_squeeze(sponge *hash, struct keccak_queue *queue, uint8_t *out,
                                     size_t len);

/* Pads, squeezes and wipes. */
INTERNAL void asmloom_sponge_finish(sponge *hash, struct keccak_queue *queue, uint8_t *out,
                                    size_t len);

/* SHAKE128 or SHAKE256, by its rate, on its own. */
INTERNAL void asmloom_shake(size_t rate, uint8_t *out, size_t out_len, const uint8_t *in,
                            size_t in_len);

#endif
