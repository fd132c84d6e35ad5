#include "runtime_together.h"

#include "runtime_wipe.h"

/* Goes as far as it can without a permutation. Returns 0 once the output is whole. */
static int needs_permuting(long_hash *one) {
    sponge *hash = &one->hash;

    while (one->in_len && hash->position < hash->rate) {
        const size_t room = (size_t)hash->rate - hash->position;
        const size_t taken = xor_some(hash->state, hash->position, one->in, MIN(one->in_len, room));
        hash->position = (uint8_t)(hash->position + taken);
        one->in += taken;
        one->in_len -= taken;
    }
    if (hash->position < hash->rate && !one->is_padded) {
        asmloom_sponge_pad(hash);
        one->is_padded = 1;
    } else if (hash->position < hash->rate && one->out_len) {
        const size_t given = MIN(one->out_len, (size_t)hash->rate - hash->position);
        asmloom_sponge_squeeze(hash, NULL, one->out, given);
        one->out += given;
        one->out_len -= given;
    }
    return one->out_len > 0;
}

void asmloom_hash_together(keccak_queue *queue, long_hash *hashes, size_t count) {
    uint64_t *states[MAX_TOGETHER] = {NULL};
    size_t due;

    do {
        due = 0;
        for (size_t i = 0; i < count; i++) {
            if (needs_permuting(&hashes[i])) {
                hashes[i].hash.position = 0;
                states[due++] = hashes[i].hash.state;
            }
        }
        asmloom_queue_permute_all(queue, states, due);
    } while (due);
    asmloom_wipe(hashes, count * sizeof *hashes);
}
