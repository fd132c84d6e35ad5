"""ML-KEM (FIPS 203): its parameters, kernels, C and foreign interfaces."""
