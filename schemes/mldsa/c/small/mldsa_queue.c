/* A small build has room for one Keccak state at a time, so it queues no jobs. */
#include "mldsa_queue.h"

void asmloom_queue_init(keccak_queue *queue, const keccak_kernels *kernels) {
    queue->kernels = kernels;
}

void asmloom_queue_permute(keccak_queue *queue, uint64_t state[KECCAK_WORDS]) {
    (void)queue;
    asmloom_keccak_kernels()->single(state);
}
