/* Reports the width of the Keccak that dispatch chooses, and a signature made with it.
 * SPDX-License-Identifier: MIT */
#include "mldsa_scheme.h"
#include "runtime_keccak.h"

typedef struct {
    uint32_t ways;
    int32_t verdict;
    uint8_t sig[ASMLOOM_MLDSA44_SIGNATURE_BYTES];
} report;

int asmloom_randombytes(uint8_t *out, size_t len) {
    memset(out, 0, len);
    return 0;
}

int main(void) {
    report *out = (report *)OUTBOX;
    uint8_t pk[ASMLOOM_MLDSA44_PUBLIC_KEY_BYTES], sk[ASMLOOM_MLDSA44_SECRET_KEY_BYTES];

    out->ways = (uint32_t)asmloom_keccak_kernels()->ways;
    out->verdict = asmloom_mldsa44_keypair(pk, sk) ||
                   asmloom_mldsa44_sign(out->sig, NULL, 0, NULL, 0, sk) ||
                   asmloom_mldsa44_verify(out->sig, sizeof out->sig, NULL, 0, NULL, 0, pk);
    return 0;
}
