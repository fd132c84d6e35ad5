"""Gives registers to the values of a block whose order is fixed."""
