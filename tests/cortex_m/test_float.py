"""A hard-float build whose Montgomery NTTs spill to the FPU. tests/library runs the soft-float."""

import re
from contextlib import closing
from dataclasses import replace

import pytest
import tomli_w
from dilithium_py.ml_dsa import ML_DSA_65
from library.driver import Library, Status
from library.scheme import Scheme
from library.standard import SETS, Message
from library.targets import cortex_m

from asmloom.generator.target import load_target

HARD_FLOAT = "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"
SPILLING = {"mulmod": "montgomery", "idioms": ["fpu-spills"]}


@pytest.mark.slow
def test_a_hard_float_build_gives_the_standard_results(tmp_path):
    kernels = {name: {"portable": True} for name in load_target("cortex-m4").kernels}
    kernels |= {"ntt": SPILLING, "inverse_ntt": SPILLING}
    text = tomli_w.dumps({"extends": "cortex-m4", "library": {"cs": "ntt"}, "kernels": kernels})
    target = replace(cortex_m("hard", "cortex-m4", "mps2-an386", *HARD_FLOAT), description=text)
    if obstacle := target.obstacle():
        pytest.skip(obstacle)
    target.build_with_custom_random(tmp_path)
    code = "".join(path.read_text("utf-8") for path in (tmp_path / "export").glob("*ntt.S"))
    assert re.search(r"vmov +s\d", code)
    assert "smlal" in code

    with closing(Library(target.command(tmp_path))) as library:
        scheme, message = Scheme(library, SETS[1]), Message("external", b"a")
        pk, sk = scheme.keypair(bytes(32))
        assert (pk, sk) == ML_DSA_65.key_derive(bytes(32))
        expected = ML_DSA_65.sign(sk, b"a", deterministic=True)
        assert set(scheme.signatures(message, bytes(32), sk).values()) == {expected}
        assert set(scheme.verdicts(message, expected, pk).values()) == {Status.OK}
