"""The proofs refuse wrong code, and contracts that the code does not keep."""

import re
from pathlib import Path
from random import Random

import pytest
from products.plans import PLANS

import asmloom
from asmloom.verify import check_file
from asmloom.verify.core import bits, graph
from asmloom.verify.provers.arithmetic import Arithmetic
from asmloom.verify.provers.forms import ONE

SOURCE, CONTRACT = Path("out/mine/f.S"), Path("out/mine/f.contract.toml")
FAULTS = {
    "packed NTT": [
        (SOURCE, r"#32768", "#0"),  # Plantard's rounding
        (SOURCE, r"smulwt", "smulwb"),
        (SOURCE, r"ssub16", "sub"),  # borrows from the other half
        (CONTRACT, r"input = \[.*", "input = [-32000, 32000]"),
    ],
    "packed matrices": [(SOURCE, r"smulwt", "smulwb"), (CONTRACT, r"root = (\d+)", r"root = -\1")],
    "packed in place": [
        (SOURCE, r"smuadx", "smuad"),
        (CONTRACT, r"scale = \d+", "scale = 1"),
        (CONTRACT, r"\[-3328, 3328\]", "[-32768, 32767]"),
    ],
    "Nussbaumer in one pass": [
        (SOURCE, r"mls ", "mla "),
        (SOURCE, r"(sbfx .*)#3,", r"\1#4,"),
        (SOURCE, r"(sbfx .*)#13", r"\1#12"),
        (CONTRACT, r"modulus = 8192", "modulus = 16384"),
    ],
}


@pytest.mark.parametrize("name", FAULTS)
def test_faults_fail_the_proof_itself(target, name):
    core, kernel = PLANS[name]
    asmloom.generate(target(kernel, core=core))
    for path, pattern, replacement in FAULTS[name]:
        sound = path.read_text(encoding="utf-8")
        faulty, changes = re.subn(pattern, replacement, sound, count=1 if path == SOURCE else 0)
        assert changes, pattern
        path.write_text(faulty, encoding="utf-8")
        statuses = {f.property: f.status for f in check_file(SOURCE, CONTRACT).findings}
        assert (statuses["function"], statuses["memory"]) == ("failed", "proved"), pattern
        path.write_text(sound, encoding="utf-8")


def value_of(terms, a):
    def of(atom):
        if atom.division:
            return value_of(atom.division.numerator, a) >> atom.division.shift
        return 1 if atom is ONE else a

    return sum(coefficient * of(atom) for atom, coefficient in terms.items())


def test_the_plantard_rule_never_changes_a_value():
    """An 8-bit Plantard multiplication, on both sides of the limits of its constants."""
    random, congruent = Random(0), 0
    for _ in range(400):
        graph.reset()
        q, bound = random.randrange(3, 128, 2), random.randint(1, 400)
        twisted = random.randint(-200, 200) * pow(q, -1, 1 << 16)
        variable = graph.Variable("a", 0, -bound, bound)
        product = bits.mul(graph.unknown(variable, 16, True), bits.const(twisted, 16))
        scaled = bits.mul(bits.ashr(product, 8), bits.const(q, 16))
        result = bits.ashr(bits.add(scaled, bits.const(random.randrange(256), 16)), 8)
        (form,) = Arithmetic().integers([result], True)
        congruent += all(c % q == 0 for atom, c in form.exact.items() if atom.division)
        for a in [-bound, bound, *random.choices(range(-bound, bound), k=30)]:
            (word,) = graph.evaluate([result], {variable: a})
            assert form.low <= value_of(form.exact, a) == graph.signed(word, 16) <= form.high
    assert 50 < congruent < 350
