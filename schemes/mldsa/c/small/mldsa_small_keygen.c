#include "mldsa_small_keygen.h"

#include "mldsa_leakage.h"

#ifndef ASMLOOM_VERIFY_ONLY

/* Writes rho, K, s1 and s2. */
static void sample_secrets(const scheme *s, keygen_memory *memory, uint8_t *sk,
                           const uint8_t seed[SEED_BYTES]) {
    const uint8_t dimensions[2] = {(uint8_t)s->k, (uint8_t)s->l};
    sponge *xof = &memory->secrets.xof;

    asmloom_hash_start(xof, seed, SEED_BYTES);
    absorb(xof, dimensions, DIMENSION_BYTES);
    asmloom_sponge_pad(xof);
    squeeze(xof, sk, SEED_BYTES);
    DECLASSIFY(matrix_seed, sk, SEED_BYTES); /* part of the public key */
    squeeze(xof, memory->secrets.seed, HASH_BYTES);
    squeeze(xof, sk + SK_KEY, SEED_BYTES);

    for (size_t i = 0; i < s->l + s->k; i++) {
        asmloom_expansion_start(xof, memory->secrets.seed, HASH_BYTES, i);
        for (size_t filled = 0; filled < N;) {
            squeeze(xof, memory->secrets.block, SHAKE256_RATE);
            /* How many candidates are rejected says nothing of those that are kept. */
            filled += REVEALED(sampler_count, s->sample_eta(memory->secrets.sampled + filled,
                                                            memory->secrets.block));
        }
        s->pack_eta(sk + SK_S1 + i * s->eta_bytes, memory->secrets.sampled);
    }
}

/* Stores a part of the secret key in `blank`, if there is one. Nonzero unless `sk` has the part. */
static uint32_t settle(uint8_t *blank, const uint8_t *sk, size_t offset, const uint8_t *part,
                       size_t len) {
    if (blank) {
        memcpy(blank + offset, part, len);
        return 0;
    }
    return differ(sk + offset, part, len);
}

/* Writes pk from sk's rho, s1 and s2, and settles t0 and tr. Nonzero if sk is malformed. */
static uint32_t complete_keys(const scheme *s, keygen_memory *memory, uint8_t *pk,
                              const uint8_t *sk, uint8_t *blank) {
    poly *p = &memory->product.p, *s2 = &memory->product.other.s2;
    sponge *xof = &memory->product.other.xof;
    matrix_row *rows = memory->product.rows;
    uint32_t malformed = 0;

    memcpy(pk, sk, SEED_BYTES);
    for (size_t first = 0; first < s->k; first += KEYGEN_ROWS) {
        for (size_t j = 0; j < s->l; j++) {
            malformed |= s->unpack_eta(p->c, sk + SK_S1 + j * s->eta_bytes);
            s->ntt(p->c);
            for (size_t i = 0; i < KEYGEN_ROWS; i++) {
                asmloom_row_add(&rows[i], p, xof, sk, matrix_nonce(first + i, j));
            }
        }
        for (size_t i = first; i < first + KEYGEN_ROWS; i++) {
            asmloom_row_read(s, p->c, &rows[i - first]);
            malformed |= s->unpack_eta(s2->c, sk + SK_S1 + (s->l + i) * s->eta_bytes);
            s->round_t(pk + PK_T1 + i * T1_BYTES, rows->bytes, p->c, s2->c);
            malformed |= settle(blank, sk, sk_t0(s) + i * T0_BYTES, rows->bytes, T0_BYTES);
        }
    }
    asmloom_hash_start(xof, pk, pk_bytes(s));
    finish(xof, rows->bytes, TR_BYTES);
    return malformed | settle(blank, sk, SK_TR, rows->bytes, TR_BYTES);
}

void asmloom_keygen(const scheme *s, keygen_memory *memory, uint8_t *pk, uint8_t *sk,
                    const uint8_t seed[SEED_BYTES]) {
    sample_secrets(s, memory, sk, seed);
    complete_keys(s, memory, pk, sk, sk);
}

int asmloom_derive_pk(const scheme *s, keygen_memory *memory, uint8_t *pk, const uint8_t *sk) {
    if (is_malformed(complete_keys(s, memory, pk, sk, NULL))) {
        memset(pk, 0, pk_bytes(s));
        return ASMLOOM_ERROR_SECRET_KEY;
    }
    return 0;
}

#endif
