/* Random bytes. */
#ifndef ASMLOOM_RUNTIME_RANDOM_H
#define ASMLOOM_RUNTIME_RANDOM_H

#include "runtime_common.h"

/* Up to 256, from the operating system or, with ASMLOOM_CUSTOM_RANDOM, the user. 0 on success. */
INTERNAL int asmloom_draw_random(uint8_t *out, size_t len);

#endif
