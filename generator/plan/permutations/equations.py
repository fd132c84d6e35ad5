"""Turns a permutation's equations into the graph of each round."""

import ast
import operator
from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import Any, NamedTuple

from ...describe.permutations import Permutation
from ...errors import suggest
from ...formula import FormulaError, parse
from .graph import Node, Round, rotated_number, word

MAX_CASES = 256  # of one equation
MAX_OPERATIONS = 1000  # in one round
MAX_NUMBER_BITS = 256

_ON_WORDS: dict[type[ast.AST], str] = {
    ast.BitXor: "xor",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.Add: "add",
    ast.Sub: "sub",
}
_SHIFTS: dict[type[ast.AST], str] = {ast.LShift: "shift_left", ast.RShift: "shift_right"}
_ON_NUMBERS: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.BitXor: operator.xor,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_DIRECTIONS = {"rotate": 1, "rotate_right": -1}
_LANGUAGE = "words take ^ & | ~ + - << >>, rotate(word, count) and rotate_right(word, count)"

Place = tuple[int, ...]


class Equation(NamedTuple):
    text: str
    condition: ast.expr | None
    array: str
    subscripts: list[ast.expr]
    right: ast.expr
    names: set[str]  # all that it mentions


class Traced(NamedTuple):
    """Rounds that differ only in their constants have equal graphs, which number them."""

    graph: Round
    constants: tuple[int, ...]


def read_equations(permutation: Permutation) -> list[Equation]:
    equations = []
    for text in permutation.round:
        try:
            equations.append(_equation(text))
        except FormulaError as error:
            raise FormulaError(f"in {text!r}: {error}") from None
    return equations


def rounds_in_tables(permutation: Permutation, equations: list[Equation]) -> int | None:
    """The length of a table that has an entry for each round."""
    for node in (node for equation in equations for node in ast.walk(equation.right)):
        match node:
            case ast.Subscript(value=ast.Name(id=name), slice=ast.Name(id="round")):
                if isinstance(table := permutation.tables.get(name), list):
                    return len(table)
    return None


def index_ranges(permutation: Permutation) -> dict[str, int]:
    return dict(zip("xyz", permutation.state.shape, strict=False)) | permutation.indices


def trace(permutation: Permutation, equations: list[Equation], number: int) -> Traced:
    tracer = _Tracer(permutation, number)
    for layer, equation in enumerate(equations):
        try:
            tracer.assign(equation, layer)
        except FormulaError as error:
            case = ", ".join(f"{name} = {value}" for name, value in tracer.numbers.items())
            raise FormulaError(f"in {equation.text!r}, where {case}: {error}") from None
    return tracer.finish(layer=len(equations))


def _equation(text: str) -> Equation:
    whole = statement = parse(text)
    condition = None
    if isinstance(statement, ast.If) and len(statement.body) == 1 and not statement.orelse:
        condition, statement = statement.test, statement.body[0]
    match statement:
        case ast.Assign(targets=[left], value=right):
            pass
        case ast.AugAssign(target=left, op=op, value=value):
            right = ast.BinOp(left, op, value)
        case _:
            raise FormulaError('write one equation, as "a[x] = ..." or "if round == 0: a[x] = ..."')
    names = {node.id for node in ast.walk(whole) if isinstance(node, ast.Name)}
    return Equation(text, condition, *_element(left), right, names)


def _element(node: ast.expr) -> tuple[str, list[ast.expr]]:
    match node:
        case ast.Name(id=name):
            return name, []
        case ast.Subscript(value=ast.Name(id=name), slice=ast.Tuple(elts=subscripts)):
            return name, subscripts
        case ast.Subscript(value=ast.Name(id=name), slice=subscript):
            return name, [subscript]
    raise FormulaError(f"{ast.unparse(node)!r} is not an element; write one as a[x] or a[x, y]")


def _places(shape: Place) -> Iterator[Place]:
    """In the order of memory."""
    return (place[::-1] for place in product(*map(range, reversed(shape))))


def _spelt(array: str, place: Place) -> str:
    return f"{array}{list(place)}" if place else array


class _Tracer:
    def __init__(self, permutation: Permutation, number: int) -> None:
        self._state, self._tables = permutation.state, permutation.tables
        self._ranges, self._bits = index_ranges(permutation), permutation.state.word_bits
        self._round, self._operations = number, 0
        self.numbers = {"round": number}
        self._shapes = {self._state.name: self._state.shape}
        self._elements: dict[tuple[str, Place], Node | int] = {
            (self._state.name, place): word(i) for i, place in enumerate(_places(self._state.shape))
        }
        self._trees: dict[Node, Node] = {}
        self._constants: list[int] = []

    def assign(self, equation: Equation, layer: int) -> None:
        """Every case reads what was there before the equation."""
        array, results = equation.array, dict[Place, Node | int]()
        self.numbers = {"round": self._round}
        if array in (*self._tables, *self._ranges, "round", *_DIRECTIONS):
            raise FormulaError(f"{array!r} is a table, an index or a function; use another name")
        if array not in self._shapes:
            self._shapes[array] = tuple(map(self._size, enumerate(equation.subscripts)))
        ranges = {name: size for name, size in self._ranges.items() if name in equation.names}
        if prod(ranges.values()) > MAX_CASES:
            raise FormulaError(f"it has over {MAX_CASES} cases; use fewer indices")
        for case in _places(tuple(ranges.values())):
            self.numbers.update(zip(ranges, case, strict=True))
            if equation.condition and not self._number(equation.condition):
                continue
            if (place := self._place(array, equation.subscripts)) in results:
                raise FormulaError(
                    f"it sets {_spelt(array, place)} twice; give each case an element of its own"
                )
            results[place] = self._evaluate(equation.right)
            if array == self._state.name and isinstance(results[place], int):
                raise FormulaError("it sets a word of the state to a number; did you mean ^=?")
        for place in sorted(results, key=lambda place: place[::-1]):
            result = results[place]
            is_new = isinstance(result, Node) and result.operands
            self._elements[array, place] = self._named(result, layer) if is_new else result

    def finish(self, layer: int) -> Traced:
        outputs: list[Node] = []
        for place in _places(self._state.shape):
            last = self._word(self._elements[self._state.name, place])
            is_own = last.op == "value" and last not in outputs
            outputs.append(last if is_own else self._named(last, layer))
        return Traced(Round(self._trees, tuple(outputs)), tuple(self._constants))

    def _named(self, tree: Node | int, layer: int) -> Node:
        value = Node("value", number=len(self._trees), layer=layer)
        self._trees[value] = self._word(tree)
        return value

    def _size(self, numbered: tuple[int, ast.expr]) -> int:
        """Of one axis of a new array."""
        axis, subscript = numbered
        if isinstance(subscript, ast.Name) and subscript.id in self._ranges:
            return self._ranges[subscript.id]
        if axis >= len(self._state.shape):
            raise FormulaError(f"{ast.unparse(subscript)!r} has no range; use an index alone")
        return self._state.shape[axis]

    def _place(self, array: str, subscripts: list[ast.expr]) -> Place:
        shape = self._shapes[array]
        if len(subscripts) != len(shape):
            raise FormulaError(f"{array!r} takes {len(shape)} subscripts, not {len(subscripts)}")
        place = []
        for subscript, size in zip(subscripts, shape, strict=True):
            position = self._number(subscript)
            if isinstance(subscript, ast.Constant) and position >= size:
                raise FormulaError(f"{array!r} has no subscript {position}; use 0 to {size - 1}")
            place.append(position % size)
        return tuple(place)

    def _evaluate(self, node: ast.expr) -> Node | int:
        match node:
            case ast.Constant(value=int(number)):
                return int(number)
            case ast.Name() | ast.Subscript():
                return self._read(*_element(node))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ON_NUMBERS:
                return self._binary(type(op), self._evaluate(left), self._evaluate(right))
            case ast.UnaryOp(op=ast.Invert(), operand=operand):
                inner = self._evaluate(operand)
                return ~inner if isinstance(inner, int) else self._operation("not", inner)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._binary(ast.Sub, 0, self._evaluate(operand))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return int(not self._number(operand))
            case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _ON_NUMBERS:
                return self._binary(type(op), self._number(left), self._number(right))
            case ast.BoolOp(op=op, values=values):
                return int((all if isinstance(op, ast.And) else any)(map(self._number, values)))
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                return self._evaluate(then if self._number(test) else otherwise)
            case ast.Call(func=ast.Name(id=name), args=[operand, count], keywords=[]):
                if name in _DIRECTIONS:
                    turn = _DIRECTIONS[name] * self._number(count) % self._bits
                    if isinstance(inner := self._evaluate(operand), int):
                        return rotated_number(self._fitted(inner), turn, self._bits)
                    return self._operation("rotate", inner, count=turn)
        raise FormulaError(f"{ast.unparse(node)!r} is not in the language; {_LANGUAGE}")

    def _number(self, node: ast.expr) -> int:
        if isinstance(found := self._evaluate(node), Node):
            raise FormulaError(
                f"{ast.unparse(node)!r} depends on the state, which is secret;"
                " subscripts, counts and conditions take only indices, round and tables"
            )
        return found

    def _read(self, name: str, subscripts: list[ast.expr]) -> Node | int:
        if name in self.numbers and not subscripts:
            return self.numbers[name]
        if name in self._tables:
            return self._look_up(name, tuple(map(self._number, subscripts)))
        if name not in self._shapes:
            known = [*self._shapes, *self._tables, *self._ranges, "round"]
            raise FormulaError(
                f"unknown name {name!r}; {suggest(name, known)} (a new table goes under"
                " `tables`, and a new index under `indices`)"
            )
        if (name, place := self._place(name, subscripts)) not in self._elements:
            raise FormulaError(f"no earlier equation sets {_spelt(name, place)}; set it first")
        return self._elements[name, place]

    def _look_up(self, name: str, place: Place) -> int:
        entry: Any = self._tables[name]
        for position in place:
            if not isinstance(entry, list) or position not in range(len(entry)):
                raise FormulaError(f"there is no {_spelt(name, place)}; add it to tables.{name}")
            entry = entry[position]
        if not isinstance(entry, int):
            raise FormulaError(f"{_spelt(name, place)} is a list; give it another subscript")
        return entry

    def _binary(self, op: type[ast.AST], left: Node | int, right: Node | int) -> Node | int:
        if isinstance(left, int) and isinstance(right, int):
            if op in _SHIFTS and right not in range(MAX_NUMBER_BITS):
                raise FormulaError(f"a shift by {right}; use 0 to {MAX_NUMBER_BITS - 1}")
            if op in (ast.FloorDiv, ast.Mod) and not right:
                raise FormulaError("it divides by zero")
            if (number := int(_ON_NUMBERS[op](left, right))).bit_length() > MAX_NUMBER_BITS:
                raise FormulaError(f"a number exceeds {MAX_NUMBER_BITS} bits; mask it")
            return number
        if op in _ON_WORDS:
            return self._operation(_ON_WORDS[op], left, right)
        if op not in _SHIFTS:
            raise FormulaError(f"only numbers can be multiplied or divided; {_LANGUAGE}")
        if isinstance(right, Node) or right not in range(self._bits):
            raise FormulaError(f"a word's shift must be a number from 0 to {self._bits - 1}")
        return self._operation(_SHIFTS[op], left, count=right) if right else left

    def _operation(self, op: str, *operands: Node | int, count: int = 0) -> Node:
        self._operations += 1
        if self._operations > MAX_OPERATIONS:
            raise FormulaError(f"a round has over {MAX_OPERATIONS:,} operations; split it in two")
        return Node(op, tuple(map(self._word, operands)), count)

    def _word(self, operand: Node | int) -> Node:
        if isinstance(operand, Node):
            return operand
        self._constants.append(self._fitted(operand))
        return Node("constant", number=len(self._constants) - 1)

    def _fitted(self, number: int) -> int:
        if not -(1 << self._bits) <= number < 1 << self._bits:
            raise FormulaError(f"{number:#x} does not fit a word of {self._bits} bits; mask it")
        return number % (1 << self._bits)
