#include "api_messages.h"

/* What a failed open leaves in *mlen. */
#define NO_MESSAGE (ROUND3 ? (size_t)-1 : 0)

static void move(uint8_t *to, const uint8_t *from, size_t len) {
    if (len) {
        memmove(to, from, len);
    }
}

int asmloom_api_sign(const signature_scheme *s, uint8_t *sm, size_t *smlen, const uint8_t *m,
                     size_t mlen, const uint8_t *ctx, size_t ctxlen, const uint8_t *sk) {
    uint8_t *body = sm + s->sig_bytes;

    move(body, m, mlen);
    return api_written(s->sign(sm, body, mlen, ctx, ctxlen, sk), smlen, s->sig_bytes + mlen);
}

int asmloom_api_open(const signature_scheme *s, uint8_t *m, size_t *mlen, const uint8_t *sm,
                     size_t smlen, const uint8_t *ctx, size_t ctxlen, const uint8_t *pk) {
    const size_t len = smlen - s->sig_bytes;

    if (smlen < s->sig_bytes ||
        s->verify(sm, s->sig_bytes, sm + s->sig_bytes, len, ctx, ctxlen, pk)) {
        asmloom_wipe(m, smlen);
        *mlen = NO_MESSAGE;
        return -1;
    }
    move(m, sm + s->sig_bytes, len);
    *mlen = len;
    return 0;
}

void asmloom_api_mu(uint8_t mu[HASH_BYTES], const uint8_t *tr, const uint8_t *pre, size_t prelen,
                    const uint8_t *m, size_t mlen) {
    const message formatted = {.ctx = pre, .ctx_len = prelen, .body = m, .body_len = mlen};

    asmloom_compute_mu(mu, NULL, &formatted, tr);
}
