"""Proves rejection samplers, one store at a time.

Invariant: each store begins just after the values accepted so far. It must begin with the accepted
values of the next few candidates, and the following store must begin just after those, so nothing
accepted is overwritten. The result is where one more store would begin.
"""

from functools import reduce

from ..core import bits
from ..core.affine import Affine
from ..core.graph import Node, Variable, renamed, unknowns
from ..core.machine import Machine
from ..core.vectors import Vector, lanes
from ..core.violation import Violation
from ..formula import parse
from ..functions import Sample
from .integers import Integer, element, stored, translate
from .solver import counterexample, shifted, shifted_witness


def prove_sample(machine: Machine, f: Sample) -> None:
    source, target = (machine.contract.argument(name) for name in (f.input, f.output))
    stores = machine.memory.buffers[f.output].stores
    starts = []
    for store in stores:
        start = Affine({}).plus(store.offset, 8).divided(target.bits)
        if start is None or sum(piece.width for piece in store.value) % target.bits:
            raise Violation("function", f"stores part of an element of {f.output}", store.address)
        starts.append(start)
    if not stores or starts[0] != Affine({}):
        raise Violation("function", f"does not begin by writing {f.output}[0]", machine.address)
    ends = [*starts[1:], machine.memory.affines.of(machine.result())]
    done, proved = 0, set()
    for store, start, end in zip(stores, starts, ends, strict=True):
        step = end.plus(start, -1).node(32)
        counted = [x.variable.position for x in unknowns(step) if x.variable.name == f.input]
        candidates = max([done - 1, *counted]) + 1 - done
        shape = (candidates, shifted(bits.concat([step, *store.value]), -done))
        if shape not in proved:
            claim = _step_is_right(machine, f, candidates, shape[1])
            if (witness := counterexample(claim)) is not None:
                message = f"does not keep just the accepted values from {f.input}[{done}] on"
                raise Violation(
                    "function", message, store.address, [shifted_witness(witness, done)]
                )
            proved.add(shape)
        done += candidates
    if done != source.count:
        raise Violation("function", f"never counts {f.input}[{done}]", machine.address)
    in_range = _formula(machine, f, f.value, 0).lies_in(*target.output_range)
    if (witness := counterexample(_implies(_accepts(machine, f, 0), in_range))) is not None:
        message = f"an accepted value can leave {list(target.output_range)}"
        raise Violation("bounds", message, stores[0].address, [witness])


def reveals_only_acceptance(machine: Machine, f: Sample, leaks: list[Node]) -> list[Node]:
    """Those of the leaked values that are the same whenever the same candidates are accepted."""
    harmless: dict[Node, bool] = {}
    allowed = []
    for leak in leaks:
        shape = shifted(leak, -min(leaf.variable.position for leaf in unknowns(leak)))
        if shape not in harmless:
            used = [x.variable.position for x in unknowns(shape) if x.variable.name == f.input]
            pattern = bits.concat([bits.const(0, 1), *[_accepts(machine, f, i) for i in used]])
            other_pattern, other = renamed([pattern, shape], _in_another_run)
            claim = _implies(bits.eq(pattern, other_pattern), bits.eq(shape, other))
            harmless[shape] = counterexample(claim) is None
        if harmless[shape]:
            allowed.append(leak)
    return allowed


def _in_another_run(variable: Variable) -> Variable:
    return variable._replace(name=f"{variable.name}, in another run")


def _formula(machine: Machine, f: Sample, text: str, position: int) -> Integer:
    return translate(parse(text), {f.input: element(machine.contract.argument(f.input), position)})


def _accepts(machine: Machine, f: Sample, position: int) -> Node:
    return _formula(machine, f, f.accept, position).is_true()


def _implies(condition: Node, consequence: Node) -> Node:
    return bits.or_(bits.not_(condition), consequence)


def _step_is_right(machine: Machine, f: Sample, candidates: int, step_and_store: Node) -> Node:
    target = machine.contract.argument(f.output)
    step = bits.extract(step_and_store, 0, 32)
    written: Vector = lanes(
        [bits.extract(step_and_store, 32, step_and_store.width - 32)], target.bits
    )
    if candidates > len(written):
        return bits.const(0, 1)
    width = max(1, candidates.bit_length())
    places = [written[min(i, len(written) - 1)] for i in range(1 << width)]
    rank, claims = bits.const(0, width), []
    for position in range(candidates):
        accepted = _accepts(machine, f, position)
        kept = stored(bits.select(rank, places), target)
        claims.append(_implies(accepted, kept.equals(_formula(machine, f, f.value, position))))
        rank = bits.add(rank, bits.zext(accepted, width))
    return reduce(bits.and_, claims, bits.eq(step, bits.zext(rank, 32)))
