"""Recipes that run on what a transform or a product loads, and on what it stores."""

import ast
import re
from dataclasses import dataclass, replace

from ...contract import Argument, Contract, Interval
from ...describe.arithmetic import Formula
from ...describe.c_names import ArgumentName
from ...describe.document import Identifier, Table
from ...describe.kernels import MAX_UNROLL
from ...describe.machine import LANE_BITS
from ...errors import suggest
from ..kind import Kernel
from ..operands import RESULT, Register, Step, argument
from ..request import Request
from .bound import BoundRecipe

LOADED, STORED = "loaded", "result"  # in the contract: the values that lie in no buffer
_RING_OPERATORS = ast.Add, ast.Sub, ast.Mult, ast.LShift
# The operand that each of these reduces. The modulus is the next one.
_REDUCED = {"centered": 0, "high_bits": 0, "low_bits": 0, "use_hint": 1}


class Attachment(Table):
    recipe: str
    value: Identifier  # the recipe's argument that passes in registers
    parameters: dict[Identifier, Formula] = {}
    names: dict[Identifier, ArgumentName] = {}  # for its other arguments, in the prototype


class Fusable(Kernel):
    load: Attachment | None = None
    store: Attachment | None = None


class Side:
    """One recipe of a kernel. A read-write value has its other half in the buffer `own`."""

    def __init__(
        self, request: Request, key: str, given: Attachment, *, count: int, own: str, q: int | None
    ) -> None:
        self.request, self.key, self.value, self.own = request, key, given.value, own
        self.loads = key == "load"
        ring: dict[str, Formula] = {"q": q} if q else {}
        self.bound = BoundRecipe(
            request=request,
            name=given.recipe,
            given=ring | given.parameters,
            count=count,
            key=f"{key}.",
        )
        self._check(given)
        recipe, declared = self.bound.recipe, {a.name: a for a in self.bound.arguments}
        value = declared[given.value]
        whole = Interval.of_type(value.bits, value.type.startswith("int"))
        self.range = (value.output if self.loads else value.input) or whole
        self._names = {name: given.names.get(name, name) for name in declared} | {value.name: own}
        if value.access != "read-write":
            del declared[value.name]
        elif self.loads:
            declared[value.name] = replace(value, access="read", output=None)
        else:
            declared[value.name] = replace(value, access="write", input=None)
        # By the names that the recipe has for them.
        self.buffers = {name: replace(a, name=self._names[name]) for name, a in declared.items()}
        self.written = [name for name, a in declared.items() if a.access != "read"]
        self.outputs = {self._names[name]: self._ensured(name, q) for name in self.written}
        self.formula = self._ensured(value.name, q) if self.loads else None
        self.condition = recipe.returns_any and self._promise(recipe.returns_any, q, "returns_any")
        if not self.loads and not any(
            _mentions(text, STORED) for text in (*self.outputs.values(), self.condition) if text
        ):
            reason = "nothing that the recipe ensures or returns depends on it; choose another"
            request.refuse("store.value", reason)

    def _check(self, given: Attachment) -> None:
        request, key, declared = self.request, self.key, self.bound.recipe.arguments
        if self.bound.recipe.accepts is not None:
            request.refuse(f"{key}.recipe", "it rejects elements; give it a `sample` kernel")
        if self.bound.lane_bits != LANE_BITS:
            reason = f"its lanes have {self.bound.lane_bits} bits, and only {LANE_BITS} fuse"
            request.refuse(f"{key}.recipe", f"{reason}; give it a `lanewise` kernel")
        unfit, verb = ("read", "writes") if self.loads else ("write", "reads")
        fit = [name for name, a in declared.items() if a.access != unfit]
        if given.value not in fit:
            mend = suggest(given.value, fit)
            request.refuse(f"{key}.value", f"the recipe {verb} no argument of this name; {mend}")
        others = [name for name in declared if name != given.value]
        for name in given.names.keys() - others:
            request.refuse(f"{key}.names", f"no buffer is {name!r}; {suggest(name, others)}")

    def _ensured(self, name: str, q: int | None) -> str:
        return self._promise(self.bound.recipe.ensures.get(name), q, "ensures", name)

    def _promise(self, text: str | None, q: int | None, *key: str) -> str:
        """In the contract's names."""
        formula = ast.parse(self.bound.promise(text, *key), mode="eval").body
        if q and not self.loads and _tells_apart(formula, self.value, q):
            self.request.refuse(
                "store.recipe",
                f"its {'.'.join(key)} depends on more of {self.value!r} than its residue mod {q},"
                f" which is all that the kernel defines; start the steps with"
                f" canonical({self.value}), and write {self.value} % q in the formula",
            )
        names = self._names if self.loads else self._names | {self.value: STORED}
        called = [node.func for node in ast.walk(formula) if isinstance(node, ast.Call)]
        for node in ast.walk(formula):
            if isinstance(node, ast.Name) and node not in called:
                node.id = names.get(node.id, node.id)
        return ast.unparse(formula)

    def fits(self, vectors: int) -> bool:
        """Whether so many neighbouring vectors have whole bytes, loads and stores."""
        return all(
            self.bound.packing(a).fits(vectors, a.access != "write", a.access != "read")
            for a in self.buffers.values()
        )

    @property
    def least_vectors(self) -> int:
        powers = (1 << bit for bit in range(MAX_UNROLL.bit_length()))
        return next(filter(self.fits, powers), MAX_UNROLL)

    def advances(self, elements: int) -> tuple[tuple[Register, int], ...]:
        return tuple((argument(a.name), elements * a.bits // 8) for a in self.buffers.values())

    def require_range(self, reached: Interval, mend: str) -> None:
        """Of what a store recipe is given."""
        if not reached.within(self.range):
            self.request.refuse(
                "store.recipe",
                f"it takes {self.value!r} in {self.range}, but the kernel reaches {reached};"
                f" widen that argument's `input`, or {mend}",
            )

    @property
    def flags(self) -> Register:
        return Register("flags", "mask" if self.bound.has_masks else "vector")


@dataclass(frozen=True)
class Fusion:
    request: Request
    load: Side | None
    store: Side | None

    @staticmethod
    def of(
        kernel: Fusable,
        request: Request,
        *,
        reads: tuple[str, int],
        writes: tuple[str, int],
        q: int | None = None,
    ) -> "Fusion":
        """`reads` and `writes` are the name and length of the buffers that recipes stand for."""
        load, store = (
            Side(request, key, given, count=count, own=own, q=q) if given else None
            for key, given, (own, count) in (
                ("load", kernel.load, reads),
                ("store", kernel.store, writes),
            )
        )
        if load and store and load.condition and store.condition and reads[1] != writes[1]:
            reason = f"both recipes return a result, of {reads[1]} elements and of {writes[1]}"
            request.refuse("load.recipe", f"{reason}; check the input in a kernel of its own")
        return Fusion(request, load, store)

    @property
    def sides(self) -> list[Side]:
        return [side for side in (self.load, self.store) if side]

    @property
    def before(self) -> tuple[Step, ...]:
        return tuple(Step("zero", (flags,)) for flags in self._flags)

    @property
    def after(self) -> tuple[Step, ...]:
        return tuple(Step("any_set", (RESULT, flags)) for flags in self._flags)

    @property
    def _flags(self) -> set[Register]:
        return {side.flags for side in self.sides if side.condition}

    def replacing(self, arguments: tuple[Argument, ...]) -> tuple[Argument, ...]:
        """With each recipe's buffers in place of the one that it stands for."""
        theirs = {side.own: tuple(side.buffers.values()) for side in self.sides}
        return tuple(new for old in arguments for new in theirs.get(old.name, (old,)))

    def contract(self, core: Contract, input_key: str, arguments: tuple[Argument, ...]) -> Contract:
        """`input_key` is the one of the core's keys that names the buffer which `load` feeds."""
        if not self.sides:
            return core
        self._check_arguments(arguments)
        inner, summary = dict(core.function), list(core.summary)
        function: dict[str, object] = {"kind": "fused"}
        if load := self.load:
            inner[input_key] = LOADED
            function["loads"] = {LOADED: {"formula": load.formula, "range": list(load.range)}}
            summary[0] = re.sub(rf"(?<!^)\b{load.own}(?=[\[)])", LOADED, summary[0])
            summary.insert(0, f"{LOADED} = {load.formula}")
        if store := self.store:
            function["result"] = inner["output"] = STORED
            summary[bool(load)] = STORED + summary[bool(load)].removeprefix(store.own)
        if outputs := {name: text for side in self.sides for name, text in side.outputs.items()}:
            function["outputs"] = outputs
            summary += [f"{name} = {text}" for name, text in outputs.items()]
        if conditions := [side.condition for side in self.sides if side.condition]:
            either = conditions[0] if len(conditions) == 1 else "({}) or ({})".format(*conditions)
            function["returns_any"] = either
            summary.append(f"Returns 1 if any element has {either}, else 0.")
        return Contract(
            summary=tuple(summary),
            function=function | {"core": inner},
            arguments=arguments,
            returns=bool(conditions),
        )

    def _check_arguments(self, arguments: tuple[Argument, ...]) -> None:
        names = [LOADED, STORED, *(a.name for a in arguments)]
        for side in self.sides:
            for name, buffer in side.buffers.items():
                if name != side.value and (names.count(buffer.name) > 1 or buffer.name == side.own):
                    self.request.refuse(
                        f"{side.key}.names",
                        f"the name {buffer.name!r} is taken; give this buffer another, as in"
                        f' names.{name} = "{side.key}_{name}"',
                    )
        if len(arguments) > (most := len(self.request.isa.arguments)):
            self.request.refuse(
                f"{self.sides[-1].key}.recipe",
                f"the kernel would take {len(arguments)} arguments, and only {most} fit in"
                " registers; give part of the recipe a kernel of its own",
            )


def _mentions(text: str, name: str) -> bool:
    return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(ast.parse(text)))


def _tells_apart(node: ast.AST, name: str, q: int, reduced: bool = False) -> bool:
    """Whether adding q to `name` may change the formula or, if it is `reduced`, its residue."""
    operands, at = list(ast.iter_child_nodes(node)), None
    match node:
        case ast.Name():
            return node.id == name and not reduced
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) if isinstance(op, (*_RING_OPERATORS, ast.USub)):
            return any(_tells_apart(operand, name, q, reduced) for operand in operands)
        case ast.BinOp(left=left, op=ast.Mod(), right=right):
            operands, at = [left, right], 0
        case ast.Call(func=ast.Name(id=function), args=args):
            operands, at = list(args), _REDUCED.get(function)
    moduli = [ast.unparse(operand) for operand in operands[1:]]
    return any(
        _tells_apart(operand, name, q, reduced=i == at and moduli[i : i + 1] == [str(q)])
        for i, operand in enumerate(operands)
    )
