"""ML-DSA (FIPS 204): its parameters, kernels, C and foreign interfaces."""
