/* An assertion that no option turns off. SPDX-License-Identifier: MIT */
#ifndef REQUIRE_H
#define REQUIRE_H

#include <stdio.h>
#include <stdlib.h>

static inline void require(int condition, const char *step) {
    if (!condition) {
        (void)fprintf(stderr, "failed: %s\n", step);
        abort();
    }
}

#endif
