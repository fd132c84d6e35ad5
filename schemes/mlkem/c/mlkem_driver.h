/* What either driver provides: fast/ or small/. Each function wipes the workspace, and returns 0
 * or an error, after which its caller zeroes the outputs. */
#ifndef ASMLOOM_MLKEM_DRIVER_H
#define ASMLOOM_MLKEM_DRIVER_H

#include "mlkem_set.h"

#if KEM_SMALL_MEMORY
#include "mlkem_small_work.h"
#else
#include "mlkem_work.h"
#endif

/* What follows this is the driver's to lay out. */
typedef struct {
    uint8_t hash[KEM_SEED_BYTES], z[KEM_SEED_BYTES];
    uint8_t is_made; /* not after an error, nor once it is wiped */
    uint8_t padding[63];
} kem_expanded;

OWN_FRAME void asmloom_mlkem_keygen(kem_work *work, uint8_t *ek, uint8_t *dk, const uint8_t *seed);
OWN_FRAME int asmloom_mlkem_encaps(kem_work *work, uint8_t *ct, uint8_t *ss, const uint8_t *m,
                                   const uint8_t *ek);
OWN_FRAME int asmloom_mlkem_decaps(kem_work *work, uint8_t *ss, const uint8_t *ct,
                                   const uint8_t *dk);

/* These two hash ek and fill in what follows the header. They check nothing, and need no memory. */
OWN_FRAME void asmloom_mlkem_expand_ek(kem_work *work, kem_expanded *key, const uint8_t *ek);
OWN_FRAME void asmloom_mlkem_expand_dk(kem_work *work, kem_expanded *key, const uint8_t *dk);

OWN_FRAME void asmloom_mlkem_encaps_expanded(kem_work *work, uint8_t *ct, uint8_t *ss,
                                             const uint8_t *m, const kem_expanded *key);
OWN_FRAME void asmloom_mlkem_decaps_expanded(kem_work *work, uint8_t *ss, const uint8_t *ct,
                                             const kem_expanded *key);

#endif
