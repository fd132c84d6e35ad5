"""Proves that two files hold the same functions, with no contract (see docs/equivalence.md)."""

from .files import check_same

__all__ = ["check_same"]
