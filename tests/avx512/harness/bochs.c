/* The library's harness on a bare machine in Bochs, with guard pages. relay.py carries its input
 * and output, through two boxes in memory. SPDX-License-Identifier: MIT */
#include "platform.h"

#include <string.h>

enum { PAGE = 4096, STRIDE = PAGE + SLOT_BYTES, PRESENT = 1, WRITABLE = 2 };

typedef struct {
    uint32_t len;
    uint8_t bytes[];
} box;

static box *const inbox = (box *)INBOX, *const outbox = (box *)OUTBOX;
static _Alignas(PAGE) uint8_t arena[SLOTS * STRIDE + PAGE];

void platform_read(void *bytes, size_t len) {
    static size_t taken;

    for (uint8_t *next = bytes; len;) {
        if (taken == inbox->len) {
            __asm__ volatile("xchg %%bx, %%bx" ::: "memory");
            taken = outbox->len = 0;
        }
        const size_t part = len < inbox->len - taken ? len : inbox->len - taken;
        memcpy(next, inbox->bytes + taken, part);
        next += part;
        taken += part;
        len -= part;
    }
}

void platform_write(const void *bytes, size_t len) {
    memcpy(outbox->bytes + outbox->len, bytes, len);
    outbox->len += (uint32_t)len;
}

static uint8_t *protect(uint8_t *start, size_t len, uint64_t access) {
    for (uint8_t *page = start; page < start + len; page += PAGE) {
        ((uint64_t *)PAGE_ENTRIES)[(uintptr_t)page / PAGE] = (uintptr_t)page | access;
        __asm__ volatile("invlpg (%0)" ::"r"(page) : "memory");
    }
    return start;
}

uint8_t *platform_open_slot(size_t slot) {
    return protect(arena + slot * STRIDE + PAGE, SLOT_BYTES, PRESENT | WRITABLE);
}

void platform_make_read_only(size_t slot) {
    protect(arena + slot * STRIDE + PAGE, SLOT_BYTES, PRESENT);
}

void platform_run(void (*job)(size_t), size_t count) {
    for (size_t i = 0; i < count; i++) {
        job(i);
    }
}

int main(void) {
    protect(arena, sizeof arena, 0);
    serve();
}
