"""Sweeps one kernel's options, and adopts the best into its target."""
