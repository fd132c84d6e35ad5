"""The Keccak permutation, and the kernels that move data into and out of its states."""
