"""Proves a fused kernel in three parts, each by the prover of its own kind.

1. A node is proved equal to each element of a load. The kernel runs again with an unknown of the
   load's range in its place.
2. In that run, a node is proved to be each of the core's outputs, and to lie in some range. The
   kernel runs a third time with an unknown of that range in its place.
3. In the third run, the outputs are proved equal to their formulas.

Each step replaces a value by an unknown that can take it, so whatever is proved of a later run
holds for the first. A value that goes around a cut still depends on the inputs, and fails.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import cast

from ..core import bits, graph
from ..core.affine import Affine
from ..core.contract import Contract
from ..core.graph import Node, Variable, cone, renamed, rewrite, unknown
from ..core.machine import Machine
from ..core.regions import Region, Store
from ..core.sections import Image
from ..core.violation import Violation, Witness
from ..formula import parse
from ..fusion import Fused, Load
from . import forms
from .arithmetic import Arithmetic
from .cuts import WIDTH, Place, load_candidates, operations_between, result_candidates
from .integers import element, translate
from .lanewise import prove_lanewise
from .outputs import final_elements
from .solver import counterexample, shifted_witness

Cuts = dict[Node, Node]  # the unknown that stands for each node
Prover = Callable[[Machine], str]
_LINEAR = {"add", "sub", "mul", "extract", "sext", "concat"}


def prove_fused(machine: Machine, f: Fused, prove_core: Prover) -> str:
    loads: Cuts = {}
    run, made = machine, graph.made_since(0)
    for name, load in f.loads.items():
        loads |= _LoadCuts(machine, f, name, load).among(made)
    if loads:
        start = graph.size()
        run = _run_again(machine, loads)
        made = [*loads.values(), *graph.made_since(start)]
    if f.result:
        proved = _prove_through_result(run, f, made, loads, prove_core)
    else:
        try:
            proved = prove_core(_view(run, run.contract.core, {}))
        except Violation as violation:
            if violation.property == "bounds":  # which would say that all the function holds
                _prove_formulas(machine, f, {}, None)
            raise
        _prove_formulas(machine, f, {}, None)
    stored = "; its outputs are equal to the formulas" if f.result else ""
    return f"{'on what the formulas load, ' if loads else ''}{proved}{stored}"


class _LoadCuts:
    def __init__(self, machine: Machine, f: Fused, name: str, load: Load) -> None:
        self._machine, self._name, self._load = machine, name, load
        sources = {x: element(machine.contract.argument(x), 0) for x in load.sources}
        self._formula = translate(parse(load.formula), sources)
        written = [name for name in (f.core.output, *f.outputs) if name != f.result]
        ends = [node for name in written for node in final_elements(machine, name)]
        self._used = cone(ends or [machine.result()])
        self._refutations: dict[Node, Witness | None] = {}

    def among(self, made: Sequence[Node]) -> Cuts:
        name, load = self._name, self._load
        if (witness := counterexample(self._formula.lies_in(*load.range))) is not None:
            message = f"{name} = {load.formula} can leave {list(load.range)}"
            raise Violation("function", message, self._machine.address, [witness])
        candidates = load_candidates(self._machine.contract, load, made)
        used, cuts = set(self._used), {}
        for leaf in self._used:
            place = leaf.variable.position, leaf.variable.window
            if leaf.op == "var" and leaf.variable.name in load.sources:
                cut = self._choose(place, candidates[place], used)
                variable = Variable(name, place[0], *load.range, window=place[1])
                cuts[cut] = unknown(variable, WIDTH, secret=True)
        return cuts

    def _choose(self, place: Place, candidates: Sequence[Node], used: set[Node]) -> Node:
        """Steps that change nothing belong to the load, unless they are the core's reduction."""
        cut = None
        for node in candidates:
            is_next = not cut or (node in used and "mul" not in operations_between(cut, node))
            if is_next and self._refutation(node, place) is None:
                cut = node
        if cut:
            return cut
        message = f"computes nothing that is {self._name}[{place[0]}] = {self._load.formula}"
        if not candidates:
            raise Violation("function", message, self._machine.address)
        witness = shifted_witness(self._refutation(candidates[-1], place) or {}, place[0])
        raise Violation("function", message, candidates[-1].origin, [witness])

    def _refutation(self, node: Node, place: Place) -> Witness | None:
        """Nodes that differ only in their place need one query."""
        if {(x.variable.position, x.variable.window) for x in graph.unknowns(node)} != {place}:
            return {}
        (shape,) = renamed([node], lambda variable: variable._replace(position=0, window=None))
        if shape not in self._refutations:
            self._refutations[shape] = counterexample(bits.eq(shape, self._formula.at(WIDTH)))
        return self._refutations[shape]


def _prove_through_result(
    run: Machine, f: Fused, made: Sequence[Node], loads: Cuts, prove_core: Prover
) -> str:
    name, core = f.core.output, run.contract.core
    candidates = result_candidates(core, f, made)
    if [] in candidates:
        what = f"congruent mod {f.modulus} to" if f.modulus else "equal to"
        message = f"computes nothing that is {what} {name}[{candidates.index([])}]"
        raise Violation("function", message, run.address)

    def prove_at(nodes: list[Node]) -> str:
        proved = prove_core(_view(run, core, {name: _holding(name, nodes)}))
        values = [forms.tight(*x) for x in Arithmetic(f.modulus).integers(nodes, is_signed=True)]
        ends = min(x.low for x in values), max(x.high for x in values)
        unknowns = (unknown(Variable(name, i, *ends), WIDTH, True) for i in range(len(nodes)))
        results = dict(zip(nodes, unknowns, strict=True))
        _prove_formulas(_run_again(run, loads | results), f, loads, ends)
        return proved

    reduced, first = [*map(_after_reductions, candidates)], [nodes[0] for nodes in candidates]
    try:
        return prove_at(reduced)
    except Violation as violation:
        if reduced == first or violation.property == "bounds":
            raise
        try:  # what looked like the core's last reduction may be the formula's
            return prove_at(first)
        except Violation:
            raise violation from None


def _after_reductions(congruent: Sequence[Node]) -> Node:
    """Multiplications are easy for linear forms, and hard for the solver."""
    cut = congruent[0]
    for node in congruent[1:]:
        if {"mul"} <= operations_between(cut, node) <= _LINEAR:
            cut = node
    return cut


def _prove_formulas(run: Machine, f: Fused, loads: Cuts, result: tuple[int, int] | None) -> None:
    """The formulas name a load's sources, so its unknowns become their nodes again."""
    restore = {stand_in: node for node, stand_in in loads.items()}.get
    arguments = f.seen_by_formulas({x.name: x for x in run.contract.arguments}, result)
    contract = run.contract.model_copy(
        update={"function": f.formulas, "arguments": tuple(arguments.values())}
    )
    buffers = {}
    for name in f.outputs:
        buffers[name] = replace(run.memory.buffers[name], cells={})
        buffers[name].write(0, rewrite([*final_elements(run, name)], restore))
    view = _view(run, contract, buffers)
    if f.returns_any is not None:
        (returned,) = rewrite([run.result()], restore)
        vars(view)["result"] = lambda: returned
    prove_lanewise(view, f.formulas)


def _run_again(machine: Machine, cuts: Cuts) -> Machine:
    """Copying the graph would not do: the simplifier looks into a node, and builds past it."""
    start = cast("Callable[[Image, Contract], Machine]", type(machine))  # as `Isa.machine` is
    with graph.substituted(cuts):
        again = start(machine.image, machine.contract)
        again.run()
    return again


def _view(machine: Machine, contract: Contract, buffers: Mapping[str, Region]) -> Machine:
    """A finished run as the prover of one part sees it."""
    view = copy(machine)
    view.contract, view.memory = contract, copy(machine.memory)
    view.memory.buffers = {**machine.memory.buffers, **buffers}
    return view


def _holding(name: str, nodes: list[Node]) -> Region:
    size = WIDTH // 8
    region = Region(name=name, align=size, start=0, end=size * len(nodes), writable=True)
    region.write(0, nodes)
    for position, node in enumerate(nodes):
        offset = Affine({}, size * position)
        region.stores.append(Store(offset=offset, value=[node], address=node.origin or 0))
    return region
