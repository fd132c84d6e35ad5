"""Butterflies, rings, ranges and orders as users describe them: proved, or refused with a mend."""

from pathlib import Path
from random import Random

import pytest
import tomli_w

import asmloom
from asmloom.generator.plan import plan
from asmloom.generator.target import load_target

RINGS = {
    "field": {"q": 2013265921, "n": 64, "cyclic": True},
    "pairs": {"q": 2013265921, "n": 64, "cyclic": True, "layers": 5},
    "largest": {"q": 2147483137, "n": 64},
    "signing": {"q": 8380417, "n": 64},
    "small": {"q": 3329, "n": 64, "layers": 5},
    "mersenne": {"q": 2**31 - 1, "n": 64, "cyclic": True},
    "long": {"q": 2013265921, "n": 4096, "cyclic": True},
}
BUTTERFLIES = {
    "halving-first": ["t = mulmod(b, w)", "b = halve(a - t)", "a = halve(a + t)"],
    "reflected": ["s = a + mulmod(b, w)", "b = s - 2 * a", "a = s"],
    "self-correcting": [
        "b, a = both(a - b, a + b)",
        "a = min_unsigned(a, a - q)",
        "b = mulmod(b, -w / 2)",
        "b = b + (q & (b < 0))",
    ],
    "reducing": ["t = a + b", "b = mulmod(a - b, w)", "a = t - mul_high(t, 2**32 // q) * q"],
    "one-twiddle": [
        "s, t = both(a + c, b + d)",
        "u, v = both(a - c, mulmod(b - d, i))",
        "a, b = both(s + t, mulmod(u + v, w))",
        "c, d = both(mulmod(s - t, w**2), mulmod(u - v, w**3))",
    ],
}
# A step assigns one value, unless it calls a routine.
ROUTINES = {"both": {"inputs": ["x", "y"], "outputs": ["x", "y"], "steps": []}}
CANONICAL = [0, "q - 1"]
SHUFFLED = Random(0).sample(range(64), 64)
TRANSPOSED = [8 * (i % 8) + i // 8 for i in range(64)]


def ntt(ring="field", merge=(2, 4), **keys):
    return {"kind": "ntt", "ring": ring, "merge": merge, **keys}


PLANS = {
    "mixed": ntt("signing", [2, 2, 2], scale=3, output=CANONICAL)
    | {"butterfly": ["radix-4", "halving-gentleman-sande", "reflected"]}
    | {"mulmod": ["barrett", "montgomery", "barrett"], "reduction": ["none", "mulmod", "tailored"]},
    "centred": ntt("largest", inverse=True, output=["(1 - q) // 2", "q // 2"], order=SHUFFLED),
    "pairs": {"kind": "basemul", "ring": "pairs", "terms": 2},
    "halving_first": ntt(inverse=True, butterfly="halving-first", order=TRANSPOSED),
    "self_correcting": ntt(inverse=True, butterfly="self-correcting", input=CANONICAL),
    "reducing": ntt("signing", inverse=True, butterfly="reducing"),
    "one_twiddle": ntt("signing", inverse=True, butterfly="one-twiddle", order="native"),
    "whole_words": ntt(butterfly="gentleman-sande", input=[-(2**31), 2**31 - 1]),
    "narrow": ntt("small", [2, 3], element_bits=16, output=CANONICAL, order=SHUFFLED),
    "one_layer": ntt("mersenne", [1], output=CANONICAL),
    "singles": {"kind": "basemul", "ring": "field"},
}
QUICK = {"zen3": ["mixed"], "cortex-m4": ["centred"]}


def describe(kernels, core="zen3", **butterflies):
    steps = {name: {"steps": steps} for name, steps in (BUTTERFLIES | butterflies).items()}
    tables = {"rings": RINGS, "butterflies": steps, "routines": ROUTINES, "kernels": kernels}
    Path("mine.toml").write_text(tomli_w.dumps({"core": core} | tables))
    return Path("mine.toml")


def planned(kernel, core="zen3", **butterflies):
    target = load_target(describe({"f": kernel}, core, **butterflies))
    return plan(target, target.machine, "f")


def assert_proved(kernels, core):
    reports = asmloom.verify(describe(kernels, core)).kernels
    assert len(reports) == len(kernels)
    assert not {report.kernel: report.findings for report in reports if not report.passed}


@pytest.mark.parametrize("core", QUICK)
def test_some_plans_are_proved(core):
    assert_proved({name: PLANS[name] for name in QUICK[core]}, core)


@pytest.mark.slow
@pytest.mark.parametrize("core", ["zen3", "icelake", "neoverse-n1", "cortex-m4"])
def test_the_other_plans_are_proved(core):
    assert_proved({name: PLANS[name] for name in PLANS if name not in QUICK.get(core, ())}, core)


@pytest.mark.slow
def test_the_largest_ring_is_proved():
    assert_proved({"f": ntt("long", [3, 3, 3, 3])}, "cortex-m4")


def test_halving_leaves_nothing_to_scale():
    def products(butterfly):
        passes = planned(ntt("signing", inverse=True, butterfly=butterfly)).passes
        return sum(step.op == "montgomery" for step in passes[-1].body)

    butterflies = 4 * 4  # four layers of eight vectors
    assert products("gentleman-sande") > products("halving-gentleman-sande") == butterflies


def test_an_order_that_shuffles_reach_costs_no_pass():
    for order, passes in ((TRANSPOSED, 2), (SHUFFLED, 3), ([*range(64)], 2)):
        assert len(planned(ntt(order=order)).passes) == passes


def test_a_missing_correction_fails_the_bounds():
    asmloom.generate(describe({"f": ntt("signing", output=CANONICAL)}))
    source = Path("out/mine/f.S")
    source.write_text(source.read_text().replace("vpminud", "vpmaxud", 1))
    (report,) = asmloom.verify(source).kernels
    assert {x.property for x in report.findings if x.status == "failed"} == {"bounds", "execution"}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"butterfly": "radix-4", "merge": [3, 3]}, "f.merge .*pass 1 .*radix-4 .*make it even"),
        ({"butterfly": ["radix-4"]}, r"f.butterfly .*one name, or one for each of \[2, 4\]"),
        ({"mulmod": ["montgomery", "barret"]}, "f.mulmod .*did you mean 'barrett'"),
        ({"mulmod": "barrett"}, 'f.mulmod .*overflows int32.*only for "montgomery"'),
        ({"reduction": "none"}, 'f.reduction .*layer 1 overflows.*reduction = "mulmod"'),
        ({"output": [0, "q - 2"]}, "f.output .*every residue"),
        ({"order": [*range(63)]}, "f.order .*63 entries.*64"),
        ({"order": [1, *range(1, 64)]}, "f.order .*1 more than once and lacks 0"),
        ({"order": [*range(1, 65)]}, "f.order .*has 64 and lacks 0"),
    ],
)
def test_a_plan_is_refused(fault, message):
    planned(ntt())
    with pytest.raises(asmloom.InputError, match=message):
        planned(ntt(**fault))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("a = a + b", r"give \(2\*a, a - b\*w\)"),
        ("a = 2 * a + b", "no twiddles fit layer 1"),
        ("a = a >> 1", r"shift_right .*not a multiple.*halve\(x\)"),
        ("a = a + 1", "not a multiple"),
        ("a = min(a, b)", "min of two values is not linear"),
        ("a = a * w", r"misplaces w; write mulmod\(x, w\)"),
        ("a = mulmod(a, w + 1)", r"cannot take 'w \+ 1'"),
        ("a = mulmod(a, q)", "no inverse"),
        ("a = mulmod(a)", "two operands"),
        ("a = mulmod(3, w)", "a constant takes the place of a value"),
        ("a = rotate_left(a, 1)", "keep no value congruent"),
        ("a = a + u", "unknown name 'u'"),
    ],
)
def test_a_butterfly_is_refused(step, message):
    steps = ["t = mulmod(b, w)", "b = a - t", "a = a + t"]
    planned(ntt(butterfly="mine"), mine=steps)
    with pytest.raises(asmloom.InputError, match=f"butterflies.mine.steps .*{message}"):
        planned(ntt(butterfly="mine"), mine=[*steps, step])
