"""The contract's formula language: parsed into a small tree, and evaluated on integers."""

import ast
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

from .schema import require, suggestion


@dataclass(frozen=True)
class Apply:
    function: str
    operands: tuple["Formula", ...]

    @cached_property
    def depth(self) -> int:
        return 1 + max((x.depth for x in self.operands if isinstance(x, Apply)), default=0)

    @cached_property
    def size(self) -> int:
        own = len(self.operands) - 1 if self.function in ("min", "max") else 1
        return own + sum(x.size for x in self.operands if isinstance(x, Apply))


Formula = int | str | Apply
_MOST_LEVELS, _MOST_OPERATIONS = 100, 10_000
_MOST_CHARACTERS, _MOST_BITS = 200_000, 4096
_TOO_LARGE = f"over {_MOST_LEVELS} levels or {_MOST_OPERATIONS:,} operations; simplify it"


def _centered(x: int, m: int) -> int:
    return x % m - m if x % m > m // 2 else x % m


def _decompose(x: int, q: int, gamma2: int) -> tuple[int, int]:
    """FIPS 204, Algorithm 36."""
    low = _centered(x % q, 2 * gamma2)
    if x % q - low == q - 1:
        return 0, low - 1
    return (x % q - low) // (2 * gamma2), low


def _use_hint(hint: int, x: int, q: int, gamma2: int) -> int:
    """FIPS 204, Algorithm 40."""
    high, low = _decompose(x, q, gamma2)
    if hint != 1:
        return high
    return (high + 1 if low > 0 else high - 1) % ((q - 1) // (2 * gamma2))


OPERATORS: dict[str, Callable[[int, int], int]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "LShift": operator.lshift,
    "RShift": operator.rshift,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
}
_MEANINGS: dict[str, Callable[..., int]] = {
    **OPERATORS,
    "If": lambda condition, then, otherwise: then if condition else otherwise,
    "abs": abs,
    "min": min,
    "max": max,
    "centered": _centered,
    "high_bits": lambda x, q, gamma2: _decompose(x, q, gamma2)[0],
    "low_bits": lambda x, q, gamma2: _decompose(x, q, gamma2)[1],
    "use_hint": _use_hint,
}
_ARITY = {"abs": 1, "centered": 2, "high_bits": 3, "low_bits": 3, "use_hint": 4}
# How many trailing operands must be constants, and the range that they must lie in.
_POSITIVE, _SHIFT = range(1, 1 << 128), range(129)
_CONSTANTS = {
    "FloorDiv": (1, _POSITIVE),
    "Mod": (1, _POSITIVE),
    "LShift": (1, _SHIFT),
    "RShift": (1, _SHIFT),
    "centered": (1, _POSITIVE),
    "high_bits": (2, _POSITIVE),
    "low_bits": (2, _POSITIVE),
    "use_hint": (2, _POSITIVE),
}


@cache
def parse(text: str) -> Formula:
    """Raises ValueError for anything outside the language."""
    try:
        require(len(text) <= _MOST_CHARACTERS, f"over {_MOST_CHARACTERS:,} characters; simplify it")
        return _convert(ast.parse(text.strip(), mode="eval").body)
    except SyntaxError as error:
        reason = error.msg
    except (RecursionError, MemoryError):  # Python's parser gives either for deep nesting
        reason = _TOO_LARGE
    except ValueError as error:
        reason = str(error)
    raise ValueError(f"formula {text if len(text) <= 80 else text[:77] + '...'!r}: {reason}")


def evaluate(formula: Formula, values: Mapping[str, int]) -> int:
    if isinstance(formula, Apply):
        return int(_MEANINGS[formula.function](*[evaluate(x, values) for x in formula.operands]))
    return values[formula] if isinstance(formula, str) else formula


def names_in(formula: Formula) -> set[str]:
    if isinstance(formula, Apply):
        return set().union(*map(names_in, formula.operands))
    return {formula} if isinstance(formula, str) else set()


def _apply(function: str, *operands: Formula) -> Formula:
    if function == "BitAnd" and isinstance(operands[0], int):
        operands = operands[::-1]
    count, allowed = _CONSTANTS.get(function, (0, _POSITIVE))
    constants = [x for x in operands[len(operands) - count :] if isinstance(x, int)]
    if len(constants) < count or any(x not in allowed for x in constants):
        raise ValueError(
            "divisors and moduli must be positive constants, "
            "and shift counts constants from 0 to 128"
        )
    if count == 2 and (constants[0] == 1 or (constants[0] - 1) % (2 * constants[1])):
        raise ValueError(f"{function} needs q - 1 to be a positive multiple of 2 * gamma2")
    applied = Apply(function, operands)
    if applied.depth > _MOST_LEVELS or applied.size > _MOST_OPERATIONS:
        raise ValueError(_TOO_LARGE)
    return _number(evaluate(applied, {})) if all(isinstance(x, int) for x in operands) else applied


def _number(value: int) -> int:
    require(value.bit_length() <= _MOST_BITS, f"a number exceeds {_MOST_BITS} bits")
    return value


def _convert(node: ast.expr) -> Formula:
    match node:
        case ast.Constant(value=int(value)):
            return _number(int(value))
        case ast.Name(id=name):
            return name
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _apply("Sub", 0, _convert(operand))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _apply("Eq", _convert(operand), 0)
        case ast.BinOp(left=left, op=op, right=right) if type(op).__name__ in _MEANINGS:
            return _apply(type(op).__name__, _convert(left), _convert(right))
        case ast.IfExp(test=test, body=body, orelse=orelse):
            return _apply("If", _convert(test), _convert(body), _convert(orelse))
        case ast.BoolOp(op=connective, values=values):
            return _connect(isinstance(connective, ast.And), [_convert(x) for x in values])
        case ast.Compare(ops=ops) if all(type(op).__name__ in _MEANINGS for op in ops):
            terms = [_convert(x) for x in (node.left, *node.comparators)]
            links = [_apply(type(op).__name__, *terms[i : i + 2]) for i, op in enumerate(ops)]
            return _connect(True, links)
        case ast.Call(
            func=ast.Name(id="lookup"), args=[ast.List(elts=entries), index], keywords=[]
        ):
            require(entries, "lookup needs a list with an entry")
            return _entry([*map(_convert, entries)], _apply("Mod", _convert(index), len(entries)))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
            if _ARITY.get(name) == len(args) or (name in ("min", "max") and len(args) > 1):
                return _apply(name, *map(_convert, args))
            if name not in (known := [*_ARITY, "min", "max", "lookup"]):
                raise ValueError(f"unknown function {name!r}; {suggestion(name, known)}")
    raise ValueError(f"{ast.unparse(node)!r} is not part of the formula language")


def _entry(entries: list[Formula], index: Formula, first: int = 0) -> Formula:
    """The entry at an index, by halving the list, whose first entry has the number `first`."""
    if not (half := len(entries) // 2):
        return entries[0]
    lower, upper = _entry(entries[:half], index, first), _entry(entries[half:], index, first + half)
    return _apply("If", _apply("Lt", index, first + half), lower, upper)


def _connect(conjunction: bool, terms: list[Formula]) -> Formula:
    """Python's `and` and `or`, which give one of their operands."""
    first, *others = terms
    if not others:
        return first
    rest = _connect(conjunction, others)
    return _apply("If", first, rest, first) if conjunction else _apply("If", first, first, rest)
