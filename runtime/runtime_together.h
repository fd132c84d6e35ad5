/* Long hashes that do not depend on each other, side by side in the lanes of a queue. */
#ifndef ASMLOOM_RUNTIME_TOGETHER_H
#define ASMLOOM_RUNTIME_TOGETHER_H

#include "runtime_queue.h"
#include "runtime_sponge.h"

#define MAX_TOGETHER 8

typedef struct {
    sponge hash; /* started by the caller, who may also have absorbed some */
    const uint8_t *in;
    size_t in_len;
    uint8_t *out;
    size_t out_len;
    int is_padded; /* starts at zero */
} long_hash;

/* Each of up to MAX_TOGETHER absorbs the rest of its input, pads, squeezes and is wiped. Lanes that
 * they leave free advance the queue's jobs. Wipe the queue afterwards if an input is secret. */
INTERNAL void asmloom_hash_together(keccak_queue *queue, long_hash *hashes, size_t count);

#endif
