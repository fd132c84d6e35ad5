"""Gives registers to nodes in a fixed order, spilling the value whose next use is farthest."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count

from ..problem import Problem, Step
from .recolour import recoloured


def allocate(problem: Problem, order: Sequence[int]) -> tuple[Step, ...]:
    steps = _Allocator(problem, order).run()
    if problem.core.in_order:
        for position, step in enumerate(steps):
            if step.action == "reload":
                file = problem.file_with(step.registers[0])
                _hoist_reload(steps, position, file.reload.latency * problem.core.width)
    return tuple(steps)


def _hoist_reload(steps: list[Step], position: int, distance: int) -> None:
    """An in-order core would wait for it. The spill that frees its register goes along."""
    first, last, (register,) = position, position, steps[position].registers
    while first and position - last < distance:
        above = steps[first - 1]
        if above.action == "spill" and above.registers == (register,):
            first -= 1
            continue
        places = {step.number for step in steps[first : last + 1]}
        if register in above.registers or (above.action != "run" and above.number in places):
            return
        steps[first - 1 : last + 1] = [*steps[first : last + 1], above]
        first, last = first - 1, last - 1


class _Allocator:
    def __init__(self, problem: Problem, order: Sequence[int]) -> None:
        self.problem, self.order = problem, order
        self.register = dict(problem.live_in)
        self.stack: dict[int, int] = {}  # values with an up-to-date copy there
        self.home = dict(problem.live_out)
        self.steps: list[Step] = []
        self.done = 0  # nodes
        self.reads: dict[int, list[int]] = defaultdict(list)
        self.claimed: dict[str, int] = {}  # from when a register is wanted for its live-out value
        for position, number in enumerate(order):
            for use in problem.nodes[number].uses:
                if use.reads:
                    self.reads[use.value].append(position)
                elif use.value in self.home:
                    self.claimed[self.home[use.value]] = position
        for value in self.home:
            self.reads[value].append(len(order))

    def run(self) -> list[Step]:
        self._release(list(self.register), -1)
        for position, number in enumerate(self.order):
            uses = self.problem.nodes[number].uses
            inputs = [use.value for use in uses if use.reads]
            for value in inputs:
                if value not in self.register:
                    self._reload(
                        value, self._rested(value) or self._take(value, position, keep=inputs)
                    )
            sources = {value: self.register[value] for value in inputs}
            written = [use.value for use in uses if use.writes]
            self._release([value for value in inputs if value not in written], position)
            for value in written:
                self.stack.pop(value, None)
                if value not in self.register:
                    self.register[value] = self._take(value, position + 1, keep=written)
            registers = tuple((sources if u.reads else self.register)[u.value] for u in uses)
            self.steps.append(Step("run", number, registers))
            self._release(written, position)
            self.done += 1
        self.steps, self.register = recoloured(self.problem, self.steps, self.register)
        self._go_home()
        return self.steps

    def _release(self, values: Collection[int], position: int) -> None:
        for value in values:
            if self._last_read(value) <= position:
                self.register.pop(value, None)

    def _last_read(self, value: int) -> int:
        return self.reads[value][-1] if self.reads[value] else -1

    def _rested(self, value: int) -> str | None:
        """The free register that was used longest ago, into which a reload can start earliest."""
        if not self.problem.core.first_slot:
            return None
        free = set(self.problem.file(value).registers) - set(self.register.values())
        recent = dict.fromkeys(r for step in reversed(self.steps) for r in step.registers)
        return next((register for register in reversed(recent) if register in free), None)

    def _take(self, value: int, position: int, keep: Collection[int]) -> str:
        file, taken = self.problem.file(value), set(self.register.values())
        free = [register for register in file.registers if register not in taken]
        if self.home.get(value) in free:
            return self.home[value]
        if free:
            return min(free, key=lambda register: self._misfit(register, value, position))
        victims = [v for v in self.register if v not in keep and self.problem.file(v) == file]
        victim = max(victims, key=lambda v: self.reads[v][bisect_left(self.reads[v], position)])
        return self._spill(victim)

    def _misfit(self, register: str, value: int, position: int) -> int:
        """Least for the register that is claimed soonest after the value dies."""
        never, claimed = len(self.order), self.claimed.get(register, -1)
        if claimed < position:
            return never
        return claimed if claimed >= self._last_read(value) else 2 * never - claimed

    def _spill(self, value: int) -> str:
        register = self.register.pop(value)
        if value not in self.stack:
            self.stack = {v: at for v, at in self.stack.items() if self._last_read(v) >= self.done}
            busy = set(self.stack.values())
            self.stack[value] = next(place for place in count() if place not in busy)
            self.steps.append(Step("spill", self.stack[value], (register,)))
        return register

    def _reload(self, value: int, register: str) -> None:
        self.register[value] = register
        self.steps.append(Step("reload", self.stack[value], (register,)))

    def _go_home(self) -> None:
        while astray := [v for v, home in self.home.items() if self.register.get(v) != home]:
            taken = set(self.register.values())
            value = next((v for v in astray if self.home[v] not in taken), None)
            if value is None:
                self._break_cycle(next(v for v in astray if v in self.register), taken)
            elif value in self.register:
                self._move(value, self.home[value])
            else:
                self._reload(value, self.home[value])

    def _break_cycle(self, value: int, taken: set[str]) -> None:
        wanted = taken | set(self.home.values())
        spare = [r for r in self.problem.file(value).registers if r not in wanted]
        if spare and self.register[value] in self.home.values():
            self._move(value, spare[0])
        else:
            self._spill(value)

    def _move(self, value: int, register: str) -> None:
        self.steps.append(Step("move", 0, (register, self.register[value])))
        self.register[value] = register
