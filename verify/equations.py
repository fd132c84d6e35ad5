"""A permutation's equations, as its contract states them, unrolled into operations on words."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, NamedTuple

from .formula import OPERATORS
from .schema import require, suggestion

MOST_OPERATIONS, MOST_PRODUCTS = 20_000, 50_000  # the latter are bits of & | + and -
_MOST_CASES, _MOST_NODES, _MOST_BITS = 256, 5_000_000, 256
_NONLINEAR = ("BitAnd", "BitOr", "Add", "Sub")


class Wire(NamedTuple):
    """A word of the state on entry or, past those, the result of an operation."""

    number: int


class Operation(NamedTuple):
    name: str  # "Rotate" (to the left), or one of Python's from BitXor to RShift
    left: Wire | int
    right: Wire | int


@dataclass(frozen=True)
class Circuit:
    bits: int
    operations: Sequence[Operation]
    outputs: Sequence[Wire]

    def permute(self, state: Sequence[int]) -> list[int]:
        wires, mask = list(state), (1 << self.bits) - 1
        for name, left, right in self.operations:
            a = wires[left.number] if isinstance(left, Wire) else left
            b = wires[right.number] if isinstance(right, Wire) else right
            result = a << b | a >> self.bits - b if name == "Rotate" else OPERATORS[name](a, b)
            wires.append(result & mask)
        return [wires[wire.number] for wire in self.outputs]


class Unroller:
    """Raises ValueError for anything outside the language."""

    def __init__(
        self,
        *,
        state: str,
        shape: Sequence[int],
        bits: int,
        tables: Mapping[str, Any],
        indices: Mapping[str, int],
    ) -> None:
        self._state, self._words, self._bits, self._tables = state, prod(shape), bits, tables
        self._ranges = {**dict(zip("xyz", shape, strict=False)), **indices}
        names = [state, "round", *self._ranges, *tables]
        require(len(set(names)) == len(names), f"these names must differ: {', '.join(names)}")
        self._sizes = {state: list(shape)}
        # Each array is flat, with its first subscript running fastest.
        self._arrays: dict[str, dict[int, Wire | int]] = {
            state: {i: Wire(i) for i in range(self._words)}
        }
        self._bound: dict[str, int] = {}
        self._operations: list[Operation] = []
        self._visited = 0

    def circuit(self, equations: Sequence[str], rounds: range) -> Circuit:
        for number in rounds:
            self._arrays = {self._state: self._arrays[self._state]}
            for text in equations:
                try:
                    self._run(ast.parse(text.strip()), number)
                except (SyntaxError, RecursionError, MemoryError):
                    raise ValueError(f"cannot read the equation {text!r}") from None
                except ValueError as error:
                    raise ValueError(f"equation {text!r}, round {number}: {error}") from None
        products = self._bits * sum(one.name in _NONLINEAR for one in self._operations)
        require(
            products <= MOST_PRODUCTS, f"over {MOST_PRODUCTS:,} bits of & | + -; use fewer rounds"
        )
        final = [self._arrays[self._state][i] for i in range(self._words)]
        outputs = [wire for wire in final if isinstance(wire, Wire)]
        require(outputs == final, "a word of the state is set to a number")
        return Circuit(self._bits, self._operations, outputs)

    def _run(self, module: ast.Module, number: int) -> None:
        body, condition = module.body, None
        if len(body) == 1 and isinstance(body[0], ast.If) and not body[0].orelse:
            condition, body = body[0].test, body[0].body
        match body:
            case [ast.Assign(targets=[target], value=value)]:
                pass
            case [ast.AugAssign(target=target, op=op, value=operand)]:
                value = ast.BinOp(target, op, operand)
            case _:
                raise ValueError("it is not one assignment")
        name, subscripts = _subscripted(target)
        require(name not in (*self._tables, *self._ranges, "round"), f"{name!r} cannot be set")
        if name not in self._sizes:
            self._sizes[name] = [self._extent(axis, x) for axis, x in enumerate(subscripts)]
        mentioned = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
        free = [index for index in self._ranges if index in mentioned]
        ranges = [range(self._ranges[index]) for index in free]
        require(prod(map(len, ranges)) <= _MOST_CASES, f"it has over {_MOST_CASES} cases")
        changes: dict[int, Wire | int] = {}
        for values in product(*ranges):
            self._bound = {"round": number, **dict(zip(free, values, strict=True))}
            if condition is None or self._public(condition):
                position = self._position(name, subscripts)
                require(position not in changes, f"it sets an element of {name!r} twice")
                changes[position] = self._value(value)
        self._arrays.setdefault(name, {}).update(changes)

    def _extent(self, axis: int, subscript: ast.expr) -> int:
        shape, text = self._sizes[self._state], ast.unparse(subscript)
        require(text in self._ranges or axis < len(shape), f"{text!r} has no range")
        return self._ranges.get(text) or shape[axis]

    def _position(self, name: str, subscripts: Sequence[ast.expr]) -> int:
        sizes = self._sizes[name]
        require(len(sizes) == len(subscripts), f"{name!r} takes {len(sizes)} subscripts")
        return sum(self._public(x) % sizes[i] * prod(sizes[:i]) for i, x in enumerate(subscripts))

    def _public(self, node: ast.expr) -> int:
        if isinstance(value := self._value(node), Wire):
            raise ValueError(f"{ast.unparse(node)!r} must not depend on the state")
        return value

    def _value(self, node: ast.expr) -> Wire | int:
        self._visited += 1
        require(self._visited <= _MOST_NODES, "it is too long to unroll; use fewer rounds")
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name) if name in self._bound:
                return self._bound[name]
            case ast.Name() | ast.Subscript():
                return self._element(*_subscripted(node))
            case ast.BinOp(left, op, right):
                return self._apply(type(op).__name__, self._value(left), self._value(right))
            case ast.Compare(left, [comparison], [right]):
                kind = type(comparison).__name__
                return self._apply(kind, self._public(left), self._public(right))
            case ast.UnaryOp(ast.Invert(), operand):
                return self._apply("BitXor", self._value(operand), -1)
            case ast.UnaryOp(ast.USub(), operand):
                return self._apply("Sub", 0, self._value(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return int(self._public(operand) == 0)
            case ast.BoolOp(ast.And(), operands):
                return int(all(self._public(x) for x in operands))
            case ast.BoolOp(ast.Or(), operands):
                return int(any(self._public(x) for x in operands))
            case ast.IfExp(test, then, otherwise):
                return self._value(then) if self._public(test) else self._value(otherwise)
            case ast.Call(ast.Name("rotate" | "rotate_right" as function), [operand, count], []):
                left_by = self._public(count) * (1 if function == "rotate" else -1) % self._bits
                if isinstance(inner := self._value(operand), Wire):
                    return self._record("Rotate", inner, left_by)
                doubled = inner % (1 << self._bits) * ((1 << self._bits) + 1)
                return (doubled >> self._bits - left_by) % (1 << self._bits)
        raise ValueError(f"{ast.unparse(node)!r} is not in the language")

    def _element(self, name: str, subscripts: Sequence[ast.expr]) -> Wire | int:
        if name in self._tables:
            entry = self._tables[name]
            for i in map(self._public, subscripts):
                require(
                    isinstance(entry, list) and 0 <= i < len(entry), f"{name!r} has no entry {i}"
                )
                entry = entry[i]
            require(isinstance(entry, int), f"{name!r} needs another subscript")
            return int(entry)
        if name not in self._arrays:
            known = [*self._arrays, *self._tables]
            raise ValueError(f"unknown name {name!r}; {suggestion(name, known)}")
        position = self._position(name, subscripts)
        require(position in self._arrays[name], f"it reads an element of {name!r} that is not set")
        return self._arrays[name][position]

    def _apply(self, name: str, left: Wire | int, right: Wire | int) -> Wire | int:
        require(name in OPERATORS, f"{name} is not in the language")
        if name in ("LShift", "RShift"):
            most = self._bits if isinstance(left, Wire) else _MOST_BITS
            require(isinstance(right, int) and 0 <= right < most, f"a shift must be below {most}")
        if isinstance(left, int) and isinstance(right, int):
            require(right or name not in ("FloorDiv", "Mod"), "it divides by zero")
            result = int(OPERATORS[name](left, right))
            require(result.bit_length() <= _MOST_BITS, f"a number has over {_MOST_BITS} bits")
            return result
        require(name in (*_NONLINEAR, "BitXor", "LShift", "RShift"), f"words have no {name}")
        return self._record(name, left, right)

    def _record(self, name: str, *operands: Wire | int) -> Wire:
        left, right = (x if isinstance(x, Wire) else x % (1 << self._bits) for x in operands)
        self._operations.append(Operation(name, left, right))
        require(len(self._operations) <= MOST_OPERATIONS, f"over {MOST_OPERATIONS:,} operations")
        return Wire(self._words + len(self._operations) - 1)


def _subscripted(node: ast.expr) -> tuple[str, Sequence[ast.expr]]:
    if isinstance(node, ast.Name):
        return node.id, ()
    if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name):
        return node.value.id, node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    raise ValueError(f"{ast.unparse(node)!r} is not an element of an array")
