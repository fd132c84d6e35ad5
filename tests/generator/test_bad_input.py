"""Bad input gets exit 2 and one message with the file, the key, the value and the mend."""

from pathlib import Path

import pytest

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
    ("n = 512", "n = 500", ["rings.mine.n = 500", "64, 128, 256, 512 or 1024"]),
    ("n = 512", "n = 512\nroot = 2", ["rings.mine", "root = 2", "order 1024"]),
    ("my_ntt", '"../x"', ["'../x' is not a name"]),
    (
        "merge =",
        'reduction = "none"\ninput = [0, "2**31 - 50000"]\nmerge =',
        ['reduction = "none"', "layer 6 overflows int32"],
    ),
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
    ("words", "phrase"),
    [
        (["generate", "zen33"], "did you mean 'zen3'"),
        (["generate", "missing.toml"], "'missing.toml'"),
        (["optimize", "zen3", "--budget", "soon"], "'soon'"),
        (["export", "zen3", "-o", "x", "--kernel", "nt"], "did you mean 'ntt'"),
        (["verify", "mine.S"], "no file 'mine.S'"),
    ],
)
def test_a_bad_argument(run, words, phrase):
    status, _, err = run(*words)
    assert status == 2
    assert phrase in err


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


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace(" = ", "\t=\t").replace("\n", "  # größe ≤ q\n").encode(),
        lambda text: text.replace("zen3", "Zen3").replace("cooley-t", "Cooley-T").encode(),
        lambda text: text.replace("montgomery", "Montgomery").replace('"ntt"', '"NTT"').encode(),
    ],
    ids=["byte-order mark", "crlf", "tabs and comments", "capitals", "more capitals"],
)
def test_a_file_as_people_save_it_gives_the_same_code(run, target, example, save):
    run("generate", target(example))
    Path("mine.toml").write_bytes(save(example))
    assert run("check", "mine.toml").status == 0


def test_utf16_is_named(run, example):
    Path("mine.toml").write_text(example, encoding="utf-16")
    status, _, err = run("generate", "mine.toml")
    assert status == 2
    assert "UTF-8" in err


def test_a_template_cannot_leave_the_sandbox(run, target, example):
    Path("templates/common").mkdir(parents=True)
    Path("templates/common/ntt.jinja").write_text("\n{{ fresh.__globals__.keys() }}\n")
    status, _, err = run("generate", target(example))
    assert status == 2
    assert "ntt.jinja: line 2" in err
    assert "unsafe" in err
