"""Modelled cycles, stack and flash against the published figures. Nothing here is timed."""

import re

import pytest
from project.scripts import BENCH, load_script

from asmloom.tuning.measure.modelled import Operations, model_operations
from asmloom.tuning.measure.pricing import Pricer

Kernel = load_script(BENCH / "cortex_m_figures.py").Kernel
slow = pytest.mark.slow

REFERENCE_CORES = {"cortex-m3": "m3-sam3x", "cortex-m4": "m4"}
PUBLISHED_KERNELS = [
    ("cortex-m4", "keccak", 9184),
    ("cortex-m4", "ntt", 7952),
    ("cortex-m4", "inverse_ntt", 8258),
    ("cortex-m4", "ntt_769", 4430),
    ("cortex-m3", "keccak", 9766),
    ("cortex-m3", "ntt", 20151),
    ("cortex-m3", "inverse_ntt", 24066),
]
# Keygen, sign and verify: pqm4's m4f on Cortex-M4, and Hwang, Kim and Seo's on Cortex-M3.
KILOCYCLES = {
    "cortex-m4": {"44": (1426, 3943, 1422), "65": (2516, 6193, 2416), "87": (4276, 7947, 4193)},
    "cortex-m3": {"44": (1540, 4554, 1508), "65": (2669, 6529, 2522), "87": (4448, 9100, 4295)},
}
# The model reads published code up to 6% below its board, so a smaller lead would show nothing.
CLEAR_LEAD = 0.94
FLASH_BUDGET = 40 * 1024  # which leaves an application 24 KiB of a 64 KiB part
PQM4_STACK = {"44": (38296, 44816, 8912), "65": (60824, 68872, 9888), "87": (97688, 107892, 12060)}
SETS = ["44", *(pytest.param(name, marks=slow) for name in ("65", "87"))]
TARGETS = ["cortex-m4", pytest.param("cortex-m3", marks=slow)]


@pytest.mark.parametrize(("target", "name", "published"), PUBLISHED_KERNELS)
def test_kernels_beat_the_published_ones(target, name, published, tmp_path, reference_model):
    kernel, core = Kernel(target, name, tmp_path), REFERENCE_CORES[target]
    events, _ = reference_model.trace(kernel.elf, kernel.symbol, core, ["buf"])
    cycles = reference_model.cycles(events, core)
    assert cycles < published
    assert kernel.cycles() == pytest.approx(cycles, rel=0.01)


@pytest.mark.parametrize("target", TARGETS)
def test_compiled_code_is_priced_as_the_reference_does(target, compiled, reference_model):
    folder, loaded = compiled(target)
    program, core = Operations(folder, loaded, "44").program, REFERENCE_CORES[target]
    symbol = "asmloom_mldsa44_keypair_from_seed"
    trace = program.call(symbol, *(program.buffer(bytes(4096)) for _ in range(3)))
    events, _ = reference_model.trace(folder / "mldsa44.elf", symbol, core, ["buf"] * 3)
    ours = Pricer(program, loaded.machine).by_function(trace).total()
    assert ours == pytest.approx(reference_model.cycles(events, core), rel=0.01)


@pytest.mark.parametrize("name", [pytest.param("keccak", marks=slow), "ntt"])
def test_m7_schedules_beat_the_m4_code_there(name, tmp_path):
    m4, m7 = (Kernel(f"cortex-m{n}", name, tmp_path).cycles_on_llvm_m7() for n in (4, 7))
    assert m7 < m4


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("target", TARGETS)
def test_whole_operations_beat_the_published_ones(target, name, compiled):
    estimates = model_operations(*compiled(target), [name])
    limits = zip(KILOCYCLES[target][name], PQM4_STACK[name], strict=True)
    for estimate, (published, stack) in zip(estimates, limits, strict=True):
        assert 500 * published < estimate.modelled_cycles <= 1000 * CLEAR_LEAD * published, estimate
        assert estimate.stack_bytes <= stack or target != "cortex-m4", estimate


@slow
@pytest.mark.parametrize("target", KILOCYCLES)
def test_each_recipe_beats_its_compiled_twin(target, tmp_path):
    cycles = load_script(BENCH / "cortex_m_twins.py").against_twins(target, tmp_path)
    assert len(cycles) > 25
    assert not {name for name, (ours, twin) in cycles.items() if ours >= twin}


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("target", [*TARGETS, pytest.param("cortex-m7", marks=slow)])
def test_one_set_fits_its_flash_and_links_no_code_of_the_others(target, name, compiled):
    program = Operations(*compiled(target), name).program
    assert program.code_bytes <= FLASH_BUDGET
    assert set(re.findall(r"(?:mldsa|_)(44|65|87)(?![0-9])", " ".join(program.functions))) == {name}
