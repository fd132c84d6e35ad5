"""The COFF bytes of each x86-64 kernel, run under Win64 beside its proved System V form."""

import ctypes
import mmap
import random
import re

import pytest
from export.test_formats import GNU_COFF, architecture, contract_of
from export.tools import HERE, ROOT, need, need_avx2, run

from asmloom.generator.host import can_run
from asmloom.generator.target import load_target

IMAGE_BASE = 0x10000000
FOLDERS = sorted({p.parent for p in ROOT.glob("out/*/*.S")})


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    need_avx2()
    path = tmp_path_factory.mktemp("win64") / "calls.so"
    run("gcc", "-O1", "-shared", "-fPIC", *sorted(HERE.glob("c/win64*")), "-o", path)
    library = ctypes.CDLL(path)
    library.call_win64.restype, library.call_system_v.restype = ctypes.c_uint64, ctypes.c_uint32
    return library


def load_coff(kernels, folder):
    """Links an image whose file is laid out as its memory is, and maps it."""
    need("x86_64-w64-mingw32-as")
    run(*GNU_COFF, "-c", *kernels, folder=folder)
    layout = (f"--image-base={IMAGE_BASE:#x}", "--file-alignment=4096", "--section-alignment=4096")
    image = folder / "kernels.exe"
    run("x86_64-w64-mingw32-ld", *layout, "-e0", *folder.glob("*.o"), "-o", image)
    memory = mmap.mmap(-1, image.stat().st_size, prot=7)
    memory.write(image.read_bytes())
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory)) - IMAGE_BASE
    symbols = re.findall(r"(\w+) T asmloom_(\w+)", run("x86_64-w64-mingw32-nm", image))
    return memory, {name: start + int(address, 16) for address, name in symbols}


def load_elf(kernels, folder):
    names = [f"asmloom_{kernel.stem}" for kernel in kernels]
    table = f"void {'(), '.join(names)}(); void (*table[])() = {{ {', '.join(names)} }};"
    (folder / "table.c").write_text(table, encoding="utf-8")
    run("cc", "-shared", "-fPIC", "table.c", *kernels, "-o", "kernels.so", folder=folder)
    addresses = (ctypes.c_void_p * len(names)).in_dll(ctypes.CDLL(folder / "kernels.so"), "table")
    return {kernel.stem: address for kernel, address in zip(kernels, addresses, strict=True)}


def contents(argument, draw):
    bits = int(argument["type"].lstrip("uint"))
    low, high = argument.get("input", (0, 2**bits - 1))
    values = (draw.randint(low, high) % 2**bits for _ in range(argument["count"]))
    packed = sum(value << bits * i for i, value in enumerate(values))
    return packed.to_bytes(bits * argument["count"] // 8, "little")


def call(function, address, inputs):
    buffers = [ctypes.create_string_buffer(data, len(data)) for data in inputs]
    pointers = (ctypes.c_void_p * 6)(*map(ctypes.addressof, buffers))
    return function(ctypes.c_void_p(address), pointers), [buffer.raw for buffer in buffers]


@pytest.mark.parametrize(
    "folder", [f for f in FOLDERS if architecture(f) == "x86-64"], ids=lambda folder: folder.name
)
def test_same_results_and_registers_preserved(calls, folder, tmp_path):
    if not can_run(load_target(folder.name).machine):
        pytest.skip(f"this machine cannot run {folder.name}")
    kernels, draw = sorted(folder.glob("*.S")), random.Random(64)
    _mapping, windows = load_coff(kernels, tmp_path)
    system_v = load_elf(kernels, tmp_path)
    for kernel in kernels:
        inputs = [contents(argument, draw) for argument in contract_of(kernel).get("arguments", ())]
        result, outputs = call(calls.call_win64, windows[kernel.stem], inputs)
        expected, expected_outputs = call(calls.call_system_v, system_v[kernel.stem], inputs)
        assert result >> 32 == 0, f"{kernel.name} changed a register that Win64 preserves"
        assert outputs == expected_outputs, kernel.name
        if "// uint32_t " in kernel.read_text(encoding="utf-8"):
            assert result == expected, kernel.name


@pytest.mark.parametrize("fault", ["spoils_rsi", "spoils_xmm15"])
def test_canaries_notice(calls, fault):
    address = ctypes.cast(getattr(calls, fault), ctypes.c_void_p).value
    assert call(calls.call_win64, address, [])[0] >> 32 == 1
