"""Products with a sparse polynomial."""
