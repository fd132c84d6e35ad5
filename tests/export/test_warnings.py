"""The C of an export builds without a warning, and then works, however it is optimised."""

from itertools import product

import pytest
from export.tools import STRICT, need_avx2, run, sources

BUILDS = product(("gcc", "clang"), ("-O0", "-Os", "-O2", "-O3"), ("-flto", "-fno-lto"))
EXPORTS = {
    "portable": ("portable", {"api": "pqcrystals"}),
    "zen3": ("zen3", {}),
    "x86_64": ("x86_64", {}),
    "round3": ("portable", {"scheme": "dilithium-round3"}),
}
QUICK = {"zen3-gcc-O3-flto", "zen3-clang-O0-fno-lto", "portable-clang-O0-fno-lto"}


def cases():
    for (export, (target, options)), build in product(EXPORTS.items(), BUILDS):
        name = f"{export}-{''.join(build)}"
        marks = () if name in QUICK else pytest.mark.slow
        yield pytest.param(target, options, build, id=name, marks=marks)


@pytest.mark.parametrize(("target", "options", "build"), list(cases()))
def test_no_warning(exported, target, options, build, tmp_path):
    if target == "zen3":
        need_avx2()
    folder, program = exported(target, **options), tmp_path / "example"
    linking = ["-fuse-ld=lld"] if build[0] == "clang" else ["-flto-partition=one"]
    inputs = ("-I", folder, folder / "example" / "example.c", *sources(folder))
    run(*build, "-std=c99", *STRICT, *linking, *inputs, "-o", program)
    assert "signed, verified" in run(program)
