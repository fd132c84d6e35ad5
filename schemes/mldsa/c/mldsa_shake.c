#include "mldsa_shake.h"

#include "mldsa_lane.h"

#if KECCAK_INTERLEAVED
uint64_t asmloom_to_lane(uint64_t bytes) {
    return to_lane_inline(bytes);
}

void asmloom_read_lanes(uint8_t *out, const uint64_t *state, size_t position, size_t len) {
    for (const size_t end = position + len; position < end;) {
        uint64_t bytes = from_lane(state[position / 8]);
        if (position % 8 == 0 && end - position >= 8) {
            store64(out, bytes);
            out += 8;
            position += 8;
        } else {
            *out++ = (uint8_t)(bytes >> 8 * (position++ % 8));
        }
    }
}
#endif

void asmloom_sponge_init(sponge *hash, size_t rate) {
    *hash = (sponge){.rate = rate};
}

static void xor_byte(sponge *hash, size_t position, uint8_t byte) {
    hash->state[position / 8] ^= to_lane((uint64_t)byte << 8 * (position % 8));
}

static void xor_words(uint64_t *lanes, const uint8_t *in, size_t count) {
    if (KECCAK_INTERLEAVED && count == SHAKE256_RATE / 8 && asmloom_keccak_kernels()->absorb_256) {
        asmloom_keccak_kernels()->absorb_256(lanes, in);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        lanes[i] ^= to_lane_inline(load64(in + 8 * i));
    }
}

void asmloom_sponge_absorb(sponge *hash, keccak_queue *queue, const uint8_t *in, size_t len) {
    const size_t rate = (size_t)hash->rate;
    size_t position = (size_t)hash->position;

    while (len) {
        const size_t words = position % 8 ? 0 : MIN(len, rate - position) / 8;
        const size_t taken = words ? 8 * words : 1;
        xor_words(hash->state + position / 8, in, words);
        if (!words) {
            xor_byte(hash, position, *in);
        }
        in += taken;
        len -= taken;
        position += taken;
        if (position == rate) {
            asmloom_queue_permute(queue, hash->state);
            position = 0;
        }
    }
    hash->position = position;
}

void asmloom_sponge_pad(sponge *hash) {
    xor_byte(hash, (size_t)hash->position, SHAKE_PADDING);
    xor_byte(hash, (size_t)hash->rate - 1, 0x80);
    hash->position = hash->rate;
}

void asmloom_sponge_squeeze(sponge *hash, keccak_queue *queue, uint8_t *out, size_t len) {
    while (len) {
        if (hash->position == hash->rate) {
            asmloom_queue_permute(queue, hash->state);
            hash->position = 0;
        }
        const size_t given = MIN(len, (size_t)(hash->rate - hash->position));
        read_state(out, hash->state, (size_t)hash->position, given);
        out += given;
        len -= given;
        hash->position += given;
    }
}

void asmloom_sponge_finish(sponge *hash, keccak_queue *queue, uint8_t *out, size_t len) {
    asmloom_sponge_pad(hash);
    asmloom_sponge_squeeze(hash, queue, out, len);
    asmloom_wipe(hash, sizeof *hash);
}

void asmloom_shake(size_t rate, uint8_t *out, size_t out_len, const uint8_t *in, size_t in_len) {
    keccak_queue idle;
    sponge hash;

    asmloom_queue_init(&idle, asmloom_keccak_kernels());
    asmloom_sponge_init(&hash, rate);
    asmloom_sponge_absorb(&hash, &idle, in, in_len);
    asmloom_sponge_finish(&hash, &idle, out, out_len);
}
