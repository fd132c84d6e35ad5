/* Bytes in and out of a Keccak state. The permutation is in keccak.S.
 * SPDX-License-Identifier: MIT */
#include "keccakf1600.h"

#include <string.h>

#include "keccak_lane.h"

/* Of `length` bytes from `offset`, how many lie in the first lane. */
static unsigned in_lane(unsigned offset, unsigned length) {
    const unsigned room = 8 - offset % 8;
    return length < room ? length : room;
}

void KeccakF1600_StateXORBytes(uint64_t *state, const unsigned char *data, unsigned offset,
                               unsigned length) {
    for (unsigned count; length; data += count, offset += count, length -= count) {
        uint64_t bytes = 0;
        count = in_lane(offset, length);
        if (count == 8) {
            memcpy(&bytes, data, 8);
        } else {
            for (unsigned i = count; i--;) {
                bytes = bytes << 8 | data[i];
            }
            bytes <<= 8 * (offset % 8);
        }
        state[offset / 8] ^= to_lane_inline(bytes);
    }
}

void KeccakF1600_StateExtractBytes(uint64_t *state, unsigned char *data, unsigned offset,
                                   unsigned length) {
    for (unsigned count; length; data += count, offset += count, length -= count) {
        uint64_t bytes = from_lane(state[offset / 8]);
        count = in_lane(offset, length);
        if (count == 8) {
            memcpy(data, &bytes, 8);
        } else {
            bytes >>= 8 * (offset % 8);
            for (unsigned i = 0; i < count; i++, bytes >>= 8) {
                data[i] = (unsigned char)bytes;
            }
        }
    }
}
