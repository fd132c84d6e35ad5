"""Valid orders near given ones, for a search that something other than the model judges."""

import heapq
import random
from collections.abc import Callable, Hashable, Sequence

from ..problem import Node, Problem
from .greedy import list_order

Order = tuple[int, ...]


def fresh_order(problem: Problem, source: random.Random) -> Order:
    lookahead = round(2 ** source.uniform(1, 7.5))
    return list_order(problem, lookahead, source if source.random() < 0.7 else None)


def crossed(first: Order, second: Order, source: random.Random) -> Order:
    """A stretch of one order, rearranged as in the other."""
    start, stop = _stretch(len(first), source)
    inside = set(first[start:stop])
    return (*first[:start], *(n for n in second if n in inside), *first[stop:])


def skewed(problem: Problem, order: Order, source: random.Random) -> Order:
    """Moves the nodes of one kind, such as the loads or the scalar work, against the others."""
    kinds: list[Callable[[Node], Hashable]] = [
        lambda node: node.cost,
        lambda node: node.costs,
        lambda node: max((problem.file_of[use.value] for use in node.uses), default=0),
    ]
    kind = source.choice(kinds)
    chosen = kind(source.choice(problem.nodes))
    start, stop = _stretch(len(order), source)
    shift = source.choice((-1, 1)) * 2 ** source.uniform(0.5, 5.5)
    wanted = [0.0] * len(order)
    for position, number in enumerate(order):
        moves = start <= position < stop and kind(problem.nodes[number]) == chosen
        wanted[number] = position + shift * moves
    return _nearest(problem, wanted)


def _stretch(length: int, source: random.Random) -> tuple[int, int]:
    size = max(2, round(length * 2 ** source.uniform(-3.5, 0.5)))
    start = source.randint(1 - size // 2, max(1, length - size // 2))
    return max(0, start), start + size


def _nearest(problem: Problem, wanted: Sequence[float]) -> Order:
    """Nodes by wanted position, each held back until those that it depends on have gone."""
    waiting = [len(node.after) for node in problem.nodes]
    ready = sorted((wanted[number], number) for number, n in enumerate(waiting) if not n)
    order = []
    while ready:
        order.append(number := heapq.heappop(ready)[1])
        for follower, _ in problem.followers[number]:
            waiting[follower] -= 1
            if not waiting[follower]:
                heapq.heappush(ready, (wanted[follower], follower))
    return tuple(order)
