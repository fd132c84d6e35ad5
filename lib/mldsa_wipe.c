#include "mldsa_backend.h"
#include "mldsa_common.h"

void asmloom_wipe(void *memory, size_t len) {
    /* Called through a volatile pointer, so that no compiler knows what it does. */
    void *(*const volatile opaque_memset)(void *, int, size_t) = memset;
    if (len) {
        opaque_memset(memory, 0, len);
    }
}

static void wipe_frame(void) {
    uint8_t frame[WIPED_STACK_BYTES];
    asmloom_wipe(frame, sizeof frame);
}

void asmloom_wipe_stack(void) {
    /* Inlined, the frame would lie in the caller's, above what it is meant to cover. */
    void (*const volatile never_inlined)(void) = wipe_frame;
    never_inlined();
}
