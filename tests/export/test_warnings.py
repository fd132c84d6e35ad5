"""The C of an export builds without a warning, and then works, however it is optimised."""

from itertools import product

import pytest
from export.tools import STRICT, need_avx2, run, sources

QUICK = {("gcc", "-O3", "-flto"), ("clang", "-O0", "-fno-lto")}
BUILDS = [
    pytest.param(build, id="".join(build), marks=() if build in QUICK else pytest.mark.slow)
    for build in product(("gcc", "clang"), ("-O0", "-Os", "-O2", "-O3"), ("-flto", "-fno-lto"))
]
EXPORTS = [
    pytest.param("portable", {"api": "pqcrystals"}, id="portable"),
    pytest.param("zen3", {}, id="zen3"),
    pytest.param("x86_64", {}, id="x86_64", marks=pytest.mark.slow),
    pytest.param("portable", {"scheme": "dilithium-round3"}, id="round3", marks=pytest.mark.slow),
]


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(("target", "options"), EXPORTS)
def test_no_warning(exported, target, options, build, tmp_path):
    if target == "zen3":
        need_avx2()
    folder, program = exported(target, **options), tmp_path / "example"
    linking = ["-fuse-ld=lld"] if build[0] == "clang" else ["-flto-partition=one"]
    inputs = ("-I", folder, folder / "example" / "example.c", *sources(folder))
    run(*build, "-std=c99", *STRICT, *linking, *inputs, "-o", program)
    assert "signed, verified" in run(program)
