"""Turns kernels and the library into a folder for another project."""
