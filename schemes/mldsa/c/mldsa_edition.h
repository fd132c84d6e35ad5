/* The lengths in which FIPS 204 differs from round-3 Dilithium, whose export replaces this file. */
#ifndef ASMLOOM_MLDSA_EDITION_H
#define ASMLOOM_MLDSA_EDITION_H

#define DIMENSION_BYTES ((size_t)2) /* k and l, hashed with the seed of a key */
#define TR_BYTES ((size_t)64)
#define DOMAIN_BYTES ((size_t)2) /* pure or pre-hash, and the context's length */
#define RND_BYTES ((size_t)32)

#endif
