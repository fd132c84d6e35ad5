#include "mldsa_shake.h"

void asmloom_sponge_init(sponge *hash, size_t rate) {
    *hash = (sponge){.rate = rate};
}

static void xor_byte(sponge *hash, size_t position, uint8_t byte) {
    hash->state[position / 8] ^= (uint64_t)byte << 8 * (position % 8);
}

void asmloom_sponge_absorb(sponge *hash, keccak_queue *queue, const uint8_t *in, size_t len) {
    const size_t rate = (size_t)hash->rate;
    size_t position = (size_t)hash->position;

    while (len) {
        const size_t words = position % 8 ? 0 : MIN(len, rate - position) / 8;
        const size_t taken = words ? 8 * words : 1;
        for (size_t i = 0; i < words; i++) {
            hash->state[position / 8 + i] ^= load64(in + 8 * i);
        }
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
        memcpy(out, (const uint8_t *)hash->state + hash->position, given);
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
