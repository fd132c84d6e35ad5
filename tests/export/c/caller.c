/* Replays cases.bin through one parameter set of pq-crystals, PQClean or pqm4, knowing nothing
 * but that interface. -D gives the interface, its NAMESPACE, and ROUND3 where that applies. */
#include "api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define NAME(suffix) JOIN(NAMESPACE, suffix)

#if defined(PQCRYSTALS)
#define SIZE(name) NAME(_##name)
#define KEYPAIR NAME(_keypair)
#define CALL(suffix) NAME(suffix)
#elif defined(ROUND3)
#define SIZE(name) NAME(CRYPTO_##name)
#define KEYPAIR NAME(crypto_sign_keypair)
#define CALL(suffix) NAME(crypto_sign##suffix)
#else
#define SIZE(name) NAME(CRYPTO_##name)
#define KEYPAIR NAME(crypto_sign_keypair)
#define CALL(suffix) NAME(crypto_sign##suffix##_ctx)
#define CALL_PLAIN(suffix) NAME(crypto_sign##suffix)
#endif

#if defined(ROUND3)
#define CONTEXT_AND(key) key
#define NO_MESSAGE ((size_t)-1)
#define SIGNING_DRAWS 0
#else
#define CONTEXT_AND(key) ctx.bytes, ctx.len, key
#define NO_MESSAGE 0
#define SIGNING_DRAWS 32
#endif

#define CHECK(condition) check(condition, __LINE__)

enum { SIG_BYTES = SIZE(BYTES), ROOM = 16384 };

typedef struct {
    uint32_t len;
    uint8_t bytes[ROOM];
} field;

static field kind, coins, pk, sk, msg, ctx, sig;
static uint8_t first[2 * ROOM], second[2 * ROOM];
static size_t drawn;
static int cases;

static void check(int holds, int line) {
    if (!holds) {
        printf("case %d fails at line %d\n", cases, line);
        exit(EXIT_FAILURE);
    }
}

static int give_coins(uint8_t *out, size_t len) {
    drawn += len;
    memcpy(out, coins.bytes, len);
    return coins.len != len;
}

#if defined(PQCRYSTALS)
void randombytes(uint8_t *out, size_t len) {
    CHECK(give_coins(out, len) == 0);
}
#elif defined(PQCLEAN) || defined(FRAMEWORK_RENAMES)
int PQCLEAN_randombytes(uint8_t *out, size_t len) {
    return give_coins(out, len);
}
#else
int randombytes(uint8_t *out, size_t len) {
    return give_coins(out, len);
}
#endif

static int equal(const uint8_t *bytes, size_t len, const field *expected) {
    return len == expected->len && memcmp(bytes, expected->bytes, len) == 0;
}

static void make_keys(void) {
    CHECK(KEYPAIR(first, second) == 0 && drawn == 32);
    CHECK(equal(first, SIZE(PUBLICKEYBYTES), &pk) && equal(second, SIZE(SECRETKEYBYTES), &sk));
}

static void sign(void) {
    size_t len = 0;

    CHECK(CALL(_signature)(first, &len, msg.bytes, msg.len, CONTEXT_AND(sk.bytes)) == 0);
    CHECK(equal(first, len, &sig) && drawn == SIGNING_DRAWS);

    memcpy(second, msg.bytes, msg.len);
    CHECK(CALL()(second, &len, second, msg.len, CONTEXT_AND(sk.bytes)) == 0);
    CHECK(equal(second, SIG_BYTES, &sig) && equal(second + SIG_BYTES, len - SIG_BYTES, &msg));

#if defined(CALL_PLAIN)
    if (ctx.len == 0) {
        CHECK(CALL_PLAIN(_signature)(first, &len, msg.bytes, msg.len, sk.bytes) == 0);
        CHECK(equal(first, len, &sig));
        CHECK(CALL_PLAIN()(first, &len, msg.bytes, msg.len, sk.bytes) == 0);
        CHECK(equal(first, len - msg.len, &sig));
    }
#elif !defined(ROUND3)
    second[0] = 0;
    second[1] = (uint8_t)ctx.len;
    memcpy(second + 2, ctx.bytes, ctx.len);
    CHECK(CALL(_signature_internal)(first, &len, msg.bytes, msg.len, second, ctx.len + 2,
                                    coins.bytes, sk.bytes) == 0);
    CHECK(equal(first, len, &sig));
#endif
}

static void refuse_to_sign(void) {
    size_t len = 1;

    memset(first, 0xa5, sizeof first);
    CHECK(CALL(_signature)(first, &len, msg.bytes, msg.len, CONTEXT_AND(sk.bytes)) == -1);
    CHECK(len == 0 && first[SIG_BYTES - 1] == 0 && first[SIG_BYTES] == 0xa5);
    CHECK(CALL()(first, &len, msg.bytes, msg.len, CONTEXT_AND(sk.bytes)) == -1);
}

static void verify(int verdict) {
    const size_t smlen = sig.len + msg.len;
    size_t len = 1;

    CHECK(CALL(_verify)(sig.bytes, sig.len, msg.bytes, msg.len, CONTEXT_AND(pk.bytes)) == verdict);
    memcpy(first, sig.bytes, sig.len);
    memcpy(first + sig.len, msg.bytes, msg.len);
#if defined(CALL_PLAIN)
    if (ctx.len == 0) {
        CHECK(CALL_PLAIN(_verify)(sig.bytes, sig.len, msg.bytes, msg.len, pk.bytes) == verdict);
        CHECK(CALL_PLAIN(_open)(second, &len, first, smlen, pk.bytes) == verdict);
    }
#elif !defined(ROUND3)
    second[0] = 0;
    second[1] = (uint8_t)ctx.len;
    memcpy(second + 2, ctx.bytes, ctx.len);
    CHECK(CALL(_verify_internal)(sig.bytes, sig.len, msg.bytes, msg.len, second, ctx.len + 2,
                                 pk.bytes) == verdict);
#endif
    CHECK(CALL(_open)(first, &len, first, smlen, CONTEXT_AND(pk.bytes)) == verdict);
    if (verdict == 0) {
        CHECK(equal(first, len, &msg));
    } else {
        memset(second, 0, smlen);
        CHECK(len == NO_MESSAGE && memcmp(first, second, smlen) == 0);
    }
}

static int read_case(FILE *file) {
    field *const fields[] = {&kind, &coins, &pk, &sk, &msg, &ctx, &sig};

    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++) {
        if (fread(&fields[i]->len, 4, 1, file) != 1) {
            return 0;
        }
        CHECK(fields[i]->len <= ROOM);
        CHECK(fread(fields[i]->bytes, 1, fields[i]->len, file) == fields[i]->len);
    }
    return 1;
}

int main(void) {
    FILE *file = fopen("cases.bin", "rb");

    CHECK(file != NULL);
    for (; read_case(file); cases++, drawn = 0) {
        if (equal((const uint8_t *)"keys", 4, &kind)) {
            make_keys();
        } else if (equal((const uint8_t *)"sign", 4, &kind)) {
            sign();
        } else if (equal((const uint8_t *)"refuse", 6, &kind)) {
            refuse_to_sign();
        } else {
            verify(equal((const uint8_t *)"accept", 6, &kind) ? 0 : -1);
        }
    }
    printf("%d\n", cases);
    return EXIT_SUCCESS;
}
