/* The public functions of one parameter set. They lend the driver stack memory of the set's size.
 * Each of mldsa_44.c, mldsa_65.c and mldsa_87.c defines SET, K and L, and includes this. */
#include "mldsa_keygen.h"
#include "mldsa_sign.h"
#include "mldsa_verify.h"

#define PASTE(a, b, c) a##b##c
#define JOIN(a, b, c) PASTE(a, b, c)
#define API(name) JOIN(asmloom_mldsa, SET, _##name)
#define SCHEME JOIN(asmloom_scheme_, SET, )()
#define SECRET_WORDS JOIN(SECRET_WORDS_, SET, )
#define PK_BYTES JOIN(ASMLOOM_MLDSA, SET, _PUBLIC_KEY_BYTES)
#define SK_BYTES JOIN(ASMLOOM_MLDSA, SET, _SECRET_KEY_BYTES)
#define SIG_BYTES JOIN(ASMLOOM_MLDSA, SET, _SIGNATURE_BYTES)

int API(keypair_from_seed)(uint8_t *pk, uint8_t *sk, const uint8_t seed[32]) {
    ASMLOOM_ALIGNED poly memory[KEYGEN_POLYS(K, L)];
    keccak_queue queue;
    asmloom_keygen(SCHEME, &queue, memory, pk, sk, seed);
    asmloom_wipe_stack();
    return 0;
}

int API(keypair)(uint8_t *pk, uint8_t *sk) {
    uint8_t seed[SEED_BYTES];
    const int error = asmloom_draw_seed(seed);

    if (error) {
        memset(pk, 0, PK_BYTES);
        memset(sk, 0, SK_BYTES);
    } else {
        API(keypair_from_seed)(pk, sk, seed);
    }
    asmloom_wipe(seed, sizeof seed);
    return error;
}

int API(pk_from_sk)(uint8_t *pk, const uint8_t *sk) {
    ASMLOOM_ALIGNED poly memory[KEYGEN_POLYS(K, L)];
    uint8_t rebuilt[SK_BYTES];
    keccak_queue queue;
    const int error = asmloom_derive_pk(SCHEME, &queue, memory, rebuilt, pk, sk);
    asmloom_wipe_stack();
    return error;
}

typedef struct {
    keccak_queue queue;
    poly y[L], w[K];
    small_poly cs1[L + MAX_S_FIELDS - 1], cs2[K + MAX_S_FIELDS - 1];
    uint8_t w1[K * 6 * N / 8], hints[K * HINT_BYTES];
#if SPARSE_CT0
    ASMLOOM_ALIGNED t_products ct0;
#endif
    packed_mask masks[MASK_SLOTS(L, MAX_WAYS)]; /* last, as narrower kernels use only the first */
} workspace;

/* Signs unless opening the key gave an error, and cleans up either way. */
static int sign_in(workspace *work, int error, uint8_t *sig, const message *m, const uint8_t *rnd,
                   signing_key *key) {
    const sign_memory memory = {
        .y = work->y,
        .w = work->w,
        .cs1 = work->cs1,
        .cs2 = work->cs2,
        .masks = work->masks,
        .w1 = work->w1,
        .hints = work->hints,
#if SPARSE_CT0
        .ct0 = &work->ct0,
#endif
        .queue = &work->queue,
    };
    error = error ? error : asmloom_sign(SCHEME, &memory, sig, m, rnd, key);
    if (error) {
        memset(sig, 0, SIG_BYTES);
    }
    const size_t masks = MASK_SLOTS((size_t)L, work->queue.kernels->ways) * sizeof(packed_mask);
    asmloom_wipe((uint8_t *)work + offsetof(workspace, y),
                 offsetof(workspace, masks) - offsetof(workspace, y) + masks);
    asmloom_queue_wipe(&work->queue);
    asmloom_wipe_stack();
    return error;
}

static int sign_packed(uint8_t *sig, message m, const uint8_t *rnd, const uint8_t *sk) {
    ASMLOOM_ALIGNED poly rows[K * L];
    ASMLOOM_ALIGNED uint64_t secrets[SECRET_WORDS];
    workspace work;
    signing_key key;

    asmloom_queue_init(&work.queue, SCHEME->keccak);
    int error = asmloom_open_packed_key(&key, &work.queue, SCHEME, sk, rows, L, secrets);
    error = sign_in(&work, error, sig, &m, rnd, &key);
    asmloom_wipe(secrets, sizeof secrets);
    return error;
}

static int sign_expanded(uint8_t *sig, message m, const uint8_t *rnd, const void *expanded) {
    workspace work;
    signing_key key;

    asmloom_queue_init(&work.queue, SCHEME->keccak);
    return sign_in(&work, asmloom_open_expanded_key(&key, SCHEME, expanded), sig, &m, rnd, &key);
}

static int verify_packed(const uint8_t *sig, size_t sig_len, message m, const uint8_t *pk) {
    ASMLOOM_ALIGNED poly memory[VERIFY_POLYS(L)];
    return asmloom_verify(SCHEME, memory, sig, sig_len, &m, pk);
}

static int verify_expanded(const uint8_t *sig, size_t sig_len, message m, const void *expanded) {
    ASMLOOM_ALIGNED poly memory[VERIFY_EXPANDED_POLYS(L)];
    return asmloom_verify_expanded(SCHEME, memory, sig, sig_len, &m, expanded);
}

int API(sign)(uint8_t *sig, const uint8_t *msg, size_t msg_len, const uint8_t *ctx, size_t ctx_len,
              const uint8_t *sk) {
    return sign_packed(sig, asmloom_pure_message(msg, msg_len, ctx, ctx_len), NULL, sk);
}

int API(sign_with_rnd)(uint8_t *sig, const uint8_t *msg, size_t msg_len, const uint8_t *ctx,
                       size_t ctx_len, const uint8_t rnd[32], const uint8_t *sk) {
    return sign_packed(sig, asmloom_pure_message(msg, msg_len, ctx, ctx_len), rnd, sk);
}

int API(verify)(const uint8_t *sig, size_t sig_len, const uint8_t *msg, size_t msg_len,
                const uint8_t *ctx, size_t ctx_len, const uint8_t *pk) {
    return verify_packed(sig, sig_len, asmloom_pure_message(msg, msg_len, ctx, ctx_len), pk);
}

int API(sign_prehash)(uint8_t *sig, int hash, const uint8_t *digest, size_t digest_len,
                      const uint8_t *ctx, size_t ctx_len, const uint8_t rnd[32],
                      const uint8_t *sk) {
    const message m = asmloom_prehash_message(hash, digest, digest_len, ctx, ctx_len);
    return sign_packed(sig, m, rnd, sk);
}

int API(verify_prehash)(const uint8_t *sig, size_t sig_len, int hash, const uint8_t *digest,
                        size_t digest_len, const uint8_t *ctx, size_t ctx_len, const uint8_t *pk) {
    const message m = asmloom_prehash_message(hash, digest, digest_len, ctx, ctx_len);
    return verify_packed(sig, sig_len, m, pk);
}

int API(sign_internal)(uint8_t *sig, const uint8_t *msg, size_t msg_len, const uint8_t rnd[32],
                       const uint8_t *sk) {
    return sign_packed(sig, internal_message(msg, msg_len), rnd, sk);
}

int API(verify_internal)(const uint8_t *sig, size_t sig_len, const uint8_t *msg, size_t msg_len,
                         const uint8_t *pk) {
    return verify_packed(sig, sig_len, internal_message(msg, msg_len), pk);
}

int API(mu_init_from_pk)(asmloom_mldsa_mu_state *state, const uint8_t *ctx, size_t ctx_len,
                         const uint8_t *pk) {
    uint8_t tr[TR_BYTES];
    asmloom_shake(SHAKE256_RATE, tr, sizeof tr, pk, PK_BYTES);
    return asmloom_mu_init(state, ctx, ctx_len, tr);
}

int API(mu_init_from_sk)(asmloom_mldsa_mu_state *state, const uint8_t *ctx, size_t ctx_len,
                         const uint8_t *sk) {
    return asmloom_mu_init(state, ctx, ctx_len, sk + SK_TR);
}

int API(sign_mu)(uint8_t *sig, const uint8_t mu[64], const uint8_t rnd[32], const uint8_t *sk) {
    return sign_packed(sig, mu_message(mu), rnd, sk);
}

int API(verify_mu)(const uint8_t *sig, size_t sig_len, const uint8_t mu[64], const uint8_t *pk) {
    return verify_packed(sig, sig_len, mu_message(mu), pk);
}

int API(expand_signing_key)(API(signing_key) * key, const uint8_t *sk) {
    keccak_queue queue;
    const int error = asmloom_expand_signing_key(SCHEME, &queue, key, sizeof *key, sk);
    asmloom_wipe_stack();
    return error;
}

int API(sign_expanded)(uint8_t *sig, const uint8_t *msg, size_t msg_len, const uint8_t *ctx,
                       size_t ctx_len, const uint8_t rnd[32], const API(signing_key) * key) {
    return sign_expanded(sig, asmloom_pure_message(msg, msg_len, ctx, ctx_len), rnd, key);
}

int API(sign_mu_expanded)(uint8_t *sig, const uint8_t mu[64], const uint8_t rnd[32],
                          const API(signing_key) * key) {
    return sign_expanded(sig, mu_message(mu), rnd, key);
}

int API(expand_verifying_key)(API(verifying_key) * key, const uint8_t *pk) {
    asmloom_expand_verifying_key(SCHEME, key, sizeof *key, pk);
    return 0;
}

int API(verify_expanded)(const uint8_t *sig, size_t sig_len, const uint8_t *msg, size_t msg_len,
                         const uint8_t *ctx, size_t ctx_len, const API(verifying_key) * key) {
    return verify_expanded(sig, sig_len, asmloom_pure_message(msg, msg_len, ctx, ctx_len), key);
}

int API(verify_mu_expanded)(const uint8_t *sig, size_t sig_len, const uint8_t mu[64],
                            const API(verifying_key) * key) {
    return verify_expanded(sig, sig_len, mu_message(mu), key);
}
