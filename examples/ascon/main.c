/* Ascon-Hash256 and Ascon-AEAD128 on the generated permutations, against known answers. */
#include "asmloom_kernels.h"

#include <stdint.h>
#include <stdio.h>

#define HASH_IV UINT64_C(0x0000080100cc0002)
#define AEAD_IV UINT64_C(0x00001000808c0001)

/* Of the empty message. Words are little-endian. */
static int hashes(void) {
    static const uint64_t digest[4] = {0x986b2f0f85e53b0b, 0x649ba8de8f9ff2ca, 0x838f9b24aa70faa1,
                                       0xb2924d30aa3bd59b};
    uint64_t state[5] = {HASH_IV};
    int is_right = 1;
    asmloom_p12(state);
    state[0] ^= 1; /* padding */
    for (int i = 0; i < 4; i++) {
        asmloom_p12(state);
        is_right &= state[0] == digest[i];
    }
    return is_right;
}

/* The tag for no message and one zero byte of associated data; key and nonce are bytes 0 to 15. */
static int authenticates(void) {
    const uint64_t low = 0x0706050403020100, high = 0x0f0e0d0c0b0a0908;
    uint64_t state[5] = {AEAD_IV, low, high, low, high};
    asmloom_p12(state);
    state[3] ^= low;
    state[4] ^= high;
    state[0] ^= 0x100; /* the byte, and padding */
    asmloom_p8(state);
    state[4] ^= UINT64_C(1) << 63;
    state[0] ^= 1;
    state[2] ^= low;
    state[3] ^= high;
    asmloom_p12(state);
    return (state[3] ^ low) == 0x21033a919db73a10 && (state[4] ^ high) == 0x8585bb79a9157728;
}

/* Each lane gives what one state does alone. */
static int batches(void) {
    int is_right = 1;
#if WAYS
    uint64_t states[5 * WAYS] = {0};
    for (int s = 0; s < WAYS; s++)
        states[s] = HASH_IV + (uint64_t)s;
    asmloom_p12_batch(states);
    for (int s = 0; s < WAYS; s++) {
        uint64_t state[5] = {HASH_IV + (uint64_t)s};
        asmloom_p12(state);
        for (int i = 0; i < 5; i++)
            is_right &= states[WAYS * i + s] == state[i];
    }
#endif
    return is_right;
}

int main(void) {
    const int is_right = hashes() && authenticates() && batches();
    puts(is_right ? "Ascon gives the known answers" : "Ascon gives a wrong answer");
    return !is_right;
}
