/* Signs a long message that lies on the stack of a default thread. SPDX-License-Identifier: MIT */
#include <pthread.h>

#include "asmloom_mldsa.h"

static uint8_t pk[ASMLOOM_MLDSA87_PUBLIC_KEY_BYTES], sk[ASMLOOM_MLDSA87_SECRET_KEY_BYTES];
static uint8_t sig[ASMLOOM_MLDSA87_SIGNATURE_BYTES];

static void *sign_and_verify(void *failed) {
    uint8_t msg[18 * 1024] = {1};

    *(int *)failed = asmloom_mldsa87_keypair(pk, sk) ||
                     asmloom_mldsa87_sign(sig, msg, sizeof msg, NULL, 0, sk) ||
                     asmloom_mldsa87_verify(sig, sizeof sig, msg, sizeof msg, NULL, 0, pk);
    return NULL;
}

int main(void) {
    pthread_t thread;
    int failed = 1;

    return pthread_create(&thread, NULL, sign_and_verify, &failed) || pthread_join(thread, NULL) ||
           failed;
}
