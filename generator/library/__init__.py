"""Turns kernels and C into a library, and runs programs that are linked with it."""
