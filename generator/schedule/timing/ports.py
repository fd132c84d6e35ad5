"""Execution ports as capacities: a cycle's work fits if no set of ports is asked for too much."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import combinations

from ..problem import Cost, Problem

Group = frozenset[str]
Reservation = tuple[int, ...]  # for each cycle from issue, a packed count for each group
_FIELD = 16  # bits of a packed count; the top one shows that the group is overfull


class Ports:
    """The groups of ports that a block competes for. On an in-order core, so is the issue width."""

    def __init__(self, costs: Iterable[Cost], issue_width: int) -> None:
        self.groups = _unions({frozenset(choices) for cost in costs for choices in cost.ports})
        self.capacities = [*map(len, self.groups), *([issue_width] if issue_width else [])]
        self._issue_width = issue_width
        top = 1 << _FIELD - 1
        self.overfull = _pack(top for _ in self.capacities)
        self.idle = _pack(top - 1 - capacity for capacity in self.capacities)
        self.reservation = cache(self._reservation)

    def _reservation(self, *costs: Cost, slots: int = 0) -> Reservation:
        """Micro-operations that cannot share a cycle follow one another."""
        table = Timetable(self)
        for cost in costs:
            for choices in cost.ports:
                table.issue((_pack(g >= set(choices) for g in self.groups),) * cost.busy, 0)
        for _ in range(slots if self._issue_width else 0):
            table.issue((1 << _FIELD * len(self.groups),), 0)
        return table.taken()

    def demands(self, reservation: Reservation) -> Counter[tuple[int, int]]:
        """By cycle from issue and index into `capacities`."""
        return +Counter(
            {
                (cycle, group): (packed >> _FIELD * group) % (1 << _FIELD)
                for cycle, packed in enumerate(reservation)
                for group in range(len(self.capacities))
            }
        )


class Timetable:
    """What is taken in each cycle."""

    def __init__(self, ports: Ports) -> None:
        self._idle, self._overfull = ports.idle, ports.overfull
        self._cycles: dict[int, int] = defaultdict(lambda: ports.idle)

    def earliest(self, reservation: Reservation, cycle: int) -> int:
        cycles, overfull = self._cycles, self._overfull
        while True:
            for held, demand in enumerate(reservation, cycle):
                if (cycles[held] + demand) & overfull:
                    break
            else:
                return cycle
            cycle += 1

    def issue(self, reservation: Reservation, cycle: int) -> int:
        cycle = self.earliest(reservation, cycle)
        for held, demand in enumerate(reservation, cycle):
            self._cycles[held] += demand
        return cycle

    def taken(self) -> Reservation:
        return tuple(self._cycles[cycle] - self._idle for cycle in range(len(self._cycles)))


def ports_of(problem: Problem) -> Ports:
    costs = {cost for node in problem.nodes for cost in node.costs}
    costs |= {cost for file in problem.files for cost in (file.spill, file.reload, file.move)}
    costs |= {problem.branch} if problem.branch else set()
    return _ports(frozenset(costs), 0 if problem.core.window else problem.core.width)


_ports = lru_cache(maxsize=256)(Ports)


def _unions(groups: set[Group]) -> list[Group]:
    """By Hall's theorem, ports can be assigned exactly when none of these is overfull."""
    while fresh := {a | b for a, b in combinations(groups, 2) if a & b} - groups:
        groups = groups | fresh
    return sorted(groups, key=sorted)


def _pack(counts: Iterable[int]) -> int:
    return sum(count << _FIELD * index for index, count in enumerate(counts))
