"""Each way to describe a product gives proved code, or a message that names the key."""

import pytest
from products.plans import BASEMUL, NTT, NUSSBAUMER, PACKED, PLANS, POINTWISE

import asmloom


@pytest.mark.parametrize("name", PLANS)
def test_is_proved(target, name):
    core, kernel = PLANS[name]
    (report,) = asmloom.verify(target(kernel, core=core)).kernels
    assert report.passed, report.findings


@pytest.mark.parametrize(
    ("core", "kernel", "message"),
    [
        ("cortex-m3", NTT | PACKED, "f.packed .*cannot multiply the halves"),
        ("zen3", NTT | PACKED, "f.packed .*this core puts them in vectors; leave it out"),
        ("cortex-m4", NTT | PACKED | {"element_bits": 32}, "f.packed .*element_bits = 16"),
        ("cortex-m4", NTT | PACKED | {"ring": "wide"}, "f.packed .*5 layers"),
        ("cortex-m4", NTT | PACKED | {"mulmod": "barrett"}, "f.mulmod .*packed"),
        ("cortex-m4", NTT | PACKED | {"reduction": "tailored"}, "f.reduction .*whole words"),
        ("cortex-m4", NTT | {"ring": "wide"}, "f.mulmod .*cannot multiply mod 40961"),
        ("cortex-m4", NTT | {"input": [0, 40000]}, "f.input .*does not fit int16"),
        (
            "cortex-m4",
            NTT | PACKED | {"input": [-32000, 32000], "reduction": "none"},
            "f.reduction .*layer 1 overflows int16",
        ),
        ("cortex-m3", BASEMUL | {"scale": 1}, "f.right.*too much for this mulmod"),
        ("cortex-m3", BASEMUL | {"into": "left", "terms": 2}, "f.into .*cannot replace"),
        ("zen3", POINTWISE | {"ring": "octic"}, "f.ring .*blocks of 8"),
        ("cortex-m4", POINTWISE | {"into": "sum"}, "f.into .*incomplete"),
        ("zen3", NUSSBAUMER, "f.kind .*without vectors"),
        ("cortex-m3", NUSSBAUMER | {"rows": 16}, "f.rows .*square"),
        ("cortex-m3", NUSSBAUMER | {"merge": [3]}, "f.merge .*make it 2"),
        ("cortex-m3", NUSSBAUMER | {"modulus_bits": 30}, "f.modulus_bits .*only 29"),
    ],
)
def test_is_refused(target, core, kernel, message):
    with pytest.raises(asmloom.InputError, match=message):
        asmloom.generate(target(kernel, core=core))
