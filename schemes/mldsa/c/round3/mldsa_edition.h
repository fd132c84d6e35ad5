/* Round-3 Dilithium, version 3.1: no domain separation, a short tr, and deterministic signing. */
#ifndef ASMLOOM_MLDSA_EDITION_H
#define ASMLOOM_MLDSA_EDITION_H

#define DIMENSION_BYTES ((size_t)0)
#define TR_BYTES ((size_t)32)
#define DOMAIN_BYTES ((size_t)0)
#define RND_BYTES ((size_t)0)

#endif
