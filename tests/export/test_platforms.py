"""A kernel that is built for a machine it does not suit is right, or says why it cannot be."""

import re
import struct
import subprocess

import pytest
import tomli_w
from elftools.elf.elffile import ELFFile
from export.tools import AARCH64, ROOT, STRICT, need, run

from asmloom.generator.files import PACKAGE, write_files
from asmloom.generator.generate import generate
from asmloom.generator.library.bundle import KERNELS_HEADER, kernel_bundle
from asmloom.generator.pipeline import kernel_files, schedule_kernel
from asmloom.generator.target import load_target
from asmloom.generator.tools import target_flags

X86, A64, ARM = "x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc", "arm-none-eabi-gcc"
CLANG_X86, CLANG_A64 = "clang-19 --target=x86_64-linux-gnu", "clang-19 --target=aarch64-linux-gnu"
CLANG_ARM = "clang-19 --target=arm-none-eabi"
MACOS, WINDOWS = "clang-19 --target=arm64-apple-macos11", "clang-19 --target=aarch64-windows-msvc"
M3, M4 = "-mcpu=cortex-m3", "-mcpu=cortex-m4"
ASSUME_FEATURES, ASSUME_UNALIGNED = "-DASMLOOM_ASSUME_FEATURES", "-DASMLOOM_ASSUME_UNALIGNED"
EXECUTABLE, PURE_CODE = 0x4, 0x2000_0000


def shipped(kernel):
    return ROOT / "out" / f"{kernel}.S"


def built(compiler, source, folder):
    run(*compiler.split(), "-c", source, "-o", folder / "kernel.o")
    return folder / "kernel.o"


def refusal(compiler, source, folder):
    need(compiler.split()[0])
    command = [*compiler.split(), "-c", source, "-o", folder / "refused.o"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode
    return done.stderr


def described(folder, description):
    path = folder / "mine.toml"
    path.write_text(tomli_w.dumps({"scheduler": "list", **description}), encoding="utf-8")
    return load_target(path)


def generated(folder, target, kernel):
    write_files(folder, kernel_files(target, schedule_kernel(target, kernel)))
    return folder / f"{kernel}.S"


def sections(path):
    with path.open("rb") as file:
        return {s.name: (s["sh_flags"], s.data()) for s in ELFFile(file).iter_sections()}


def protections(path):
    kind, _, bits = struct.unpack_from("<3I", sections(path)[".note.gnu.property"][1], 16)
    return kind, bits


@pytest.mark.parametrize(
    ("kernel", "compiler", "fault", "message"),
    [
        ("zen3/dot_1", X86, "-mx32", "64-bit pointers"),
        ("zen3/dot_1", X86, "-mgeneral-regs-only", "vector registers"),
        ("zen3/dot_1", X86, "-march=nehalem", "needs avx2"),
        ("zen3/dot_1", f"{CLANG_X86} -march=haswell", "-mno-bmi2", "bmi2"),
        ("icelake/dot_1", f"{X86} -march=icelake-client", "-march=skylake-avx512", "avx512vbmi"),
        ("cortex-a72/dot_1", A64, "-mbig-endian", "little-endian"),
        ("cortex-a72/dot_1", A64, "-mabi=ilp32", "64-bit pointers"),
        ("cortex-a72/dot_1", A64, "-mgeneral-regs-only", "NEON"),
        ("cortex-a72/dot_1", CLANG_A64, "-march=armv8-a+nosimd", "NEON"),
        ("cortex-a72/dot_1", CLANG_A64, "-mstrict-align", "unaligned"),
        ("apple-m1/keccak_batch", A64, "-mcpu=cortex-a72", "SHA-3"),
        ("apple-m1/keccak_batch", f"{CLANG_A64} -mcpu=apple-m1", "-mcpu=neoverse-n1", "SHA-3"),
        ("cortex-m4/dot_1", f"{ARM} {M4}", M3, "DSP"),
        ("cortex-m4/dot_1", f"{CLANG_ARM} -mcpu=cortex-m33", "-mcpu=cortex-m33+nodsp", "DSP"),
        ("cortex-m3/dot_1", f"{ARM} {M3}", "-mcpu=cortex-m0", "Thumb-2"),
        ("cortex-m3/dot_1", f"{CLANG_ARM} {M4}", "-mcpu=cortex-m23", "Thumb-2"),
        ("cortex-m3/dot_1", f"{ARM} {M3}", "-mcpu=cortex-a7", "Cortex-M"),
        ("cortex-m3/dot_1", f"{ARM} {M3}", "-mbig-endian", "little-endian"),
        ("cortex-m4/sample_uniform", f"{ARM} {M4}", "-mno-unaligned-access", "unaligned"),
        ("cortex-m4/sample_uniform", f"{CLANG_ARM} {M4}", "-mno-unaligned-access", "unaligned"),
        ("cortex-m4/ntt", f"{CLANG_ARM} {M4}", "-frwpi", "r9"),
    ],
)
def test_an_unsuited_build_is_refused(kernel, compiler, fault, message, tmp_path):
    built(compiler, shipped(kernel), tmp_path)
    said = refusal(f"{compiler} {fault}", shipped(kernel), tmp_path)
    assert re.search(f'error: .*"asmloom_.*{message}', said), said


@pytest.mark.parametrize(
    ("kernel", "compiler"),
    [
        ("zen3/dot_1", f"{X86} -march=nehalem {ASSUME_FEATURES}"),
        ("icelake/dot_1", f"{X86} -march=x86-64-v2"),  # a distribution's default
        ("cortex-a72/dot_1", f"{CLANG_A64} -mstrict-align {ASSUME_UNALIGNED}"),
        ("cortex-a72/dot_1", "clang-19 --target=aarch64-openbsd"),
        ("cortex-a55/keccak", f"{CLANG_A64} -mstrict-align -mgeneral-regs-only"),
        ("apple-m1/dot_1", f"{A64} -mcpu=cortex-a72"),
        ("cortex-m4/ntt", f"{ARM} {M4} -mno-unaligned-access"),
    ],
)
def test_a_build_that_the_kernel_suits_goes_on(kernel, compiler, tmp_path):
    assert "asmloom_" in run("llvm-nm", built(compiler, shipped(kernel), tmp_path))


@pytest.mark.parametrize(
    ("name", "variant", "kernel", "compiler"),
    [
        ("aarch64", "apple-m1", "keccak_batch", f"{A64} -mcpu=cortex-a53"),
        ("x86_64", "icelake", "dot_1", f"{X86} -march=nehalem"),
    ],
)
def test_dispatch_stands_in_for_the_compilers_word(name, variant, kernel, compiler, tmp_path):
    part = generate(load_target(variant), [kernel], lambda _: None)
    write_files(tmp_path, kernel_bundle(load_target(name), [part]))
    source = tmp_path / f"{variant}-{kernel}.S"
    built(compiler, source, tmp_path)
    assert ASSUME_FEATURES[2:] in refusal(f"{compiler} -mgeneral-regs-only", source, tmp_path)


def test_gccs_strict_alignment_is_refused_by_the_header(tmp_path):
    target = load_target("cortex-a72")
    write_files(tmp_path, kernel_bundle(target, [generate(target, ["dot_1"], lambda _: None)]))
    header, compiler = tmp_path / KERNELS_HEADER, f"{A64} -xc {' '.join(STRICT)}"
    built(compiler, header, tmp_path)
    built(f"{compiler} -mstrict-align {ASSUME_UNALIGNED}", header, tmp_path)
    assert "unaligned_accesses" in refusal(f"{compiler} -mstrict-align", header, tmp_path)


def test_spills_to_the_fpu_need_one(tmp_path):
    kernel = {"idioms": ["fpu-spills"], "registers": {"scalar": 6}, "unroll": 1}
    target = described(tmp_path, {"extends": "cortex-m4", "kernels": {"round_t": kernel}})
    source = generated(tmp_path, target, "round_t")
    built(" ".join((ARM, *target_flags(target))), source, tmp_path)
    assert "needs an FPU" in refusal(f"{ARM} {M4} -mfloat-abi=soft", source, tmp_path)


SCALAR_KECCAK = {"kind": "keccak", "units": ["scalar"], "scalar": {"state": "registers"}}


def test_x29_is_refused_only_where_apple_keeps_it(tmp_path):
    description = {"core": "cortex-a72", "kernels": {"k": SCALAR_KECCAK}}
    source = generated(tmp_path, described(tmp_path, description), "k")
    built(CLANG_A64, source, tmp_path)
    assert "uses x29" in refusal(MACOS, source, tmp_path)
    reserving = described(tmp_path, description | {"reserved": ["x29"]})
    built(MACOS, generated(tmp_path, reserving, "k"), tmp_path)


def test_x18_is_refused_where_the_platform_keeps_it(tmp_path):
    table = (PACKAGE / "models/isa/neon.toml").read_text(encoding="utf-8")
    write_files(tmp_path, {"models/isa/neon.toml": re.sub(r'"([xw])29"', r'"\g<1>18"', table)})
    target = described(tmp_path, {"core": "cortex-a72", "kernels": {"k": SCALAR_KECCAK}})
    source = generated(tmp_path, target, "k")
    built(CLANG_A64, source, tmp_path)
    for compiler in MACOS, WINDOWS, "clang-19 --target=aarch64-linux-android":
        assert "uses x18" in refusal(compiler, source, tmp_path)


@pytest.mark.parametrize(
    ("kernel", "compiler", "marks"),
    [
        ("zen3/ntt", A64, (0xC0000000, 7)),
        ("zen3/ntt", f"{ARM} {M3}", None),
        ("zen3/ntt", f"{X86} -m32", None),
        ("cortex-a55/ntt", X86, (0xC0000002, 3)),
        ("cortex-m4/ntt", CLANG_A64, (0xC0000000, 7)),
        ("cortex-m4/ntt", "clang-19 --target=riscv64-linux-gnu", None),
    ],
)
def test_another_architecture_gets_only_notes(kernel, compiler, marks, tmp_path):
    path = built(compiler, shipped(kernel), tmp_path)
    assert not any(data for flags, data in sections(path).values() if flags & EXECUTABLE)
    assert sections(path)[".note.GNU-stack"] == (0, b"")
    assert marks is None or protections(path) == marks


@pytest.mark.parametrize("compiler", [MACOS, WINDOWS, "clang-19 --target=arm64ec-windows-msvc"])
def test_other_formats_of_another_architecture_are_empty(compiler, tmp_path):
    assert "asmloom" not in run(
        "llvm-objdump-19", "-t", built(compiler, shipped("zen3/ntt"), tmp_path)
    )


@pytest.mark.parametrize("compiler", [A64, MACOS, WINDOWS])
@pytest.mark.parametrize("kernel", ["cortex-a55/ntt", "cortex-a72/sample_uniform"])
def test_aarch64_code_holds_no_data(kernel, compiler, tmp_path):
    listing = run("llvm-objdump-19", "-d", built(compiler, shipped(kernel), tmp_path))
    assert "adrp" in listing
    assert listing.split()[-1] == "ret"


def test_constants_are_reached_when_no_register_is_spare(tmp_path):
    target = described(tmp_path, {"extends": "cortex-a72", "registers": {"scalar": 3}})
    source = generated(tmp_path, target, "ntt")
    assert not re.search(r"\bx3\b", source.read_text(encoding="utf-8"))
    (tmp_path / "main.c").write_text(
        """void asmloom_ntt(int *);
        int main(void) {
            int a[256] = {5}, wrong = 0;
            asmloom_ntt(a);
            for (int i = 0; i < 256; i++) wrong |= (a[i] - 5) % 8380417 != 0;
            return wrong;
        }""",
        encoding="utf-8",
    )
    AARCH64.link(tmp_path / "main", tmp_path / "main.c", source)
    AARCH64.start(tmp_path / "main")


@pytest.mark.parametrize("compiler", [ARM, CLANG_ARM])
def test_cortex_m_code_is_pure(compiler, tmp_path):
    path = built(f"{compiler} {M4} -mpure-code", shipped("cortex-m4/ntt"), tmp_path)
    assert sections(path)[".text.asmloom_ntt"][0] & PURE_CODE
    assert ".word" not in run("llvm-objdump-19", "-d", path)


def test_a_cortex_m_with_bti_gets_a_landing_pad(tmp_path):
    compiler = f"{CLANG_ARM} -mcpu=cortex-m85 -mbranch-protection=bti"
    path = built(compiler, shipped("cortex-m4/dot_1"), tmp_path)
    assert sections(path)[".text.asmloom_dot_1"][1].startswith(bytes.fromhex("aff30f80"))


@pytest.mark.parametrize(("protection", "key"), [("standard", "a"), ("pac-ret+b-key", "b")])
def test_a_saved_return_address_is_signed(protection, key, tmp_path):
    compiler = f"{CLANG_A64} -mbranch-protection={protection}"
    path = built(compiler, shipped("cortex-a55/keccak"), tmp_path)
    code = re.findall(r":\s+(\w+)", run("llvm-objdump-19", "-d", "--no-show-raw-insn", path))
    assert (code[code.index("bti") + 1], code[-2:]) == (f"paci{key}sp", [f"auti{key}sp", "ret"])
    assert protections(path) == (0xC0000000, 7)
