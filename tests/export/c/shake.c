/* SHAKE128 over pqm4's Keccak interface, in pieces of each size from 1 to 20 bytes. */
#include "keccakf1600.h"

#include <stdio.h>

enum { RATE = 168, IN = 1000, OUT = 400 };

static unsigned next_piece(unsigned piece, unsigned done, unsigned total) {
    const unsigned room = RATE - done % RATE < total - done ? RATE - done % RATE : total - done;
    return piece < room ? piece : room;
}

int main(void) {
    const unsigned char first_pad = 0x1f, last_pad = 0x80;
    unsigned char in[IN], out[OUT];

    for (unsigned i = 0; i < IN; i++) {
        in[i] = (unsigned char)(i % 251);
    }
    for (unsigned piece = 1; piece <= 20; piece++) {
        uint64_t state[25] = {0};
        for (unsigned done = 0, len; done < IN; done += len) {
            len = next_piece(piece, done, IN);
            KeccakF1600_StateXORBytes(state, in + done, done % RATE, len);
            if ((done + len) % RATE == 0) {
                KeccakF1600_StatePermute(state);
            }
        }
        KeccakF1600_StateXORBytes(state, &first_pad, IN % RATE, 1);
        KeccakF1600_StateXORBytes(state, &last_pad, RATE - 1, 1);
        for (unsigned done = 0, len; done < OUT; done += len) {
            if (done % RATE == 0) {
                KeccakF1600_StatePermute(state);
            }
            len = next_piece(piece, done, OUT);
            KeccakF1600_StateExtractBytes(state, out + done, done % RATE, len);
        }
        for (unsigned i = 0; i < OUT; i++) {
            printf("%02x", out[i]);
        }
        puts("");
    }
    return 0;
}
