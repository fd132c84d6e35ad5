"""How far the proof in hand may exceed the usual limits on time and memory."""

MEND = "if the code is right, raise the contract's `budget`"
_factor = 1


def allow(factor: int) -> None:
    """Like the graph, this holds for the process until the next proof begins."""
    global _factor
    _factor = factor


def scaled(limit: int) -> int:
    return limit * _factor
