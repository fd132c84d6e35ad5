/* How a Keccak state holds its lanes. On 32-bit cores each is bit-interleaved: the even bits in the
 * low word and the odd bits in the high one, so that rotating a lane rotates each word. */
#ifndef ASMLOOM_MLDSA_INTERLEAVING_H
#define ASMLOOM_MLDSA_INTERLEAVING_H

#include "mldsa_backend.h"
#include "mldsa_common.h"

/* Exchanges each upper field of the low word with the lower field of the high word. */
static inline uint64_t exchange_fields(uint64_t lane, unsigned width) {
    const uint32_t low = (uint32_t)lane, high = (uint32_t)(lane >> 32);
    const uint32_t moving = (high ^ low >> width) & UINT32_MAX / ((1U << width) + 1);
    return (low ^ moving << width) | (uint64_t)(high ^ moving) << 32;
}

static inline uint64_t to_lane_inline(uint64_t bytes) {
    if (!KECCAK_INTERLEAVED) {
        return bytes;
    }
    bytes = exchange_fields(exchange_fields(bytes, 16), 8);
    return exchange_fields(exchange_fields(exchange_fields(bytes, 4), 2), 1);
}

static inline uint64_t from_lane(uint64_t lane) {
    if (!KECCAK_INTERLEAVED) {
        return lane;
    }
    lane = exchange_fields(exchange_fields(lane, 1), 2);
    return exchange_fields(exchange_fields(exchange_fields(lane, 4), 8), 16);
}

#endif
