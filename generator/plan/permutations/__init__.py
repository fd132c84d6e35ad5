"""Permutations, and the kernels that move data into and out of their states.

`equations` turns a description into a `graph` for each round. The other modules are passes over
such graphs, and know no particular permutation. `permutation` puts them in order.
"""
