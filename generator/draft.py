"""A kernel before it is scheduled: planned, rendered and split into blocks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from pathlib import Path

from .alternatives.sites import Site, find_sites, rewritten
from .contract import Contract
from .describe.arithmetic import RecipeForm
from .describe.machine import Machine
from .emit import Scheduled
from .errors import Unsuited
from .limbs import lowered
from .plan import plan
from .plan.lanewise.lanewise import Lanewise
from .plan.operands import scalar
from .plan.request import Plan, Request
from .plan.shared.bound import BoundRecipe
from .program.blocks import Program
from .program.instruction import Instruction
from .program.read import read_instructions
from .provisions import machine_for, machine_of, schedule_files, scheduler_of, templates_of
from .render import render
from .render.constants import place_constants
from .render.fit import misfit
from .render.templates import MissingMacro, Templates
from .schedule import store
from .schedule.pipelining.overlap import loops_to_overlap, overlapped
from .schedule.problem import Schedule
from .schedule.solvers.quick import quick_schedule
from .schedule.solvers.search import solve_overlaps
from .schedule.split import TooFewRegisters, split
from .schedule.timing.cost import port_bound
from .search import store as found_steps
from .search.search import QUICK, THOROUGH, Effort, search
from .target import Target

Offer = Mapping[str, found_steps.Found]  # from search, by the key of each recipe


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A kernel as its templates spell it. Alternatives are found here, where constants show."""

    target: Target
    name: str
    plan: Plan
    program: Program
    machine: Machine
    templates: Templates
    finder: found_steps.Finder  # which knows what search gave its recipes

    def sites(self) -> list[Site]:
        """None where SLOTHY pipelines, since it would have to be asked about each choice."""
        asked = (block.pipelining for block in self.program.blocks if block.pipelining)
        if any(pipelining.early_fraction is None for pipelining in asked):
            return []
        isa = self.machine.isa
        return find_sites(self.program, isa, self.templates, isa.alternatives)

    def finished(self, sites: Sequence[Site] = ()) -> Program:
        target, name, machine = self.target, self.name, self.machine
        with _explaining_macros(target, name), _explaining_shortage(target, name):
            program = place_constants(rewritten(self.program, sites), machine, self.templates)
            if machine.isa.has_limbs:
                program = lowered(program, machine, self.templates)
        if reason := misfit(program, self.plan.contract, machine):
            target.document.refuse(("kernels", name), reason)
        return program

    def unscheduled(self, files: Sequence[Path], sites: Sequence[Site] = ()) -> Scheduled:
        """With its problems, but no schedules yet."""
        program = self.finished(sites)
        with _explaining_shortage(self.target, self.name):
            program, overlaps, asked = _pipelined(self.target, self.name, program, files)
            problems = split(program, self.machine)
        return Scheduled(
            name=self.name,
            plan=self.plan,
            program=program,
            problems=problems,
            schedules=(),
            replayed=not (asked or self.finder.has_searched),
            overlaps=overlaps,
            found=self.finder.found,
        )


def draft_of(
    target: Target, name: str, files: Iterable[Path] | None = None, found: Offer | None = None
) -> Draft:
    """Steps that search found lie beside the schedule files, and `found` comes before them."""
    schedules = schedule_files(target, name) if files is None else files
    finder = found_steps.Finder(
        paths=[path.with_name(name + found_steps.SUFFIX) for path in schedules],
        search=lambda recipe: search_steps(target, name, recipe)[0],
        offered=found or {},
    )
    machine, templates = machine_for(target, name), templates_of(target, name)
    planned = plan(target, machine, name, finder)
    with _explaining_macros(target, name):
        program = render(planned, machine, templates)
    return Draft(
        target=target,
        name=name,
        plan=planned,
        program=program,
        machine=machine,
        templates=templates,
        finder=finder,
    )


def render_kernel(target: Target, name: str) -> tuple[Plan, Program]:
    draft = draft_of(target, name)
    return draft.plan, draft.finished()


def lower_bound_of(target: Target, name: str) -> tuple[Contract, float]:
    """A kernel's contract, and cycles below which no schedule or pipelining can bring it."""
    planned, program = render_kernel(target, name)
    with _explaining_shortage(target, name):
        blocks = zip(program.blocks, split(program, machine_for(target, name)), strict=True)
    return planned.contract, sum(block.repeats * port_bound(problem) for block, problem in blocks)


def search_steps(
    target: Target,
    name: str,
    recipe: BoundRecipe,
    effort: Effort = QUICK,
    is_late: Callable[[], bool] = lambda: False,
) -> list[RecipeForm]:
    """For one of the kernel's recipes, the best first."""

    def cycles(form: RecipeForm) -> float:
        if recipe.key:  # it is part of a larger kernel, which does not tell its steps apart
            return 0 if form.lane_bits == recipe.given_lane_bits else inf
        draft = draft_of(target, name, (), found_steps.offer(recipe, form))
        with _explaining_shortage(target, name):
            problems = split(program := draft.finished(), draft.machine)
        # A loop in order can be pipelined up to its bound. Out of order, the window limits it.
        is_limited = bool(draft.machine.core.window)
        each = [port_bound(p) + (quick_schedule(p).cycles if is_limited else 0) for p in problems]
        return sum(block.repeats * n for block, n in zip(program.blocks, each, strict=True))

    return search(recipe, templates_of(target, name), cycles, effort, is_late)


def other_steps(target: Target, name: str, is_late: Callable[[], bool]) -> list[Offer]:
    """What a thorough search offers a kernel that runs a recipe, each for `schedule_kernel`."""
    if not isinstance(kernel := target.kernels[name], Lanewise):
        return []
    recipe = kernel.bound(Request(name, target.document, target.settings, machine_of(target)))
    forms = search_steps(target, name, recipe, THOROUGH, is_late)
    return [found_steps.offer(recipe, form) for form in forms]


def _pipelined(
    target: Target, name: str, program: Program, files: Sequence[Path]
) -> tuple[Program, dict[str, Schedule], bool]:
    """Also SLOTHY's answers for its loops, and whether any of them is new."""
    machine = machine_for(target, name)
    if not (loops := loops_to_overlap(program, machine)):
        return program, {}, False

    templates = templates_of(target, name)

    def set_counter(counter: str, count: int) -> list[Instruction]:
        text = templates.macro("scalar", "set", scalar(counter), count)
        return read_instructions(text, machine.isa)

    questions = [loop.problem for loop in loops if loop.asks_solver]
    stored = store.find(files, questions)
    new = solve_overlaps([q for q in questions if q.key not in stored], scheduler_of(target, name))
    answers = stored | new
    return overlapped(program, loops, answers, set_counter), answers, bool(new)


@contextmanager
def _explaining_macros(target: Target, name: str) -> Iterator[None]:
    try:
        yield
    except MissingMacro as missing:
        mend = f"choose options that {machine_of(target).name} has, or add it"
        target.document.refuse(("kernels", name), f"{missing}; {mend}")


@contextmanager
def _explaining_shortage(target: Target, name: str) -> Iterator[None]:
    try:
        yield
    except TooFewRegisters as shortage:
        file, own = shortage.file, ("kernels", name)
        causes = (*own, "registers", file), ("registers", file), ("reserved",), own
        target.document.refuse(
            next(key for key in causes if key in target.document.origins),
            f"kernel {name} needs at least {shortage.needed} {file} registers;"
            " allow it more, or choose a smaller plan",
            Unsuited,
        )
