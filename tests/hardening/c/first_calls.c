/* Threads make a process's first calls together, and so race to detect the processor.
 * SPDX-License-Identifier: MIT */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include <string.h>

#include "require.h"
#include "sets.h"

enum { THREADS = 2 * SET_COUNT };

typedef struct {
    pthread_t thread;
    const parameter_set *set;
    uint8_t pk[MAX_PK_BYTES], sk[MAX_SK_BYTES], sig[MAX_SIG_BYTES];
} worker;

static pthread_barrier_t starting_line;

static void *work(void *argument) {
    static const uint8_t zeros[32];
    worker *w = argument;

    pthread_barrier_wait(&starting_line);
    require(!w->set->keypair_from_seed(w->pk, w->sk, zeros), "keypair");
    require(!w->set->sign(w->sig, NULL, 0, zeros, w->sk), "sign");
    require(!w->set->verify(w->sig, w->set->sig_bytes, NULL, 0, w->pk), "verify");
    return NULL;
}

int main(void) {
    static worker workers[THREADS];

    require(!pthread_barrier_init(&starting_line, NULL, THREADS), "barrier");
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].set = asmloom_sets[i % SET_COUNT];
        require(!pthread_create(&workers[i].thread, NULL, work, &workers[i]), "thread");
    }
    for (size_t i = 0; i < THREADS; i++) {
        require(!pthread_join(workers[i].thread, NULL), "join");
        require(!memcmp(workers[i].sig, workers[i % SET_COUNT].sig, MAX_SIG_BYTES), "agreement");
    }
    return 0;
}
