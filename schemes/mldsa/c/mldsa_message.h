/* What is signed, in the form that each interface gives it, and its hash mu. */
#ifndef ASMLOOM_MLDSA_MESSAGE_H
#define ASMLOOM_MLDSA_MESSAGE_H

#include "mldsa_scheme.h"
#include "runtime_queue.h"
#include "runtime_sponge.h"

#define OID_BYTES 11

/* M' = header | ctx | oid | body, unless mu is given. */
typedef struct {
    int error; /* why the caller's arguments make no message, or 0 */
    const uint8_t *mu;
    uint8_t header[2], oid[OID_BYTES];
    const uint8_t *ctx, *body;
    size_t header_len, ctx_len, oid_len, body_len;
} message;

INTERNAL message asmloom_pure_message(const uint8_t *msg, size_t msg_len, const uint8_t *ctx,
                                      size_t ctx_len);
INTERNAL message asmloom_prehash_message(int hash, const uint8_t *digest, size_t digest_len,
                                         const uint8_t *ctx, size_t ctx_len);

static inline message internal_message(const uint8_t *msg, size_t msg_len) {
    return (message){.body = msg, .body_len = msg_len};
}

static inline message mu_message(const uint8_t mu[HASH_BYTES]) {
    return (message){.mu = mu};
}

/* Starts the hash that gives mu. */
INTERNAL void asmloom_absorb_message(sponge *hash, keccak_queue *queue, const message *m,
                                     const uint8_t tr[TR_BYTES]);
INTERNAL void asmloom_compute_mu(uint8_t mu[HASH_BYTES], keccak_queue *queue, const message *m,
                                 const uint8_t tr[TR_BYTES]);
INTERNAL int asmloom_mu_init(asmloom_mldsa_mu_state *state, const uint8_t *ctx, size_t ctx_len,
                             const uint8_t tr[TR_BYTES]);

#endif
