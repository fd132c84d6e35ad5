"""Bad input gets exit 2 and one message with the file, the key, the value and the mend."""

import json
from pathlib import Path

import pytest

from asmloom.generator.files import PACKAGE

CASES = [
    ("merge =", "merges =", ["kernels.my_ntt.merges = [3, 3, 3]", "did you mean 'merge'"]),
    ("[3, 3, 3]", "[3, 3, 2]", ["kernels.my_ntt.merge = [3, 3, 2]", "8 layers", "ring's 9"]),
    ("[3, 3, 3]", "[9, 0]", ["kernels.my_ntt.merge = [9, 0]", "greater than 0"]),
    ("[3, 3, 3]", "[3, 3, 3", ["not valid TOML"]),
    ('"montgomery"', '"montgomry"', ['mulmod = "montgomry"', "did you mean 'montgomery'"]),
    ('"cooley-tukey"', '"x"', ['butterfly = "x"', "cooley-tukey, gentleman-sande"]),
    ('ring = "mine"', 'ring = "mien"', ['ring = "mien"', "did you mean 'mine'"]),
    ('ring = "mine"\n', "", ["kernels.my_ntt.ring", "missing"]),
    ('"ntt"', '"ntts"', ['kind = "ntts"', "did you mean 'ntt'"]),
    ('"zen3"', '"zen33"', ['core = "zen33"', "did you mean 'zen3'"]),
    ('core = "zen3"', "", ["core", "kernels need a core"]),
    ('core = "zen3"', 'extends = "mine.toml"', ['extends = "mine.toml"', "cycle"]),
    ("core =", "format = 2\ncore =", ["format = 2", "upgrade"]),
    ("core =", "registers.vector = 1\ncore =", ["registers.vector = 1", "at least 2"]),
    ("core =", 'reserved = ["ymm99"]\ncore =', ['reserved = ["ymm99"]', "did you mean"]),
    ("12289", "12291", ["rings.mine.q = 12291", "divisible by 3"]),
    ("12289", "8191", ["rings.mine.q = 8191", "1 mod 4"]),
    ("n = 512", "n = 500", ["rings.mine.n = 500", "64, 128, 256, 512, 1024, 2048 or 4096"]),
    ("n = 512", "n = 512\nroot = 2", ["rings.mine", "root = 2", "order 1024"]),
    ("my_ntt", '"../x"', ["'../x' is not a name"]),
    (
        "merge =",
        'reduction = "none"\ninput = [0, "2**31 - 50000"]\nmerge =',
        ['reduction = "none"', "layer 6 overflows int32"],
    ),
    ("merge =", 'order = "Native"\nmerge =', ['order = "Native"', "did you mean 'native'"]),
    ("merge =", 'pipeline = "sloth"\nmerge =', ['pipeline = "sloth"', "did you mean 'slothy'"]),
    ("merge =", 'reserved = ["r10"]\nmerge =', ["my_ntt.reserved", "move it to the top"]),
    ("merge =", "input = [7, 7]\nmerge =", ["input = [7, 7]", "not a range"]),
    ("[3, 3, 3]", "9", ["merge = 9", "should be a list"]),
    ('"montgomery"', '"tailored"', ["kernels.my_ntt: no", "options that zen3 has"]),
    ("core =", "defaults.NTT.unroll = 2\ncore =", ["defaults.NTT", "did you mean 'ntt'"]),
    ("merge =", 'scale = "2 **"\nmerge =', ['scale = "2 **"', "cannot read"]),
    (
        "[rings",
        'butterflies.cooley-tukey.steps = ["a = add(a, b)"]\n[rings',
        ["butterflies.cooley-tukey.steps", "(a + bw, a - bw)"],
    ),
]


@pytest.mark.parametrize(("old", "new", "phrases"), CASES, ids=[case[2][0] for case in CASES])
def test_a_bad_target(run, target, example, old, new, phrases):
    status, out, err = run("generate", target(example.replace(old, new)))
    assert (status, out, err.count("\n")) == (2, "", 1)
    for phrase in ["mine.toml", *phrases]:
        assert phrase in err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("genrate", "Did you mean 'generate'"),
        ("generate zen33", "'zen33'; did you mean 'zen3'"),
        ("generate mien.toml", "'mien.toml'; did you mean 'mine.toml'"),
        ("generate pyproject", "pyproject.toml: tool: unknown key"),
        ("generate empty", "empty.toml has no kernels"),
        ("check x86-64 --json", "did you mean 'x86_64'"),
        ("verify nothing.S", "no file 'nothing.S'"),
        ("verify lone.S", "lone.S has no lone.contract.toml"),
        ("verify --contract c.toml", "c.toml is for one file"),
        ("build portable -o x --scheme dilithium", "did you mean 'dilithium-round3'"),
        ("export zen3 -o x --kernel nt", "did you mean 'ntt'"),
        ("export zen3 -o x --api PQCrystal", "did you mean 'pqcrystals'"),
        ("optimize zen3 --budget soon", "'soon'"),
        ("optimize zen3 --scheduler cpsat", "did you mean 'cp-sat'"),
        ("optimize x86_64", "only chooses between targets"),
        ("bench mine", "mine is no library"),
        ("init new --from zen-3", "did you mean 'zen3'"),
        ("init new --from zen3 --isa AVX-2", "did you mean 'avx2'"),
        ("explore mine --kernel my_ntt --jobs 0", "--jobs 0"),
        ("explore mine --kernel my_ntt --vary unroll=1..4", "'unroll=1..4'"),
        ("adopt mine --kernel my_ntt --point best", "'best'"),
        ("adopt mine --kernel my_ntt --point 1", "run `asmloom explore` first"),
        ("show zen3 --kernel dot_1 --html lone.S/page.html", "lone.S is a file"),
    ],
)
def test_a_bad_argument(run, target, example, line, phrase):
    target(example)
    target("", name="empty")
    target("[tool]", name="pyproject")
    Path("lone.S").touch()
    status, out, err = run(*line.split())
    assert (status, out) == (2, "")
    assert phrase in err


def test_the_list_has_the_users_targets_and_no_other_tools_files(run, target, example):
    target('description = "My own"\n' + example)
    target("[tool]", name="pyproject")
    targets = json.loads(run("list", "--json").out)["targets"]
    assert targets["mine"] == "My own"
    assert "pyproject" not in targets


def test_a_missing_compiler(run, monkeypatch):
    monkeypatch.setenv("CC", "no-such-cc")
    status, _, err = run("build", "portable", "-o", "built")
    assert status == 2
    assert "no-such-cc" in err
    assert not Path("built").exists()


def test_an_error_in_a_later_kernel_leaves_the_stored_files_alone(run, target, example):
    run("generate", target(example))
    before = {path: path.read_bytes() for path in Path("out/mine").iterdir()}
    broken = (
        example.replace("[3, 3, 3]", "[2, 3, 4]")
        + '[kernels.second]\nkind = "pointwise"\nring = "x"'
    )
    assert run("generate", target(broken)).status == 2
    assert {path: path.read_bytes() for path in Path("out/mine").iterdir()} == before


def test_names_may_be_in_any_case(run, target, example):
    run("generate", target(example))
    for name in "zen3", "cooley-tukey", "montgomery", '"ntt"':
        example = example.replace(name, name.title())
    target(example)
    assert run("check", "Mine").status == 0
    assert run("show", "Cortex-A55", "--kernel", "DOT_1", "--json").status == 0


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("{{ plan.nope }}", "ntt.jinja: line 1: "),
        ("% if\n", "ntt.jinja: line 1: "),
        ("{{ word_inverse(2) }}", "ntt.jinja: line 1: "),
        ("vpxorr vector<a>, vector<a>, vector<a>", "did you mean 'vpxor'"),
        (".repeats twice", "'.repeats twice'"),
        ("jnz .Lnowhere", "closes no loop"),
        (".repeats 2\njnz .Lnowhere", "closes no loop"),
    ],
)
def test_a_bad_template(run, target, example, text, phrase):
    Path("templates/common").mkdir(parents=True)
    Path("templates/common/ntt.jinja").write_text(text)
    status, _, err = run("generate", target(example))
    assert status == 2
    assert phrase in err


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ('isa = "avx2"', 'isa = "avx-2"', "did you mean 'avx2'"),
        ("latency", "latensy", "did you mean 'latency'"),
        ('"a0 br"', '"a0 BR"', "did you mean 'br'"),
        ("width", 'last_slot = "brr"\nwidth', "did you mean 'br'"),
        ("width", 'first_slot = ["brr"]\nwidth', "did you mean 'br'"),
    ],
)
def test_a_bad_core(run, target, example, old, new, phrase):
    model = (PACKAGE / "models/cores/zen3.toml").read_text(encoding="utf-8")
    Path("models/cores").mkdir(parents=True)
    Path("models/cores/zen3.toml").write_text(model.replace(old, new), encoding="utf-8")
    status, _, err = run("generate", target(example))
    assert status == 2
    assert "models/cores/zen3.toml" in err
    assert phrase in err
