/* Serial SHAKE. Its permutations go through a queue, so they advance that queue's jobs. */
#ifndef ASMLOOM_MLDSA_SHAKE_H
#define ASMLOOM_MLDSA_SHAKE_H

#include "mldsa_queue.h"

typedef struct {
    uint64_t state[KECCAK_WORDS];
    uint64_t rate, position;
} sponge;

INTERNAL void asmloom_sponge_init(sponge *hash, size_t rate);
INTERNAL void asmloom_sponge_absorb(sponge *hash, keccak_queue *queue, const uint8_t *in,
                                    size_t len);
/* Ends absorbing. */
INTERNAL void asmloom_sponge_pad(sponge *hash);
INTERNAL void asmloom_sponge_squeeze(sponge *hash, keccak_queue *queue, uint8_t *out, size_t len);

/* Pads, squeezes and wipes. */
INTERNAL void asmloom_sponge_finish(sponge *hash, keccak_queue *queue, uint8_t *out, size_t len);

/* SHAKE128 or SHAKE256, by its rate, on its own. */
INTERNAL void asmloom_shake(size_t rate, uint8_t *out, size_t out_len, const uint8_t *in,
                            size_t in_len);

#endif
