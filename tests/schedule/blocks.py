"""Small problems to schedule, and an interpreter that owes nothing to the code under test."""

import random

from asmloom.generator.schedule.problem import CoreRules, Cost, Edge, File, Node, Problem, Use

ALU = Cost(1, (("p0", "p1"),), 1, 1)
MULTIPLY = Cost(4, (("p0",),), 2, 1)
LOAD = Cost(3, (("m",),), 1, 1)
WIDE = Cost(2, (("p1",), ("p1",)), 1, 2)


def node(cost, after=(), **roles):
    uses = tuple(Use("view", value, role) for role, values in roles.items() for value in values)
    return Node("", uses, cost, None, None, tuple(Edge(*edge) for edge in after))


def problem_of(nodes, registers=8, live_in=(), live_out=(), is_loop=False, width=2, window=0):
    values = [use.value for n in nodes for use in n.uses] + [value for value, _ in live_in]
    file = File("r", tuple(f"r{n}" for n in range(registers)), LOAD, LOAD, ALU)
    return Problem(
        nodes=tuple(nodes),
        core=CoreRules(width=width, window=window),
        files=(file,),
        file_of=(0,) * (max(values, default=-1) + 1),
        live_in=tuple(live_in),
        live_out=tuple(live_out),
        branch=ALU if is_loop else None,
        is_loop=is_loop,
    )


def random_problem(seed, size=30, registers=4, window=0, is_loop=True):
    """With tied operands, dead and double results, memory order, and ends that must be permuted."""
    source = random.Random(seed)
    names = [f"r{n}" for n in range(registers)]
    live_in = list(enumerate(source.sample(names, source.randint(1, registers))))
    count, nodes, writer, readers = len(live_in), [], {}, {}
    for number in range(size):
        recent = range(max(0, count - 8), count)
        read = source.choices(recent, k=source.randint(0, 2))
        modify = [source.choice(recent)] if source.random() < 0.25 else []
        write = list(range(count, count + (0 if modify else source.choice((0, 1, 1, 1, 2)))))
        after = {reader: 0 for value in modify for reader in readers.get(value, ())}
        if number and source.random() < 0.15:
            after[source.randrange(number)] = source.choice((0, 2))
        for value in {*read, *modify}:
            if value in writer:
                after[writer[value]] = nodes[writer[value]].cost.latency
            readers.setdefault(value, []).append(number)
        writer |= dict.fromkeys([*write, *modify], number)
        cost = source.choice((ALU, ALU, MULTIPLY, LOAD, WIDE))
        nodes.append(node(cost, sorted(after.items()), write=write, modify=modify, read=read))
        count += len(write)
    leaving = source.sample(range(count), min(count, source.randint(1, registers)))
    live_out = sorted(zip(leaving, source.sample(names, len(leaving)), strict=True))
    return problem_of(nodes, registers, live_in, live_out, is_loop, window=window)


def random_order(problem, seed):
    source, order = random.Random(seed), []
    while waiting := [n for n in range(len(problem.nodes)) if n not in order]:
        ready = [n for n in waiting if all(e.source in order for e in problem.nodes[n].after)]
        order.append(source.choice(ready))
    return order


def meaning(problem):
    """What each node reads and what the block leaves, with a variable for every value."""
    state, seen = {value: value for value, _ in problem.live_in}, {}
    for number, instruction in enumerate(problem.nodes):
        _execute(number, instruction, [use.value for use in instruction.uses], state, seen)
    return seen, {register: state[value] for value, register in problem.live_out}


def behaviour(problem, steps):
    """The same, on the registers and the stack."""
    state, seen = {register: value for value, register in problem.live_in}, {}
    for action, number, registers in steps:
        assert set(registers) <= set(problem.files[0].registers)
        if action == "run":
            assert all(edge.source in seen for edge in problem.nodes[number].after)
            _execute(number, problem.nodes[number], registers, state, seen)
        elif action == "spill":
            state[number] = state[registers[0]]
        else:
            state[registers[0]] = state[number if action == "reload" else registers[1]]
    return seen, {register: state[register] for _, register in problem.live_out}


def _execute(number, instruction, places, state, seen):
    pairs = list(zip(instruction.uses, places, strict=True))
    seen[number] = [state[place] for use, place in pairs if use.reads]
    state.update({place: (number, use.value) for use, place in pairs if use.writes})
