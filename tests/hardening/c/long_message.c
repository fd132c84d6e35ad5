/* `long_message LENGTH`: streams so many zeros, and signs them in one call too. Writes the public
 * key and mu. SPDX-License-Identifier: MIT */
#define _DEFAULT_SOURCE
#include <sys/mman.h>

#include "asmloom_mldsa.h"
#include "require.h"

enum { PIECE_BYTES = 1000003 };

int main(int argc, char **argv) {
    static uint8_t pk[ASMLOOM_MLDSA44_PUBLIC_KEY_BYTES], sk[ASMLOOM_MLDSA44_SECRET_KEY_BYTES],
        sig[ASMLOOM_MLDSA44_SIGNATURE_BYTES], mu[ASMLOOM_MLDSA_MU_BYTES];
    asmloom_mldsa_mu_state state;

    require(argc == 2, "arguments");
    const size_t len = strtoull(argv[1], NULL, 10);
    /* Never written, so it takes no memory. */
    const uint8_t *zeros = mmap(NULL, len, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(zeros != MAP_FAILED, "mmap");

    require(!asmloom_mldsa44_keypair(pk, sk), "keypair");
    require(!asmloom_mldsa44_mu_init_from_pk(&state, NULL, 0, pk), "init");
    for (size_t done = 0; done < len; done += PIECE_BYTES) {
        const size_t piece = len - done < PIECE_BYTES ? len - done : PIECE_BYTES;
        require(!asmloom_mldsa_mu_update(&state, zeros, piece), "update");
    }
    require(!asmloom_mldsa_mu_final(&state, mu), "final");
    require(!asmloom_mldsa44_sign(sig, zeros, len, NULL, 0, sk), "sign");
    require(!asmloom_mldsa44_verify_mu(sig, sizeof sig, mu, pk), "verify");
    require(fwrite(pk, sizeof pk, 1, stdout) && fwrite(mu, sizeof mu, 1, stdout), "write");
    return 0;
}
