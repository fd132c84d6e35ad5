"""Each limit in docs/commands.md is met with a refusal, just beyond the figure that it states."""

import json
import re
from pathlib import Path

import pytest
import tomli_w

import asmloom
from asmloom.generator.describe.document import merge
from asmloom.generator.files import PACKAGE
from asmloom.verify import VerifyError, load_contract

PAGE = (Path(__file__).parents[2] / "docs/commands.md").read_text(encoding="utf-8")
STATED = {
    what: int(figure.replace(",", ""))
    for what, figure in re.findall(r"(?m)^\| (.*) \| ([\d,]+) \|$", PAGE.partition("## Limits")[2])
}
NTT = {"kind": "ntt", "ring": "r", "merge": [3, 3]}
SMALL = {"core": "zen3", "rings": {"r": {"q": 12289, "n": 64}}, "kernels": {"k": NTT}}


def generate(**changes):
    Path("mine.toml").write_text(tomli_w.dumps(merge(SMALL, changes)))
    asmloom.generate("mine")


def ntt(**keys):
    generate(kernels={"k": keys})


def recipe(steps=("x = x + 1",), routines=(), **keys):
    plain = {"arguments": {"x": {"access": "read-write"}}, "ensures": {"x": "x"}, "steps": steps}
    kernel = {"kind": "lanewise", "recipe": "mine", **keys}
    generate(recipes={"mine": plain}, routines=dict(routines), kernels={"other": kernel})


def nested_routines(depth, calls=1):
    def routine(steps):
        return {"inputs": ["x"], "outputs": ["x"], "steps": steps}

    routines = {f"f{n}": routine([f"x = f{n + 1}(x)"] * calls) for n in range(1, depth)}
    recipe(["x = f1(x)"], routines | {f"f{depth}": routine(["x = x + 1"])})


def extending(levels):
    for level in range(1, levels + 1):
        Path(f"{level}.toml").write_text(f'extends = "{level + 1}"' * (level < levels))
    generate(extends="1")


def core(old, new):
    Path("models/cores").mkdir(parents=True, exist_ok=True)
    model = (PACKAGE / "models/cores/zen3.toml").read_text(encoding="utf-8")
    Path("models/cores/zen3.toml").write_text(re.sub(rf"{old} = \d+", f"{old} = {new}", model))
    generate()


def contract(formula="a", count=1):
    table = {"symbol": "f", "isa": "x86-64"}
    table["function"] = {"kind": "lanewise", "returns_any": formula}
    table["arguments"] = [{"name": "a", "type": "int8", "count": count, "access": "read"}]
    Path("f.toml").write_text(tomli_w.dumps(table))
    load_contract("f.toml")


def sweep(points):
    generate()
    asmloom.explore("mine", "k", ranges={"scale": [*range(points)]})


def manifest(text):
    Path("asmloom-manifest.json").write_text(text)
    asmloom.verify(".")


def one_pass(vectors):
    layers = vectors.bit_length() - 1
    generate(rings={"r": {"n": 1024}}, kernels={"k": {"merge": [layers, 10 - layers]}})


BEYOND = {
    "A ring's degree": lambda n: generate(rings={"r": {"n": 2 * n}}),
    "An NTT's `unroll`": lambda n: ntt(unroll=2 * n),
    "A recipe's `unroll`": lambda n: recipe(unroll=n + 1),
    "Vectors in an NTT's iteration": lambda n: one_pass(2 * n),
    "Elements of a recipe": lambda n: recipe(count=2 * n),
    "Nesting of routines": lambda n: nested_routines(n + 1),
    "Steps and calls of a recipe, expanded": lambda n: recipe(["x = x + 1"] * (n + 1)),
    "Characters in a description's formula": lambda n: ntt(scale="1" * (n + 1)),
    "Nesting of any formula": lambda n: ntt(scale="-" * (n + 1) + "1"),
    "Operations in a contract's formula": lambda n: contract(f"min({'-a, ' * n})"),
    "Elements of a contract's buffer": lambda n: contract(count=n + 1),
    "Levels of `extends`, with no cycle": lambda n: extending(n + 1),
    "Characters in a name": lambda n: generate(rings={"r" * (n + 1): {"q": 257, "n": 64}}),
    "Cycles or slots in a timing": lambda n: core("latency", n + 1),
    "A core's `width`": lambda n: core("width", n + 1),
    "A core's `window`": lambda n: core("window", n + 1),
    "Characters in a description, model or template": lambda n: generate(
        x=["x" * 1000] * (n // 1000)
    ),
    "Characters in a schedule, manifest or sweep": lambda n: manifest(" " * (n + 1)),
    "Nesting of tables and lists": lambda n: generate(x=json.loads("[" * (n + 1) + "]" * (n + 1))),
    "Keys in a table": lambda n: generate(parameters={f"p{i}": 0 for i in range(n + 1)}),
    "Characters in a string": lambda n: generate(description="x" * (n + 1)),
    "Bits in a number": lambda n: ntt(scale=f"2**{n - 1} * 2"),
    "Characters in a contract's formula": lambda n: contract("a" * (n + 1)),
    "Points in a sweep": lambda n: sweep(n + 1),
}


@pytest.mark.parametrize("what", STATED | BEYOND)
def test_the_refusal_gives_the_stated_figure(what):
    with pytest.raises((asmloom.InputError, VerifyError)) as refusal:
        BEYOND[what](STATED[what])
    reason = str(refusal.value).rpartition(": ")[2].replace(",", "")
    assert re.search(rf"\b{STATED[what]}\b", reason)


@pytest.mark.parametrize(
    ("attempt", "said"),
    [
        (lambda: nested_routines(6, calls=50), "1,000 steps"),
        (lambda: recipe(["c = 3", *["c = c * c"] * 100]), "4096 bits"),
        (lambda: contract("(" * 60 + "a" + " or a)" * 60), "10,000 operations"),
        (lambda: contract("a + " * 101 + "a"), "100 levels"),
        (lambda: contract("-" * 100_000 + "a"), "100 levels"),
    ],
)
def test_a_short_text_cannot_take_for_ever(attempt, said):
    with pytest.raises((asmloom.InputError, VerifyError), match=said):
        attempt()


def test_the_limits_themselves_are_allowed():
    extending(STATED["Levels of `extends`, with no cycle"])
    nested_routines(STATED["Nesting of routines"])
    core("latency", STATED["Cycles or slots in a timing"])
    assert asmloom.check("mine") == ()


def test_instruction_sets_cannot_extend_each_other():
    Path("models/isa").mkdir(parents=True)
    Path("models/isa/avx2.toml").write_text('extends = "other"')
    Path("models/isa/other.toml").write_text('extends = "avx2"')
    with pytest.raises(asmloom.InputError, match="break the cycle"):
        generate()
