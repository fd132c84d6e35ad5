"""Descriptions beyond the shipped ones give code that is proved."""

import ctypes
import random
import subprocess
from pathlib import Path

import pytest

import asmloom
from asmloom.generator.host import can_run
from asmloom.generator.target import load_target


def assert_proved(path):
    result = asmloom.verify(path)
    assert result.kernels
    assert result.passed, result.failures


def test_the_example_computes_its_transform_when_called(target, example):
    asmloom.export(target(example), "export")
    assert [path.name for path in Path("export").glob("*.[cS]")] == ["my_ntt.S"]
    assert "void asmloom_my_ntt(int32_t a[512]);" in Path("export/asmloom_kernels.h").read_text()
    if not can_run(load_target("zen3").machine):
        pytest.skip("this machine cannot run AVX2")
    Path("call.c").write_text("void asmloom_my_ntt(int *); void ntt(int *a) { asmloom_my_ntt(a); }")
    subprocess.run(["cc", "-shared", "-o", "ntt.so", "call.c", "export/my_ntt.S"], check=True)

    q, root, given = 12289, 49, random.Random(1).choices(range(-12288, 12289), k=512)
    array = (ctypes.c_int32 * 512)(*given)
    ctypes.CDLL(str(Path("ntt.so").absolute())).ntt(array)
    points = [pow(root, 2 * int(f"{i:09b}"[::-1], 2) + 1, q) for i in range(512)]
    assert [x % q for x in array] == [
        sum(a * pow(point, j, q) for j, a in enumerate(given)) % q for point in points
    ]


@pytest.mark.parametrize(
    ("core", "keys"),
    [
        ("cortex-m4", 'kind = "matrices", ring = "r"'),
        ("cortex-a72", 'kind = "basemul", ring = "r", terms = 9, left = [0, 3], right = [0, 3]'),
        ("cortex-a72", 'kind = "lanewise", recipe = "unpack", parameters.bits = 13, unroll = 64'),
    ],
)
def test_an_offset_that_no_instruction_has_is_refused(target, core, keys):
    ring = "rings.r = { q = 12289, n = 1024, layers = 9 }"
    with pytest.raises(asmloom.InputError, match=r"kernels\.k: an offset of \d+ is beyond"):
        asmloom.generate(target(f'core = "{core}"\n{ring}\nkernels.k = {{ {keys} }}'))


def test_reductions_appear_only_where_the_range_needs_them(target):
    def multiplications(bound):
        (path,) = asmloom.generate(
            target(f"""core = "zen3"
                [kernels.k]
                kind = "ntt"
                ring = "ml-dsa"
                inverse = true
                merge = [5, 3]
                input = ["-{bound}", "{bound}"]""")
        )
        return path.read_text().count("vpmuldq")

    assert multiplications("q // 2") == multiplications("q - 1") < multiplications("8 * q")


@pytest.mark.parametrize("bits", [1, 2, 5, 6, 7, 8, 9, 11, 12, 14, 16, 22, 24])
def test_any_width_packs_and_unpacks(target, bits):
    path = target(f"""core = "zen3"
        [recipes.flip]
        arguments.out = {{ access = "write", signed = false, bits = {bits} }}
        arguments.x = {{ signed = false, bits = {bits} }}
        steps = ["out = x ^ (2**{bits} - 1)"]
        ensures.out = "2**{bits} - 1 - x"
        [kernels.k]
        kind = "lanewise"
        recipe = "flip"
        """)
    assert_proved(path)


def test_a_recipe_that_breaks_its_promise_is_not_exported(target):
    path = target("""core = "zen3"
        [recipes.halve]
        arguments.x = { access = "read-write" }
        steps = ["x = (x + 1) >> 1"]
        ensures.x = "x // 2"
        [kernels.k]
        kind = "lanewise"
        recipe = "halve"
        """)
    with pytest.raises(asmloom.CheckFailed, match="k: "):
        asmloom.export(path, "export")
    assert not Path("export").exists()


def test_a_new_multiplication_is_data_and_one_macro(target, example):
    macros = Path("templates/avx2/vector")
    macros.mkdir(parents=True)
    (macros / "mine.jinja").write_text(
        "% macro plain(d, b, w, q)\nvpmulld {{ d }}, {{ b }}, {{ w.factor }}\n% endmacro\n"
    )
    added = """first_mulmod = "plain"
        [multiplications.plain]
        constants.factor = "w"
        low = "-bound * w"
        high = "bound * w"
        """
    assert_proved(target(example + added))
    assert "vpmulld" in Path("out/mine/my_ntt.S").read_text()


def test_reserved_registers_are_left_alone(target, example):
    (path,) = asmloom.generate(target('reserved = ["ymm0", "XMM3", "r10"]\n' + example))
    assert not {"ymm0", "xmm0", "ymm3", "xmm3", "r10", "r10d"} & set(
        path.read_text().replace(",", " ").split()
    )
    assert_proved("mine.toml")
