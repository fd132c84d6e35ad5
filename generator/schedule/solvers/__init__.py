"""Searches for the order of a block. No result is trusted until it is validated."""
