"""Every method of methods.toml gives the standard's signatures."""

from pathlib import Path

import pytest
from dilithium_py.ml_dsa import ML_DSA_44, ML_DSA_65, ML_DSA_87

import asmloom
from asmloom.generator.target import load_target
from asmloom.schemes.mldsa.choices import methods
from asmloom.schemes.mldsa.parameters import sets
from asmloom.tuning.measure.modelled import Operations

STANDARDS = {"44": ML_DSA_44, "65": ML_DSA_65, "87": ML_DSA_87}
MIXED = {
    "cs": {"44": "fnt", "65": "plantard", "87": "plantard"},
    "ct0": {"44": "crt", "65": "ntt", "87": "crt"},
}
WHOLE = {"cs": {"44": "plantard", "65": "ntt", "87": "fnt"}, "ct0": "nussbaumer"}


@pytest.mark.slow
@pytest.mark.parametrize(("core", "library"), [("cortex-m4", MIXED), ("cortex-m3", WHOLE)])
def test_signatures_are_standard(target, core, library):
    own = {kernel for method in methods().values() for kernel in method.kernels}
    others = {name: {"portable": True} for name in load_target(core).kernels if name not in own}
    path = target(extends=core, library=library, kernels=others)
    assert asmloom.build(path, "built").passed
    for name, standard in STANDARDS.items():
        program = Operations(Path("built").absolute(), load_target(path), name).program
        _, sk = standard.key_derive(bytes(32))
        expected = standard.sign(sk, b"a", deterministic=True)
        sig, message, rnd, key = map(program.buffer, (bytes(5000), b"a", bytes(32), sk))
        call = program.call(f"asmloom_mldsa{name}_sign_with_rnd", sig, message, 1, 0, 0, rnd, key)
        assert call.result == 0
        assert program.core.mem_read(sig, len(expected)) == expected


def test_each_method_is_exact_as_far_as_it_claims():
    """No other integer in a kernel's proved range has the residue of a product up to `largest`."""
    moduli = {"plantard": 769, "fnt": 257, "crt": 769 * 3329}
    residues = {"plantard": "residue_769", "fnt": "residue_257", "crt": "recombined"}
    for name, link in residues.items():
        low, high = sets()["44"]["ranges"][link]
        magnitude = max(-low, high)
        assert methods()[name].largest + magnitude < moduli[name]


@pytest.mark.parametrize(
    ("base", "library", "message"),
    [
        ("zen3", {"cs": "fnt"}, "library.cs .*ML-DSA-65 reaches 196"),
        ("zen3", {"ct0": "plantard"}, "library.ct0 .*serves only cs"),
        ("portable", {"cs": "plantard"}, "library.cs .*no C twin"),
    ],
)
def test_a_method_that_cannot_serve_is_refused(target, base, library, message):
    with pytest.raises(asmloom.InputError, match=message):
        asmloom.export(target(extends=base, library=library), "exported")
