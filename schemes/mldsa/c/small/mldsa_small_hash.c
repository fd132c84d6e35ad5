#include "mldsa_small_hash.h"

void asmloom_hash_start(sponge *hash, const uint8_t *in, size_t len) {
    shake256_init(hash);
    absorb(hash, in, len);
}

void asmloom_expansion_start(sponge *xof, const uint8_t *seed, size_t seed_len, size_t nonce) {
    const uint8_t suffix[2] = {(uint8_t)nonce, (uint8_t)(nonce >> 8)};

    asmloom_sponge_init(xof, seed_len == SEED_BYTES ? SHAKE128_RATE : SHAKE256_RATE, SHAKE_PADDING);
    absorb(xof, seed, seed_len);
    absorb(xof, suffix, sizeof suffix);
    asmloom_sponge_pad(xof);
}

void asmloom_hash_message(sponge *hash, uint8_t mu[HASH_BYTES], const message *m,
                          const uint8_t *tr) {
    if (m->mu) {
        memcpy(mu, m->mu, HASH_BYTES);
        return;
    }
    asmloom_absorb_message(hash, NULL, m, tr);
    finish(hash, mu, HASH_BYTES);
}
