"""Kernels of 16-bit elements take 16-bit lanes where they can, and promise no less for it."""

import tomllib
from pathlib import Path

import pytest
import tomli_w

import asmloom
from asmloom.generator.draft import render_kernel
from asmloom.generator.files import PACKAGE
from asmloom.generator.target import load_target

X86, AVX512, NEON = "zen3", "icelake", "cortex-a72"
SHORT = {"ring": "short-kem", "element_bits": 16}
NTT = SHORT | {"kind": "ntt", "merge": [2, 3]}
INVERSE = NTT | {"inverse": True, "merge": [3, 2]}
BASEMUL, MATRICES = SHORT | {"kind": "basemul"}, SHORT | {"kind": "matrices"}
COMPLETE, QUARTIC = {"ring": "short-complete"}, {"ring": "short-quartic"}
NARROW, UNSHUFFLED, CANONICAL = {"lane_bits": 16}, {"order": "unshuffled"}, {"output": [0, "q - 1"]}
KERNELS = {
    "ntt": NTT,
    "native": NTT | {"order": "native", "mulmod": "barrett"},
    "inverse": INVERSE | {"order": "native", "input": [-32768, 32767]},
    "complete": NTT | COMPLETE | {"merge": [6], "pipeline": 0.5},
    "short input": NTT | {"input": [-3, 3], "first_mulmod": "unreduced"},
    "canonical": INVERSE | CANONICAL,
    "basemul": BASEMUL | {"into": "left", "mulmod": "barrett"},
    "asymmetric": BASEMUL | {"terms": 3, "asymmetric": True, "scale": "inverse(2**16, q)"},
    "canonical basemul": BASEMUL | CANONICAL,
    "matrices": MATRICES | {"input": [0, "q - 1"]},
    "a stored factor of 1": MATRICES | {"ring": "short-fermat"},
    "degree 1": BASEMUL | COMPLETE | {"terms": 2},
    "degree 4": BASEMUL | QUARTIC | {"terms": 2},
    "matrices of degree 4": MATRICES | QUARTIC,
}


def planned(path):
    return render_kernel(load_target(path), "f")[0]


def lane_bits(plan):
    (bits,) = {table.bits for table in plan.tables}
    return bits


def output(plan):
    return next(argument.output for argument in plan.contract.arguments if argument.output)


def require_proof(path):
    (report,) = asmloom.verify(path).kernels
    assert report.passed, report.findings


def cases(names, quick):
    """On NEON, and on the x86 cores by turns, which share their macros."""
    return [
        pytest.param(name, core, marks=() if (name, core) in quick else pytest.mark.slow)
        for number, name in enumerate(names)
        for core in ((X86, AVX512)[number % 2], NEON)
    ]


QUICK = {("ntt", X86), ("inverse", NEON), ("asymmetric", AVX512), ("degree 4", NEON)}


@pytest.mark.parametrize(("name", "core"), cases(KERNELS, QUICK))
def test_narrow_lanes_are_proved_to_do_what_wide_ones_promise(target, name, core):
    wide = planned(target(KERNELS[name] | {"lane_bits": 32}, core=core))
    narrow = planned(path := target(KERNELS[name], core=core))
    assert (lane_bits(wide), lane_bits(narrow)) == (32, 16)
    assert narrow.contract.function == wide.contract.function
    assert output(narrow).within(output(wide))
    require_proof(path)


@pytest.mark.parametrize(("ring", "core"), cases(["short-kem", "short-quartic"], quick=()))
def test_every_kind_shares_the_unshuffled_order(target, ring, core):
    orders, merge = set(), {"merge": [5 if ring == "short-kem" else 4]}
    for kernel in NTT | merge, INVERSE | merge, BASEMUL | {"asymmetric": True}, MATRICES:
        path = target(kernel | UNSHUFFLED | {"ring": ring}, core=core)
        orders.add(tuple(planned(path).contract.function["order"]))
        require_proof(path)
    assert len(orders) == 1


@pytest.mark.parametrize(("core", "order"), [("cortex-m3", "unshuffled"), (X86, "native")])
def test_blocks_of_four_are_proved_in_wide_lanes(target, core, order):
    keys = QUARTIC | CANONICAL | {"lane_bits": 32, "order": order, "mulmod": "plantard"}
    require_proof(target(BASEMUL | keys | {"scale": "-inverse(2**32, q)"}, core=core))


def test_a_product_is_not_proved_in_another_order(target):
    asmloom.export(target(BASEMUL | UNSHUFFLED, core=X86), "f")
    path = Path("f/f.contract.toml")
    contract = tomllib.loads(path.read_text(encoding="utf-8"))
    del contract["function"]["order"]
    path.write_text(tomli_w.dumps(contract), encoding="utf-8")
    (report,) = asmloom.verify("f/f.S").kernels
    assert "not what the contract defines" in str(report.findings)


@pytest.mark.parametrize(
    ("core", "kernel", "message"),
    [
        (
            X86,
            NTT | {"ring": "wide", "merge": [6], "input": [0, 9]},
            "f.lane_bits .*q = 40961 does not fit",
        ),
        (X86, NTT | {"element_bits": 32}, "f.lane_bits .*add element_bits = 16"),
        (X86, NTT | {"mulmod": "plantard"}, "f.mulmod .*no form for 16-bit lanes"),
        (NEON, NTT | {"first_mulmod": "unreduced"}, "f.first_mulmod .*overflows int16"),
        ("cortex-m4", NTT | {"mulmod": "plantard"}, "f.lane_bits .*no products in such lanes"),
    ],
)
def test_wide_lanes_stand_in_unless_narrow_ones_are_demanded(target, core, kernel, message):
    assert lane_bits(planned(target(kernel, core=core))) == 32
    with pytest.raises(asmloom.InputError, match=message):
        planned(target(kernel | NARROW, core=core))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (UNSHUFFLED | {"lane_bits": 32}, "f.order .*only 16-bit lanes"),
        ({"output": [0, 100]}, "f.output .*fewer than q numbers"),
        (NARROW | {"terms": 2, "left": [-32768, 0], "right": [-32768, 0]}, "f.right .*too much"),
    ],
)
def test_a_product_is_refused(target, fault, message):
    planned(target(BASEMUL, core=X86))
    with pytest.raises(asmloom.InputError, match=message):
        planned(target(BASEMUL | fault, core=X86))


@pytest.mark.parametrize(
    ("core", "isa", "lacks", "bits"),
    [(NEON, "neon", "operations", 32), (AVX512, "avx512", "shuffles", 16)],
)
def test_a_table_that_knows_no_narrow_lanes_still_serves(target, core, isa, lacks, bits):
    table = tomllib.loads((PACKAGE / f"models/isa/{isa}.toml").read_text(encoding="utf-8"))
    table[lacks] = {k: v for k, v in table[lacks].items() if k not in ("mulmod", "zip_16")}
    Path("models/isa").mkdir(parents=True)
    Path(f"models/isa/{isa}.toml").write_text(tomli_w.dumps(table), encoding="utf-8")
    assert lane_bits(planned(target(NTT, core=core))) == bits
