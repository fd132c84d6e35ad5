"""Reads one expanded statement as a typed instruction, whose names are physical registers."""

import re
from dataclasses import dataclass, replace

from ..describe.machine import Role
from ..program.instruction import Instruction
from ..program.operands import Direct, Mention, Modifier, Operand
from ..program.read import REGISTER, mentions_in, operand_texts, read_address, spelling_of
from .dialect import Dialect, FenceRule

SYMBOL = re.compile(r"(?<![\w.$])[A-Za-z_.][\w.$]*")
_WORD = re.compile(r"(?<![\w.$:])[a-z]\w*(?![\w$])")
_BRACKETS = re.compile(r"(?<![\w>}])\[[^\]]*\]")  # not those of a lane
_INTEL_SIZES = {"byte": 1, "word": 2, "dword": 4, "qword": 8}
_INTEL_SIZES |= {"xmmword": 16, "ymmword": 32, "zmmword": 64}
_ZEROING = re.compile(r"xor ((?:scalar|dword)<(\w+)>), \1|mov (?:scalar|w)<(\w+)>, [xw]zr")
_SUM = re.compile(
    r"(?P<verb>add|sub|inc|dec|mov|lea)[sw]?(?:\.w)? (?P<view>\w+)<(?P<to>\w+)>"
    r"(?:, \[?(?P=view)<(?P<of>\w+)>)?(?:(?:, #?| \+ | (?=-))(?P<by>-? ?\d+))?\]?"
)


@dataclass(frozen=True, kw_only=True)
class Fence:
    """An instruction that stays where it is, as it is."""

    text: str
    rule: FenceRule
    named: frozenset[str]  # registers
    conditional: bool = False  # it may do nothing

    @property
    def target(self) -> str | None:
        return None if self.rule.flow in ("next", "return") else self.text.split()[-1]


@dataclass(frozen=True, kw_only=True)
class Sum:
    """An instruction that sets a register to another, or to zero, plus a constant."""

    target: str
    source: str | None
    constant: int
    is_whole: bool  # in the width of a pointer


def tagged(statement: str, dialect: Dialect) -> str:
    """With each register as `view<name>`, which is how the tables' patterns see it."""

    def tag(word: re.Match[str]) -> str:
        found = dialect.spellings.get(word[0])
        return "{}<{}>".format(*found) if found else word[0]

    mnemonic, _, rest = " ".join(statement.split()).partition(" ")
    return f"{mnemonic} {_WORD.sub(tag, rest)}".strip()


def spelled(instruction: Instruction, dialect: Dialect) -> str:
    spell = dialect.machine.isa.spell
    return instruction.text.format(*(spell(r.view, r.name) for r in instruction.registers))


def read_fence(statement: str, dialect: Dialect, conditional: bool = False) -> Fence | None:
    line = tagged(statement, dialect)
    rules = (rule for rule in dialect.table.fences if re.search(rule.pattern, line))
    if not (rule := next(rules, FenceRule(pattern="") if conditional else None)):
        return None
    named = frozenset(name for _, name in REGISTER.findall(line))
    return Fence(text=" ".join(statement.split()), rule=rule, named=named, conditional=conditional)


def read_statement(statement: str, dialect: Dialect) -> Instruction | None:
    """None if no row of the tables fits it."""
    line = tagged(statement, dialect)
    mnemonic, texts = line.split()[0], operand_texts(line)
    mnemonic = dialect.table.synonyms.get(mnemonic, mnemonic)
    bare = mnemonic.removesuffix(".w")
    line = f"{bare} {', '.join(texts)}"
    form = dialect.form(bare, len(texts), line)
    if form is None or form.timing not in dialect.machine.core.timings:
        return None
    roles = list(form.operands)
    step = read_sum(line)
    advances = step is not None and step.source == step.target
    if advances or any(re.search(pattern, line) for pattern in dialect.table.merging):
        roles[0] = "modify" if roles[0] == "write" and " ptr " not in texts[0] else roles[0]
    views = dialect.machine.isa.views
    data = (view for text in texts if not _BRACKETS.search(text) for view in REGISTER.findall(text))
    size = sum(views[view].bytes for view, _ in data)
    size += 8 * len(re.findall(r"\b[xw]zr\b", line))
    return Instruction(
        mnemonic=mnemonic,
        operands=tuple(_operand(t, role, size) for t, role in zip(texts, roles, strict=True)),
        form=form,
        implicit=tuple(
            Mention(view=dialect.spellings[name][0], name=name, role=role)
            for name, role in form.implicit.items()
        ),
    )


def read_sum(line: str) -> Sum | None:
    if zeroing := _ZEROING.fullmatch(line):
        return Sum(target=zeroing[2] or zeroing[3], source=None, constant=0, is_whole=True)
    if not (match := _SUM.fullmatch(line)) or match["view"] not in ("scalar", "w", "dword"):
        return None
    verb, source = match["verb"], match["of"]
    if (verb != "lea" and "[" in line) or (verb in ("add", "sub") and not match["by"]):
        return None
    constant = _number(match["by"]) if verb not in ("inc", "dec") else 1
    return Sum(
        target=match["to"],
        source=source or (None if verb == "mov" else match["to"]),
        constant=-constant if verb in ("sub", "dec") else constant,
        is_whole=match["view"] == "scalar",
    )


def _operand(text: str, role: Role, size: int) -> Operand:
    if not (brackets := _BRACKETS.search(text)):
        if registers := mentions_in(text, role):
            return Direct(spelling=spelling_of(text), registers=registers)
        return Modifier(spelling=spelling_of(text), name=text)
    address = read_address(text, brackets[0], role)  # `memory` works out what may overlap
    return replace(address, size=_INTEL_SIZES.get(text.partition(" ptr ")[0], size))


def _number(text: str | None) -> int:
    return int(text.replace(" ", "")) if text else 0


def without_implicit(instruction: Instruction, names: frozenset[str]) -> Instruction:
    kept = tuple(register for register in instruction.implicit if register.name not in names)
    return replace(instruction, implicit=kept)
