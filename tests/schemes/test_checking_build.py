"""The C keeps to the requirements: a build made from them asserts each at every call."""

import tomllib
from pathlib import Path

import pytest
from jinja2 import Template

from asmloom.arguments import load
from asmloom.building import compiled
from asmloom.generator.files import write_files
from asmloom.generator.library import trial
from asmloom.generator.library.emulator import STACK_BYTES, STACK_TOP
from asmloom.schemes.libraries import generate_all, library_project
from asmloom.schemes.options import Options
from asmloom.schemes.table import scheme_named
from asmloom.verify.contract import SUFFIX, Contract
from schemes.libraries import with_only

SHADOW = 0x4000_0000
MARK_THE_STACK = (
    f"-O1 -fsanitize=kernel-address -fasan-shadow-offset={SHADOW:#x} --param=asan-stack=1"
    " --param=asan-globals=0 --param=asan-instrument-reads=0 --param=asan-instrument-writes=0"
    " --param=asan-memintrin=0 -fno-sanitize-address-use-after-scope"
)
SOURCE = (Path(__file__).parent / "checking.c.jinja").read_text(encoding="utf-8")
TEMPLATE = Template(SOURCE, line_statement_prefix="%")


@pytest.fixture
def first_violation(monkeypatch, workspace):
    def run(path, program=None, scheme="ml-dsa"):
        target = load(path, scheme)
        if obstacle := trial.obstacle(target):
            pytest.skip(obstacle)
        project = library_project(target, generate_all(target), Options())
        monkeypatch.setenv("CFLAGS", MARK_THE_STACK)
        write_files(workspace, compiled(target, project))
        contracts = list(requirements(project.files, scheme_named(scheme).kernels()))
        native = trial.runs_here(target)
        source = TEMPLATE.render(
            contracts=contracts,
            program=program or scheme_named(scheme).known_answers(target),
            shadow=SHADOW,
            native=native,
        )
        wraps = [f"-Wl,--wrap={contract.symbol}" for contract in contracts]
        linked = trial.link(target, workspace, f"lib{project.product.name}.a", source, *wraps)
        if native:
            return trial.run_natively(linked)
        emulator = trial.emulator(target, linked)
        emulator.core.mem_map(SHADOW + (STACK_TOP - STACK_BYTES) // 8, STACK_BYTES // 4)
        return trial.run_emulated(emulator)

    return run


def requirements(files, kernels):
    """For each kernel, what the C promises it. Its own contract accepts at least that."""
    found = {
        name.removesuffix(SUFFIX): Contract.model_validate(tomllib.loads(text))
        for name, text in files.items()
        if name.endswith(SUFFIX)
    }
    batch = found.get("keccak_batch")
    shared = {"ways": batch.arguments[0].count // 25} if batch else {}
    for name in found.keys() & kernels.keys():
        yield kernels[name].needed(found[name], shared)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("base", "library"),
    [
        ("zen3", "{}"),
        ("cortex-m4-small", "{}"),
        slow("icelake", "{}"),
        slow("cortex-a72", "{}"),
        slow("cortex-m4", "{}"),
        slow("cortex-m3", "{}"),
        slow("zen3", '{ cs = "ntt", ct0 = "ntt", ct1 = "sparse" }'),
        slow("zen3", '{ memory = "small", cs = { 44 = "fnt", 65 = "plantard", 87 = "ntt" } }'),
        slow("icelake", '{ memory = "small" }'),
        slow("cortex-a72", '{ memory = "small" }'),
        slow(
            "cortex-m3",
            '{ cs = { 44 = "fnt", 65 = "plantard" }, ct0 = { 44 = "crt", 65 = "nussbaumer" } }',
        ),
    ],
)
def test_every_call_keeps_to_the_requirements(first_violation, target, base, library):
    assert first_violation(target(f'extends = "{base}"\nlibrary = {library}')) is None


@pytest.mark.parametrize(
    "base",
    ["zen3", slow("icelake"), slow("cortex-a72"), slow("cortex-m3"), slow("cortex-m4-small")],
)
def test_every_call_of_ml_kem_keeps_to_the_requirements(first_violation, target, base):
    assert first_violation(target(f'extends = "{base}"'), scheme="ml-kem") is None


@pytest.mark.parametrize("base", ["zen3", slow("cortex-m3"), slow("cortex-a72")])
def test_each_kind_of_bad_call_is_caught(first_violation, target, base):
    path = target(with_only(base, ["dot_1"]))
    calls = {
        "asmloom_dot_1(out, a, b)": None,
        "b[255] = 1 << 30, asmloom_dot_1(out, a, b)": "right is out of range",
        "asmloom_dot_1(out, (char *)a + 1, b)": "left is misaligned",
        "asmloom_dot_1(out, a, b + 1)": "right is too short",
        "asmloom_dot_1(a + 255, a, b)": "left overlaps out",
    }
    for call, complaint in calls.items():
        program = f"""void asmloom_dot_1(void *, void *, void *);
            const char *known_answers(void) {{
                int32_t out[256], a[512] = {{0}}, b[256] = {{0}};
                {call};
                return NULL;
            }}"""
        assert first_violation(path, program) == (complaint and f"asmloom_dot_1: {complaint}")
