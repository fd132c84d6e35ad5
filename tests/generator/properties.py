"""Any input is accepted or cleanly refused, and promptly. Each check runs in an empty folder."""

import os
import shutil
import signal
import tomllib
import warnings
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import tomli_w
from generator.mutations import (
    FORMULAS,
    contracts,
    formulas,
    mistyped,
    models,
    mutants,
    steps,
    targets,
)
from hypothesis import strategies as st

import asmloom
from asmloom.generator import formula
from asmloom.generator.files import PACKAGE
from asmloom.verify import VerifyError, load_contract
from asmloom.verify import formula as contract_formula

PROCESSOR_SECONDS = 15
SMALL_KERNELS = [
    {"kind": "lanewise", "recipe": "unpack", "parameters": {"bits": 10}},
    {"kind": "ntt", "ring": "r", "merge": [1, 1, 4]},
    {"kind": "pointwise", "ring": "r"},
    {"kind": "clear"},
]
CORE_FOR = {
    "armv7em": "cortex-m4",
    "armv7m": "cortex-m3",
    "avx2": "zen3",
    "avx512": "icelake",
    "neon": "cortex-a55",
    "neon-sha3": "apple-m1",
}


class TooSlow(BaseException):
    """No handler in the product takes it for bad input."""


@contextmanager
def promptly():
    def interrupt(_signal, _frame):
        raise TooSlow

    before = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, PROCESSOR_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


@dataclass(frozen=True)
class Property:
    inputs: st.SearchStrategy
    attempt: Callable
    refusal: type[Exception] = asmloom.InputError

    def accepts(self, case):
        """Raises whatever is neither success nor a refusal."""
        for folder in "out", "models":
            shutil.rmtree(folder, ignore_errors=True)
        try:
            with promptly(), warnings.catch_warnings(action="ignore"):
                self.attempt(case)
        except self.refusal as refusal:
            assert str(refusal).encode()
            return False
        return True


def save(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(tomli_w.dumps(data), encoding="utf-8")
    return Path(path)


def description_formula(text):
    names = {"q": 3329, "n": 256, "a": 0, "b": -1, "w": 2**31}
    special = formula.specialise(text, {"q": names["q"]})
    value = formula.evaluate(text, names)
    assert len(special) > formula.MAX_LENGTH or formula.evaluate(special, names) == value


def contracts_formula(text):
    tree = contract_formula.parse(text)
    for value in 0, -(2**63):
        values = dict.fromkeys(contract_formula.names_in(tree), value)
        assert isinstance(contract_formula.evaluate(tree, values), int)


def generate(target, scheduler="none"):
    with patch.dict(os.environ, ASMLOOM_SCHEDULER=scheduler):
        sources = asmloom.generate(save("mine.toml", target))
    for assembly in sources:
        tomllib.loads(assembly.with_suffix(".contract.toml").read_text(encoding="utf-8"))


def recipe(case):
    core, lines, promise = case
    arguments = {"x": {"access": "read-write"}, "y": {"bits": 16}}
    generate(
        {
            "core": core,
            "parameters": {"q": 3329},
            "recipes": {"r": {"arguments": arguments, "steps": lines, "ensures": {"x": promise}}},
            "kernels": {"k": {"kind": "lanewise", "recipe": "r"}},
        }
    )


def model(case):
    (path, data), kernel = case
    save(path.relative_to(PACKAGE), data)
    core = CORE_FOR[path.stem] if path.parent.name == "isa" else path.stem
    generate(
        {"core": core, "rings": {"r": {"q": 12289, "n": 64}}, "kernels": {"k": kernel}}, "list"
    )


def proof(case):
    path, data = case
    assembly = path.with_name(path.name.replace(".contract.toml", ".S"))
    asmloom.verify(assembly, contract=save("k.toml", data))


TEXTS = FORMULAS | FORMULAS.flatmap(mistyped)
LANES = ["x", "y", "q"]
RECIPES = st.tuples(
    st.sampled_from(list(CORE_FOR.values())),
    st.lists(steps(LANES), min_size=1, max_size=2),
    st.just("x") | formulas(LANES),
)
KINDS = st.deferred(lambda: st.sampled_from(sorted({n[0] for n in targets().files})))
TARGETS = KINDS.flatmap(lambda kind: mutants(targets, lambda name: name[0] == kind))
QUICKLY_PROVED = "unpack_t1", "dot_1", "keccak_blocks", "wipe_registers"

PROPERTIES = {
    "description-formulas": Property(TEXTS, description_formula, formula.FormulaError),
    "contract-formulas": Property(TEXTS, contracts_formula, ValueError),
    "recipes": Property(RECIPES, recipe),
    "targets": Property(TARGETS, lambda case: generate(case[1])),
    "models": Property(st.tuples(mutants(models), st.sampled_from(SMALL_KERNELS)), model),
    "contracts": Property(
        mutants(contracts),
        lambda case: load_contract(save("k.toml", case[1])),
        VerifyError,
    ),
    "proofs": Property(
        mutants(contracts, lambda path: path.name.partition(".")[0] in QUICKLY_PROVED),
        proof,
    ),
}
