"""Products of dense polynomials: after an NTT, or without one."""
