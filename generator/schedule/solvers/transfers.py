"""CP-SAT for cores where only loads and stores stall: it places those, and chooses what to spill.

The other instructions keep their order. Each gap between two of them has a run of loads and then
some stores, and the solver says which values hold a register there.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, CpSolver, IntVar

from ..problem import Problem
from .constraints import tune_for_stretches
from .events import Event, Value, reload, spill, wanted

REACH = 11  # gaps, that a transfer may move
SHORTEST_SPILL = 24  # gaps, that a value must live to be worth spilling


def place(
    problem: Problem, events: Sequence[Event], start: int, stop: int, seconds: float
) -> list[Event] | None:
    """The events, with those from `start` to `stop` solved afresh."""
    stretch, solver = _Stretch(problem, events, start, stop), CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    tune_for_stretches(solver)
    solver.parameters.optimize_with_core = True  # several times quicker here than a linear bound
    if solver.solve(stretch.model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    return [*events[:start], *stretch.solved(solver), *events[stop:]]


@dataclass
class _Life:
    """The gaps at which a value may enter a register or be needed in one, and what says so."""

    births: dict[int, IntVar | bool] = field(default_factory=dict)
    reloads: dict[int, IntVar] = field(default_factory=dict)
    needs: list[tuple[int, IntVar | bool]] = field(default_factory=list)

    @property
    def is_long(self) -> bool:
        certain = [gap for gap, cause in self.needs if cause is True]
        last = max(certain or [gap for gap, _ in self.needs], default=0)
        return last - max(self.births, default=0) >= SHORTEST_SPILL


class _Stretch:
    def __init__(self, problem: Problem, events: Sequence[Event], start: int, stop: int) -> None:
        self.model, self._problem = CpModel(), problem
        self._work: list[Event] = []  # gap g comes before number g
        self._present: dict[Event, list[int]] = defaultdict(list)
        for event in events[start:stop]:
            if event.loads or event.stores:
                self._present[event].append(len(self._work))
            else:
                self._work.append(event)
        self._gaps = range(len(self._work) + 1)
        self._choices: dict[Event, dict[int, IntVar]] = {}
        self._place_nodes()
        self._follow_values(events[:start], events[start:], stop - start)
        self._price()

    def solved(self, solver: CpSolver) -> Iterator[Event]:
        for gap in self._gaps:
            here = [e for e, at in self._choices.items() if gap in at and solver.value(at[gap])]
            # A load's address may be reloaded, so reloads go first.
            yield from sorted(here, key=lambda event: (event.stores, event.action == "run"))
            yield from self._work[gap : gap + 1]

    def _offer(self, event: Event, gaps: Iterable[int]) -> dict[int, IntVar]:
        offered = sorted({*gaps, *self._present.get(event, ())} & {*self._gaps})
        self._choices[event] = choices = {gap: self.model.new_bool_var("") for gap in offered}
        for gap, chosen in choices.items():
            self.model.add_hint(chosen, gap in self._present.get(event, ()))
        return choices

    def _place_nodes(self) -> None:
        """The block's own loads and stores each take one gap, after what they depend on."""
        problem, model = self._problem, self.model
        work = {event.number: at for at, event in enumerate(self._work)}
        own = {event.number: event for event in self._present if event.action == "run"}
        places = {}
        for number, event in own.items():
            (now,), sources = self._present[event], [s for s, _ in problem.nodes[number].after]
            first = max([now - REACH, *(work[n] + 1 for n in sources if n in work)])
            later = (work[n] for n, _ in problem.followers[number] if n in work)
            choices = self._offer(event, range(first, min([now + REACH, *later]) + 1))
            model.add_exactly_one(choices.values())
            places[number] = sum(gap * chosen for gap, chosen in choices.items())
            for source in own.keys() & sources:
                model.add(places[number] >= places[source] + (own[source].stores and event.loads))

    def _follow_values(self, before: Sequence[Event], rest: Sequence[Event], size: int) -> None:
        """Offers spills and reloads, and keeps the values within the registers."""
        lives: dict[Value, _Life] = defaultdict(_Life)
        for event, choices in self._choices.items():
            for value in event.reads:
                lives[value].needs += choices.items()
            for value in event.writes:
                lives[value].births |= choices
        for gap, event in enumerate(self._work):
            for value in event.reads:
                lives[value].needs.append((gap, True))
            for value in event.writes:
                lives[value].births[gap + 1] = True
        in_registers, on_stack = wanted(rest[size:])
        for value in sorted(wanted(rest)[0]):
            lives[value].births[0] = True
        for value in sorted(in_registers):
            lives[value].needs.append((self._gaps[-1], True))

        stacked = {event.reads[0] for event in before if event.action == "spill"}
        held = defaultdict(list)
        for value, life in lives.items():
            if value in stacked or life.is_long or spill(value) in self._present:
                self._offer_stack(value, life, value in stacked, value in on_stack)
            for gap, holds in self._hold(life):
                held[gap].append(holds)
        for values in held.values():
            self.model.add(sum(values) <= len(self._problem.files[0].registers))

    def _offer_stack(self, value: Value, life: _Life, stacked: bool, must_stay: bool) -> None:
        soon = {gap - early for gap, _ in life.needs for early in range(REACH)}
        born = min(life.births, default=-1)
        life.reloads = reloads = self._offer(reload(value), (gap for gap in soon if gap > born))
        if stacked:
            return
        spills = self._offer(spill(value), range(born, born + 2 * REACH))
        life.needs += spills.items()
        self.model.add_linear_constraint(sum(spills.values()), must_stay, 1)
        for gap, chosen in reloads.items():
            self.model.add_bool_or([~chosen, *(spills[at] for at in spills if at < gap)])

    def _hold(self, life: _Life) -> Iterator[tuple[int, IntVar]]:
        """Whether the value is in a register, at the end of each gap's loads."""
        model, arrivals = self.model, [*life.births.items(), *life.reloads.items()]
        gaps = [gap for gap, _ in arrivals + life.needs]
        holds = {gap: model.new_bool_var("") for gap in range(min(gaps), max(gaps) + 1)}
        for gap, cause in arrivals + life.needs:
            model.add_implication(cause, holds[gap])
        for gap, held in holds.items():
            reasons = holds.get(gap - 1), life.births.get(gap), life.reloads.get(gap)
            model.add_bool_or([~held, *(reason for reason in reasons if reason is not None)])
        return iter(holds.items())

    def _price(self) -> None:
        model, stalls, prices = self.model, self._problem.core.stalls, []
        assert stalls
        for gap in self._gaps:
            here = {event: at[gap] for event, at in self._choices.items() if gap in at}
            run, closed = model.new_bool_var(""), model.new_bool_var("")
            model.add_implication(closed, run)
            model.add_bool_or([~closed, *(here[event] for event in here if event.stores)])
            prices += [stalls.first_load * run, stalls.store_after_load * closed]
            for event, chosen in here.items():
                if event.loads:
                    model.add_implication(chosen, run)
                if event.action != "run":
                    prices.append(chosen)
                elif gap and set(event.addresses) & set(self._work[gap - 1].writes):
                    prices.append(stalls.fresh_address * chosen)
        model.minimize(sum(prices))
