"""A library that the user has changed is also run, before it is built or exported."""

from pathlib import Path

import pytest

import asmloom
from asmloom.generator.files import PACKAGE
from schemes import answers
from schemes.libraries import with_only


@pytest.fixture(autouse=True)
def quick_compiler(monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O1")


def outcomes(result):
    return [(trial.target, trial.status, trial.detail) for trial in result.known_answers]


@pytest.mark.parametrize("name", answers.STANDARDS)
def test_the_answers_are_an_independent_implementation_s(name):
    standard = answers.STANDARDS[name]
    assert answers.STORED["sets"][name] == answers.answers(standard)
    for case in answers.STORED["cases"]:
        pk, sig = answers.crafted(standard, case)
        assert standard.verify(pk, b"\1", sig) == case["valid"], case["has"]


@pytest.mark.parametrize(
    ("base", "how"),
    [
        ("portable", "natively"),
        ("cortex-m3", "in an emulator"),
        pytest.param("cortex-a72", "in an emulator", marks=pytest.mark.slow),
    ],
)
def test_a_changed_library_is_tested(run, target, base, how):
    status, out, _ = run("export", target(with_only(base, ["keccak", "ntt"])), "-o", "export")
    assert status == 0
    assert f"known answers for mine: tested, {how}" in out


def test_a_shipped_library_is_not_run_again():
    skipped = ("portable", "skipped", "they test your changes, and you have made none")
    assert outcomes(asmloom.export("portable", "export")) == [skipped]


def test_a_library_that_cannot_run_here_says_why(target, monkeypatch):
    monkeypatch.setattr("asmloom.generator.library.trial.can_run", lambda _: False)
    ((_, status, detail),) = outcomes(asmloom.export(target(with_only("icelake", [])), "export"))
    assert status == "skipped"
    assert "cannot run code for Intel Ice Lake" in detail


@pytest.mark.parametrize(
    ("old", "new", "phrase", "verb"),
    [
        ("twin_round_t(t1, t0, w, s2)", "twin_round_t(t1, t0, w, w)", "makes a wrong key", "build"),
        (
            "z, packed, 18, 78)",
            "z, packed, 18, 77)",
            "accepts a signature with z too large",
            "export",
        ),
        ("twin_ntt(a)", "twin_ntt(a + (1 << 30))", "it crashed", "export"),
    ],
)
def test_wrong_c_is_caught(run, old, new, phrase, verb):
    """No proof covers the C, which a workspace's templates can change."""
    template = (PACKAGE / "schemes/mldsa/templates/mldsa_backend.c.jinja").read_text(
        encoding="utf-8"
    )
    planted = f"% filter replace({old!r}, {new!r})\n{template}% endfilter\n"
    Path("templates/library").mkdir(parents=True)
    Path("templates/library/mldsa_backend.c.jinja").write_text(planted, encoding="utf-8")
    status, _, err = run(verb, "portable", "-o", "made")
    assert status == 1
    assert phrase in err
    assert not Path("made").exists()
