/* The stack memory that one parameter set lends to the driver, for mldsa_interface.h. */
#include "mldsa_keygen.h"
#include "mldsa_sign.h"
#include "mldsa_verify.h"

#ifdef ASMLOOM_VERIFY_ONLY
#error "ASMLOOM_VERIFY_ONLY needs a target with memory = \"small\""
#endif

#define SECRET_WORDS JOIN(SECRET_WORDS_, SET, )

static void generate_keys(uint8_t *pk, uint8_t *sk, const uint8_t seed[SEED_BYTES]) {
    ASMLOOM_ALIGNED poly memory[KEYGEN_POLYS(K, L)];
    keccak_queue queue;
    asmloom_keygen(SCHEME, &queue, memory, pk, sk, seed);
    wipe_traces(SCHEME);
}

static int derive_pk(uint8_t *pk, const uint8_t *sk) {
    ASMLOOM_ALIGNED poly memory[KEYGEN_POLYS(K, L)];
    uint8_t rebuilt[SK_BYTES];
    keccak_queue queue;
    const int error = asmloom_derive_pk(SCHEME, &queue, memory, rebuilt, pk, sk);
    wipe_traces(SCHEME);
    return error;
}

typedef struct {
    keccak_queue queue;
    poly y[L], w[K];
    small_poly cs1[JOIN(CS1_POLYS_, SET, )], cs2[JOIN(CS2_POLYS_, SET, )];
    uint8_t w1[K * (SET == 44 ? 6 : 4) * N / 8], hints[K * HINT_BYTES];
#if CT0_HAS_KERNEL
    ASMLOOM_ALIGNED t_products ct0;
#endif
    packed_mask masks[MASK_SLOTS(L, MAX_WAYS)]; /* last, as narrower kernels use only the first */
} workspace;

/* Signs unless opening the key gave an error, and wipes the workspace either way. */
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
#if CT0_HAS_KERNEL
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
    return error;
}

static int sign_packed(uint8_t *sig, const message *m, const uint8_t *rnd, const uint8_t *sk) {
    ASMLOOM_ALIGNED poly rows[K * L];
    ASMLOOM_ALIGNED uint64_t secrets[SECRET_WORDS];
    workspace work;
    signing_key key;

    asmloom_queue_init(&work.queue, SCHEME->keccak);
    int error = asmloom_open_packed_key(&key, &work.queue, SCHEME, sk, rows, L, secrets);
    error = sign_in(&work, error, sig, m, rnd, &key);
    asmloom_wipe(secrets, sizeof secrets);
    wipe_traces(SCHEME);
    return error;
}

static int sign_expanded(uint8_t *sig, const message *m, const uint8_t *rnd, const void *expanded) {
    workspace work;
    signing_key key;

    asmloom_queue_init(&work.queue, SCHEME->keccak);
    int error = asmloom_open_expanded_key(&key, SCHEME, expanded);
    error = sign_in(&work, error, sig, m, rnd, &key);
    wipe_traces(SCHEME);
    return error;
}

static int verify_packed(const uint8_t *sig, size_t sig_len, const message *m, const uint8_t *pk) {
    ASMLOOM_ALIGNED poly memory[VERIFY_POLYS(L)];
    return asmloom_verify(SCHEME, memory, sig, sig_len, m, pk);
}

static int verify_expanded(const uint8_t *sig, size_t sig_len, const message *m,
                           const void *expanded) {
    ASMLOOM_ALIGNED poly memory[VERIFY_EXPANDED_POLYS(L)];
    return asmloom_verify_expanded(SCHEME, memory, sig, sig_len, m, expanded);
}

static int expand_signing_key(void *key, size_t size, const uint8_t *sk) {
    keccak_queue queue;
    const int error = asmloom_expand_signing_key(SCHEME, &queue, key, size, sk);
    wipe_traces(SCHEME);
    return error;
}

static void expand_verifying_key(void *key, size_t size, const uint8_t *pk) {
    asmloom_expand_verifying_key(SCHEME, key, size, pk);
}
