"""Kernels that run a recipe on every element."""
