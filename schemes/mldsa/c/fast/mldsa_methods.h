/* The products of methods.toml, from their kernels. Each is known only modulo something small, but
 * that is over twice any coefficient, so the residue nearest zero is the product itself. */
#ifndef ASMLOOM_MLDSA_METHODS_H
#define ASMLOOM_MLDSA_METHODS_H

#include "mldsa_common.h"

typedef void transform_kernel(int16_t *a);
typedef void matrices_kernel(int16_t *matrices, const int16_t *a);
typedef void basemul_kernel(int16_t *out, const int16_t *left, const int16_t *matrices);
typedef void crt_kernel(int32_t *out, const int16_t *low, const int16_t *high);
typedef void product_kernel(int32_t *out, const int32_t *left, const int32_t *right, int32_t *work);

static inline void narrow(small_poly *out, const poly *p) {
    for (size_t i = 0; i < N; i += 4) {
        out->c[i] = (int16_t)p->c[i];
        out->c[i + 1] = (int16_t)p->c[i + 1];
        out->c[i + 2] = (int16_t)p->c[i + 2];
        out->c[i + 3] = (int16_t)p->c[i + 3];
    }
}

static inline void prepare_modulo(small_poly *out, const poly *p, transform_kernel *ntt) {
    narrow(out, p);
    ntt(out->c);
}

/* Fills out[0] and out[1]; out[2] is scratch. */
static inline void prepare_matrices(small_poly *out, const poly *c, transform_kernel *ntt,
                                    matrices_kernel *matrices) {
    prepare_modulo(&out[2], c, ntt);
    matrices(out->c, out[2].c);
}

static inline void multiply_modulo(small_poly *out, const small_poly *operand,
                                   const small_poly *matrices, basemul_kernel *basemul,
                                   transform_kernel *inverse_ntt) {
    basemul(out->c, operand->c, matrices->c);
    inverse_ntt(out->c);
}

static inline void prepare_two_moduli(small_poly *out, const poly *p, transform_kernel *low_ntt,
                                      transform_kernel *high_ntt) {
    prepare_modulo(&out[0], p, low_ntt);
    prepare_modulo(&out[1], p, high_ntt);
}

static inline void prepare_two_matrices(small_poly *out, const poly *c, transform_kernel *low_ntt,
                                        matrices_kernel *low_matrices, transform_kernel *high_ntt,
                                        matrices_kernel *high_matrices) {
    prepare_matrices(&out[0], c, low_ntt, low_matrices);
    prepare_matrices(&out[2], c, high_ntt, high_matrices);
}

static inline void multiply_two_moduli(poly *out, const small_poly *operand,
                                       const small_poly *matrices, basemul_kernel *low_basemul,
                                       transform_kernel *low_inverse, basemul_kernel *high_basemul,
                                       transform_kernel *high_inverse, crt_kernel *crt) {
    small_poly *residues = (small_poly *)(void *)&out[1];

    multiply_modulo(&residues[0], &operand[0], &matrices[0], low_basemul, low_inverse);
    multiply_modulo(&residues[1], &operand[1], &matrices[2], high_basemul, high_inverse);
    crt(out->c, residues[0].c, residues[1].c);
}

static inline void multiply_whole(poly *out, const poly *operand, const poly *c,
                                  product_kernel *product) {
    product(out->c, operand->c, c->c, out[1].c);
}

#endif
