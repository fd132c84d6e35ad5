"""Loops over the generator and the checker: optimize, explore, measure, derive, pictures."""
