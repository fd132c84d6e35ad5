"""The built files, as a C programmer meets them."""

import re
import subprocess
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from library.header import HEADER, PUBLIC
from library.standard import SETS
from library.targets import TARGETS

EXAMPLE = Path(__file__).parents[2] / "examples" / "sign-and-verify" / "example.c"
HOSTED = [target for target in TARGETS if not target.bare_metal]
with_an_operating_system = pytest.mark.parametrize(
    "target", HOSTED, ids=lambda target: target.name, indirect=True, scope="session"
)


@with_an_operating_system
def test_shared_library_exports_exactly_the_header(built):
    with (built / "library" / "libasmloom_mldsa.so").open("rb") as file:
        exported = {
            symbol.name
            for symbol in ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
            if symbol["st_shndx"] != "SHN_UNDEF" and symbol["st_info"]["bind"] != "STB_LOCAL"
        }
    assert exported == set(PUBLIC)


def test_header_gives_the_sizes_of_the_standard():
    defined = dict(re.findall(r"#define (\w+) (\d+)", HEADER.read_text(encoding="utf-8")))
    for each in SETS:
        parts = ("PUBLIC_KEY", "SECRET_KEY", "SIGNATURE")
        sizes = [int(defined[f"ASMLOOM_MLDSA{each.number}_{part}_BYTES"]) for part in parts]
        assert sizes == [each.pk_bytes, each.sk_bytes, each.sig_bytes]


@with_an_operating_system
@pytest.mark.parametrize("suffix", ["a", "so"])
def test_example(target, built, tmp_path, suffix):
    folder, program = built / "library", tmp_path / "example"
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    library = ["-I", folder, folder / f"libasmloom_mldsa.{suffix}", f"-Wl,-rpath,{folder}"]
    subprocess.run([*target.compiler, *strict, EXAMPLE, *library, "-o", program], check=True)
    lines = subprocess.check_output([*target.launcher, program], text=True).splitlines()
    assert [line.split()[0] for line in lines] == ["Made", "Signed", "Accepted", "Rejected"]
