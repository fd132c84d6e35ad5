"""No name leaves the output folder, or becomes assembly, C, make or shell."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import tomli_w

import asmloom
from asmloom.generator.files import PACKAGE

# Harmless: at worst they would make a file, or an error, in the test's own folder.
PAYLOADS = ["../stray", "a\n#error stray", "a*/ stray", "a;touch stray", "a$(touch stray)", "-a"]
NTT = {"kind": "ntt", "ring": "r", "merge": [3, 3]}
RING = {"q": 257, "n": 64}
RECIPE = {"arguments": {"x": {"access": "read-write"}}, "steps": [], "ensures": {"x": "x"}}
ZEN3 = (PACKAGE / "models/cores/zen3.toml").read_text(encoding="utf-8")


def export(file="mine.toml", prefix=None, **changes):
    table = {"core": "zen3", "rings": {"r": RING}, "kernels": {"k": NTT}} | changes
    Path(file).write_text(tomli_w.dumps(table), encoding="utf-8")
    return asmloom.export(Path(file), "export", prefix=prefix)


def with_core(name="mine", first_lines=""):
    Path("models/cores").mkdir(parents=True)
    Path(f"models/cores/{name}.toml").write_text(first_lines + ZEN3, encoding="utf-8")
    export(core=name)


def with_recipe(recipe):
    return export(recipes={"mine": recipe}, kernels={"k": {"kind": "lanewise", "recipe": "mine"}})


NAMES = {
    "kernel": lambda name: export(kernels={name: NTT}),
    "ring": lambda name: export(rings={name: RING}, kernels={"k": NTT | {"ring": name}}),
    "recipe": lambda name: export(recipes={name: RECIPE}),
    "argument": lambda name: with_recipe(RECIPE | {"arguments": {name: {}}}),
    "idioms": lambda name: export(kernels={"k": NTT | {"idioms": [name]}}),
    "prefix": lambda name: export(prefix=name),
    "target file": lambda name: export(file=f"./{name.replace('/', '|')}.toml"),
    "core file": lambda name: with_core(name.replace("/", "|")),
    "core feature": lambda name: with_core(first_lines=tomli_w.dumps({"prefers": [name]})),
    "init": lambda name: asmloom.init(name, from_core="zen3"),
}


@pytest.mark.parametrize("payload", PAYLOADS)
@pytest.mark.parametrize("place", NAMES)
def test_a_name_that_is_not_plain_is_refused(place, payload, tmp_path):
    with pytest.raises(asmloom.InputError) as refusal:
        NAMES[place](payload)
    assert "\n" not in str(refusal.value)
    assert not Path("export").exists()
    assert not Path("out").exists()
    assert not [*tmp_path.rglob("stray*")]


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        *((name, "a keyword of C;") for name in ("signed", "restrict", "bool", "typeof")),
        *((name, "a keyword of C++") for name in ("new", "this", "xor", "template")),
        *((name, "a standard type") for name in ("int32_t", "uint_fast8_t", "size_t")),
        *((name, "a standard macro") for name in ("NULL", "INT32_MAX", "errno", "linux", "I")),
        *((name, "a name in exported C") for name in ("printf", "asmloom_k", "ASMLOOM_KERNELS_H")),
    ],
)
def test_an_argument_has_no_name_that_c_has_taken(name, meaning):
    def generate(name):
        arguments = {name: {"access": "write"}}
        recipe = {"arguments": arguments, "steps": [f"{name} = 1"], "ensures": {name: "1"}}
        kernel = {"kind": "lanewise", "recipe": "r"}
        table = {"core": "zen3", "recipes": {"r": recipe}, "kernels": {"k": kernel}}
        Path("mine.toml").write_text(tomli_w.dumps(table), encoding="utf-8")
        return asmloom.generate("mine")

    with pytest.raises(asmloom.InputError, match=re.escape(f"{name!r} is {meaning}")):
        generate(name)
    assert generate(f"my_{name}")


@pytest.mark.parametrize("flag", ["-g\nstray:", "-g;touch stray", "$(shell touch stray)", "-g #"])
def test_a_compiler_flag_is_a_plain_word(flag):
    with pytest.raises(asmloom.InputError, match=r"compiler_flags.*not a plain word"):
        with_core(first_lines=tomli_w.dumps({"compiler_flags": [flag]}))


def test_a_summary_stays_a_comment():
    summary = "*/\n#error one\r#error two\f\\\n??/\n/*"
    assert with_recipe(RECIPE | {"summary": summary}).passed
    sources = ["export/asmloom_kernels.h", "export/k.S"]
    code = subprocess.check_output(["cc", "-std=c99", "-w", "-E", *sources], text=True)
    assert "error" not in code
    assert "void asmloom_k(int32_t x[256]);" in code


@pytest.mark.slow
def test_the_oddest_allowed_name_builds():
    assert export(file="my (größe) +1.toml").passed
    subprocess.run(["make", "-s", "-C", "export"], check=True)


@pytest.mark.parametrize("payload", PAYLOADS)
def test_a_varied_value_names_no_file(payload, target, tmp_path):
    target(tomli_w.dumps({"core": "zen3", "rings": {"r": RING}, "kernels": {"k": NTT}}))
    with pytest.raises(asmloom.InputError, match=r"kernels\.k\.ring = .* unknown name"):
        asmloom.explore("mine", "k", ranges={"ring": [payload]}, measure=False, jobs=1)
    assert not [*tmp_path.rglob("*stray*")]


@pytest.mark.parametrize(
    "expression", ["fresh.__globals__.keys()", "isa.parse_file('mine.toml')", "isa.__class__.x"]
)
def test_a_template_cannot_leave_the_sandbox(expression):
    shutil.copytree(PACKAGE / "templates/library", "templates/library")
    Path("templates/library/target.toml.jinja").write_text(f"\n{{{{ {expression} }}}}\n")
    with pytest.raises(asmloom.InputError, match=r"target\.toml\.jinja: line 2: .* unsafe"):
        asmloom.init("mine", from_core="zen3")


def test_a_template_cannot_include_a_file_outside_its_folders():
    Path("templates/common").mkdir(parents=True)
    Path("templates/common/ntt.jinja").write_text('% include "../../mine.toml"')
    with pytest.raises(asmloom.InputError, match=r"ntt\.jinja: line 1: \.\./\.\./mine\.toml"):
        export()
