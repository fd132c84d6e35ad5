"""Hypothesis strategies: formulas from a grammar, and shipped files with a few things changed."""

import copy
import datetime
import tomllib
from collections import defaultdict
from functools import cache

from hypothesis import strategies as st

from asmloom.generator.files import PACKAGE, Workspace
from asmloom.generator.target import load_target

TARGETS = "zen3", "icelake", "apple-m1", "cortex-a55", "cortex-m3", "cortex-m4-small"
SHARED_TABLES = "rings", "butterflies", "multiplications", "reductions", "recipes"
NUMBERS = st.integers(-2, 70) | st.sampled_from(
    [n + near for n in (128, 256, 1000, 4096, 2**15, 2**31, 2**32, 2**64) for near in (-1, 0, 1)]
    + [3329, 8380417, -(2**31), 10**6, 10**30, 2**4000]
)
WORDS = ["", " ", "é", "a b", "a\nb", "\0", "(", "[", "{", "{x}", "{0}", "\\", "*", "..", "signed"]
ODD_VALUES = st.sampled_from(
    [*WORDS, True, False, 0.5, -1.0, 1e300, float("nan"), float("inf"), datetime.date(2000, 1, 1)]
) | st.sampled_from([[], {}, [[]], [0], [""], [{}], {"x": 1}, [1] * 300, "x" * 5000])

NAMES = ["q", "n", "a", "b", "w", "x", "y", "t", "out", "bound", "bits", "flag", "True", "é"]
INFIX = "+ - * / // % ** << >> & | ^ < <= > >= == != and or in @ ,"
FUNCTIONS = """abs min max floor ceil round centered inverse bit_length high_bits low_bits use_hint
    add sub mulmod less and_not min_unsigned shift_right_unsigned canonical intervals_below f"""
FOREIGN = ["0.5", "1j", "'a'", "f'{a}'", "None", "...", "[a]", "a.b", "a[0]", "()", "lambda: 0"]


def formulas(names=NAMES):
    def compound(inner):
        operands = st.lists(inner, max_size=4).map(", ".join)
        return st.one_of(
            st.builds("({} {} {})".format, inner, st.sampled_from(INFIX.split()), inner),
            st.builds("{} {} {}".format, inner, st.sampled_from("+-*"), inner),
            st.builds("{}({})".format, st.sampled_from(FUNCTIONS.split()), operands),
            st.builds("({}{})".format, st.sampled_from(["-", "~", "not ", "*"]), inner),
            st.builds("({} if {} else {})".format, inner, inner, inner),
        )

    name = st.sampled_from(names)
    leaves = st.one_of(name, NUMBERS.map(str), st.sampled_from([*names * 9, *FOREIGN]))
    return st.recursive(leaves, compound, max_leaves=8)


def steps(names=NAMES):
    name = st.sampled_from(names)
    targets = name | st.lists(name, min_size=1, max_size=3).map(", ".join)
    return st.builds("{} = {}".format, targets, formulas(names))


FORMULAS, STEPS = formulas(), steps()


@st.composite
def mistyped(draw, text):
    """With a stretch replaced, or repeated up to a thousand times."""
    start = draw(st.integers(0, len(text)))
    end = draw(st.integers(start, min(start + 6, len(text))))
    repeated = st.sampled_from([2, 30, 1000]).map(lambda times: text[start:end] * times)
    return text[:start] + draw(st.sampled_from(WORDS) | st.text(max_size=3) | repeated) + text[end:]


def places(value):
    """Each (container, key) within a file."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


class Corpus:
    """Files of one kind. A value that one has for a key is a likely one for the others."""

    def __init__(self, files):
        self.files = files
        values = defaultdict(dict)
        for file in files.values():
            for container, key in places(file):
                if isinstance(key, str):
                    values[key][repr(container[key])] = container[key]
        self.values = {key: list(known.values()) for key, known in values.items()}

    def mutate(self, draw, name):
        file = copy.deepcopy(self.files[name])
        for _ in range(draw(st.sampled_from([1, 1, 2, 3]))):
            # By key first, or the long lists of a file would get all the attention.
            by_key = defaultdict(list)
            for container, key in places(file):
                by_key[key if isinstance(key, str) else ""].append((container, key))
            alike = by_key[draw(st.sampled_from(list(by_key)))]
            self._change(draw, *alike[draw(st.integers(0, len(alike) - 1))])
        return file

    def _change(self, draw, container, key):
        old = container[key]
        match draw(st.sampled_from(["alike"] * 4 + ["borrow"] * 3 + ["odd", "drop", "rename"])):
            case "alike":
                new = draw(_alike(old))
            case "borrow":
                new = draw(st.sampled_from(self.values.get(key, [old])))
            case "odd":
                new = draw(ODD_VALUES)
            case "rename" if isinstance(key, str):
                del container[key]
                key, new = draw(st.sampled_from([*WORDS, *self.values])), old
            case _:
                del container[key]
                return
        container[key] = copy.deepcopy(new)


def _alike(value):
    match value:
        case bool():
            return st.just(not value)
        case int():
            return st.sampled_from([value - 1, value + 1, 2 * value, value // 2, -value]) | NUMBERS
        case float():
            return st.floats(0, 1)
        case str():
            return st.one_of(mistyped(value), STEPS if " = " in value else FORMULAS, NUMBERS)
        case [first, *_]:
            changed = _alike(first).map(lambda new: [new, *value[1:]])
            return changed | st.lists(st.sampled_from(value), max_size=len(value) + 2)
    return ODD_VALUES


def _read(paths):
    return Corpus({path: tomllib.loads(path.read_text("utf-8")) for path in sorted(paths)})


@cache
def models():
    return _read(PACKAGE.glob("models/*/*.toml"))


@cache
def contracts():
    return _read(path for t in TARGETS for path in PACKAGE.glob(f"out/{t}/*.contract.toml"))


@cache
def targets():
    """Each holds one shipped kernel, with all of its keys and the tables that it names."""
    files = {}
    for target in (load_target(name, Workspace(PACKAGE)) for name in TARGETS):
        settings = target.settings.model_dump(mode="json", exclude_none=True)
        for kernel in target.kernels.values():
            table = kernel.model_dump(mode="json", exclude_none=True)
            file = {key: settings[key] for key in ("core", "reserved", "registers")}
            for key in SHARED_TABLES:
                if named := {k: v for k, v in settings[key].items() if k in table.values()}:
                    file[key] = named
            if "recipe" in table:
                used = {k: v for k, v in settings["routines"].items() if k in str(file["recipes"])}
                file |= {"parameters": settings["parameters"], "routines": used}
            files[kernel.kind, target.name, len(files)] = file | {"kernels": {"k": table}}
    return Corpus(files)


@st.composite
def mutants(draw, corpus, among=lambda name: True):
    """A file's name in the corpus, and its changed contents."""
    name = draw(st.sampled_from([name for name in corpus().files if among(name)]))
    return name, corpus().mutate(draw, name)
