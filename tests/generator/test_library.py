"""A target may change how the library computes, but not what."""

import ctypes
import json
from pathlib import Path

import pytest
from dilithium_py.ml_dsa import ML_DSA_44, ML_DSA_65, ML_DSA_87

import asmloom
from asmloom.display import console
from asmloom.generator.host import can_run
from asmloom.generator.target import load_target

ROOT = Path(__file__).parents[2]
SPARSE = 'library = { ct0 = "sparse", ct1 = "sparse" }\n'
FIELDS = SPARSE + "".join(
    f'kernels.{product}_{name} = {{ packing = "fields", word_bits = BITS }}\n'
    for product in ("cs", "ct0", "ct1")
    for name in (44, 65, 87)
)
CHOICES = {
    "ntt": 'library.cs = "ntt"',
    "small moduli": 'library = { cs = { 44 = "fnt", 65 = "plantard" }, ct0 = { 87 = "crt" } }',
    "lanes": SPARSE,
    "fields in 32 bits": FIELDS.replace("BITS", "32"),
    "fields in 64 bits": FIELDS.replace("BITS", "64"),
    "for one set": 'library.ct1.65 = "sparse"\nkernels.ntt.portable = true',
    "no hybrid keccak": "kernels.keccak_hybrid.portable = true",
    "any job in the scalar lane": 'library.scalar_jobs = "any"',
}
SLOW_CHOICES = ("fields in 64 bits", "small moduli")
needs_avx2 = pytest.mark.skipif(not can_run(load_target("zen3").machine), reason="needs AVX2")


@needs_avx2
@pytest.mark.parametrize(
    "choice",
    [pytest.param(c, marks=pytest.mark.slow if c in SLOW_CHOICES else ()) for c in CHOICES],
)
def test_every_choice_gives_the_standard_signatures(target, choice):
    assert asmloom.build(target('extends = "zen3"\n' + CHOICES[choice]), "built").passed
    library = ctypes.CDLL(str(Path("built/libasmloom_mldsa.so").absolute()))
    size = ctypes.c_size_t
    for name, standard in ((44, ML_DSA_44), (65, ML_DSA_65), (87, ML_DSA_87)):
        sign = getattr(library, f"asmloom_mldsa{name}_sign_with_rnd")
        verify = getattr(library, f"asmloom_mldsa{name}_verify")
        pk, sk = standard.key_derive(bytes(32))
        for message in b"a", b"b", b"c":
            expected = standard.sign(sk, message, deterministic=True)
            sig = ctypes.create_string_buffer(len(expected))
            assert sign(sig, message, size(1), None, size(0), bytes(32), sk) == 0
            assert sig.raw == expected
            assert verify(sig, size(len(sig)), message, size(1), None, size(0), pk) == 0
            assert verify(sig, size(len(sig)), b"x", size(1), None, size(0), pk) == -1


def test_the_longest_name_stays_whole_in_eighty_columns(run, monkeypatch):
    monkeypatch.setattr(console, "width", 80)
    assert run("export", "zen3", "--kernel", "packed_make_hint_88", "-o", "export").status == 0
    assert "packed_make_hint_88" in run("verify", "export").out


def test_an_export_is_judged_by_what_it_now_holds(run):
    assert run("export", "zen3", "--kernel", "dot_1", "-o", "export").status == 0
    status, out, _ = run("verify", "export")
    assert status == 0
    assert out.count("proved") == 6
    source = Path("export/dot_1.S")
    source.write_text(source.read_text().replace("vpsubq", "vpaddq", 1))
    status, out, err = run("verify", "export")
    assert status == 1
    assert "failed" in out
    assert "dot_1.S" in err


@needs_avx2
def test_the_profile_counts_calls_and_gives_floors(run):
    timings = json.loads(run("bench", "zen3", "--profile", "--json").out)
    assert len(timings) == 15
    verify = next(t for t in timings if (t["parameter_set"], t["operation"]) == ("87", "verify"))
    shares = {share["function"]: share for share in verify["profile"]}
    assert shares["ntt"]["calls"] == 7 + 1 + 8
    assert shares["ntt"]["floor_ticks"] > 0
    assert sum(share["ticks"] for share in shares.values()) == pytest.approx(verify["ticks"])
