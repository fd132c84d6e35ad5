"""Joins kernels to the C in lib/: which are needed, the tables that hold them, the build."""
