/* Bytes into and out of a Keccak state, however it holds its lanes. */
#ifndef ASMLOOM_MLDSA_LANE_H
#define ASMLOOM_MLDSA_LANE_H

#include "mldsa_interleaving.h"

/* One copy of the conversion serves all but constants and the loop that absorbs. */
OWN_FRAME uint64_t asmloom_to_lane(uint64_t bytes);

static inline uint64_t to_lane(uint64_t bytes) {
    return KECCAK_INTERLEAVED ? asmloom_to_lane(bytes) : bytes;
}

OWN_FRAME void asmloom_read_lanes(uint8_t *out, const uint64_t *state, size_t position, size_t len);

/* Bytes `position` onwards of a state. */
static inline void read_state(uint8_t *out, const uint64_t *state, size_t position, size_t len) {
    if (KECCAK_INTERLEAVED) {
        asmloom_read_lanes(out, state, position, len);
    } else {
        memcpy(out, (const uint8_t *)state + position, len);
    }
}

#endif
