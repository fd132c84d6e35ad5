"""Input of any depth or size, in any kind of file, gets status 2 and a short message."""

import json
from pathlib import Path

import pytest

import asmloom
from asmloom.generator.export.manifest import NAME, write_exports
from asmloom.generator.files import PACKAGE, write_files

TARGET = 'core = "zen3"\nkernels.k = { kind = "lanewise", recipe = "unpack", parameters.bits = 8 }'
TOML = {
    "lists": ("x = " + "[" * 5000 + "]" * 5000, "32 deep"),
    "inline tables": ("x = " + "{a=" * 5000 + "1" + "}" * 5000, "32 deep"),
    "heading": ("[" + "a." * 3000 + "a]", "32 deep"),
    "dotted key": ("'a' . " * 100_000 + "a = 1", "32 deep"),
    "decimal": ("x = " + "9" * 5000, "4096 bits"),
    "hexadecimal": ("format = 0x" + "f" * 5000, "4096 bits"),
    "string": (f"core = '{'x' * 500_000}'", "10,000 characters"),
    "size": ("\n" * 2_000_000, "1,000,000 characters"),
}
JSON = {
    "lists": "[" * 100_000 + "]" * 100_000,
    "objects": '{"format":' * 500 + "1" + "}" * 500,
    "number": '{"format": ' + "9" * 5000 + "}",
    "surrogate": json.dumps({"sha256": {"\ud800": ""}, "blocks": {"\ud800": 1}}),
    "null byte": json.dumps({"sha256": {"\0": ""}}),
    "nothing": "null",
}
TEMPLATES = {
    "brackets": ("{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}", "nests too deeply"),
    "blocks": ("% if true\n" * 3000 + "% endif\n" * 3000, "nests too deeply"),
    "recursion": ("% macro f()\n{{ f() }}\n% endmacro\n{{ f() }}", "nests too deeply"),
    "power": ("{{ 9 ** (9 ** 99) }}", "4096 bits"),
    "repetition": ("{{ 'x' * 10**12 }}", "1,000,000"),
    "surrogate": ("{{ '\\ud800' }}", "surrogate"),
    "size": ("\n" * 2_000_000, "1,000,000 characters"),
}


def refusal(run, files, *words):
    write_files(Path(), {"mine.toml": TARGET} | files)
    status, out, err = run(*words or ("generate", "mine.toml"))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert len(err) < 1000
    return err


@pytest.mark.parametrize("fault", TOML)
@pytest.mark.parametrize("file", ["mine.toml", "models/cores/zen3.toml", "models/isa/avx2.toml"])
def test_a_description(run, file, fault):
    text, said = TOML[fault]
    err = refusal(run, {file: text})
    assert file in err
    assert said in err


def test_the_ranges_of_a_sweep(run):
    text, said = TOML["lists"]
    words = "explore", "mine.toml", "--kernel", "k", "--ranges", "ranges.toml"
    assert said in refusal(run, {"ranges.toml": text}, *words)


@pytest.mark.parametrize("fault", JSON)
def test_a_manifest(fault):
    write_files(Path("export"), {NAME: JSON[fault]})
    with pytest.raises(asmloom.InputError, match="not a manifest"):
        write_exports({Path("export"): {}}, force=True)


@pytest.mark.parametrize("fault", JSON)
def test_a_schedule(run, fault):
    assert "k.schedule.json" in refusal(run, {"out/mine/k.schedule.json": JSON[fault]})


@pytest.mark.parametrize("fault", JSON)
def test_the_results_of_a_sweep(run, fault):
    words = "adopt", "mine.toml", "--kernel", "k", "--point", "0"
    assert "results.json" in refusal(run, {"sweeps/mine/k/results.json": JSON[fault]}, *words)


@pytest.mark.parametrize("fault", TEMPLATES)
def test_a_template(run, fault):
    text, said = TEMPLATES[fault]
    assert said in refusal(run, {"templates/common/loop.jinja": text})


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"[{base} + {offset}]"', '"[{bass} + {offset}]"', "{base} and {offset}"),
        ('["avx2", "x86"]', '["/"]', "no folder within templates/"),
        ('result = "rax"', 'result = "raxx"', "did you mean 'rax'"),
        ('"rdi", "rsi"', '"rdi", "rdi"', "share a register"),
        ('"ymm1", "ymm2"', '"ymm1", "ymm1"', "listed once"),
        ('file = "vector"', 'file = "vectors"', "did you mean 'vector'"),
        ("[views.vector]", "[views.wide]", "'vector' is missing"),
        ("bytes = 32", "bytes = 33", "should be one of"),
        ('"xmm0", ', "", "each of the file's 16 registers"),
        ("first = [0, 1,", "first = [1,", "no shuffle"),
        ("when = '", "when = '(", "regular expression '("),
    ],
)
def test_an_instruction_set_at_odds_with_itself(run, old, new, said):
    table = (PACKAGE / "models/isa/avx2.toml").read_text(encoding="utf-8")
    assert said in refusal(run, {"models/isa/avx2.toml": table.replace(old, new, 1)})
