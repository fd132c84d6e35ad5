"""Faults planted on each side of each cut. test_plans.py proves these kernels without them."""

import re

import pytest
from fusion.kernels import assert_proved, assert_refused, contract_of, generated, judged

from asmloom.verify import VerifyError
from asmloom.verify.core import machine
from asmloom.verify.formula import evaluate, parse

Q = 8380417
slow = pytest.mark.slow


def with_steps(kernel, recipe, *steps):
    return judged(*generated(kernel, shared={"recipes": {recipe: {"steps": steps}}}))


@slow
def test_a_load_that_is_wrong_for_one_input_is_found_with_that_input():
    findings = with_steps("unpack", "mask", "x = 512 - packed + (packed == 777)")
    # The difference is right, so the load is cut there, and the rest is the transform's fault.
    assert findings["function"].status == "failed"
    findings = with_steps("unpack", "mask", "x = 512 - (packed + (packed == 777))")
    assert_refused(findings, "computes nothing that is loaded[0] = 512 - packed")
    assert_refused(findings, "packed = [777] + [0] * 63")


def test_a_load_must_keep_to_its_range():
    assembly, contract = generated("unpack")
    contract["function"]["loads"]["loaded"]["range"] = [-510, 512]
    assert_refused(judged(assembly, contract), "can leave [-510, 512]")


@slow
def test_the_core_must_take_the_whole_range_of_a_load():
    assembly, contract = generated("unpack")
    contract["function"]["loads"]["loaded"]["range"] = [-(2**31), 2**31 - 1]
    assert_refused(judged(assembly, contract), "overflow")


def test_a_load_of_the_wrong_element_is_found():
    assembly, contract = generated("windows")
    wrong = re.sub(r"(vpmovzx[bw]d .*\w)\]", r"\1 + 2]", assembly, count=2)
    assert wrong != assembly
    assert judged(wrong, contract)["function"].status == "failed"


@pytest.mark.parametrize("kernel", ["unpack", pytest.param("inverse", marks=slow)])
def test_a_wrong_twiddle_between_the_cuts_is_found(kernel):
    assembly, contract = generated(kernel)
    table = r"(\.long )(0x(?!c000000)\w{8}),"  # the first word of each row
    wrong, changes = re.subn(table, lambda x: f"{x[1]}{int(x[2], 16) ^ 1},", assembly)
    assert changes
    assert_refused(judged(wrong, contract), "When run")


def test_a_sum_that_overflows_only_at_the_extremes_is_found():
    """Random inputs show the cuts. It is the core's prover that refuses them."""
    assembly, contract = generated("early")
    next(a for a in contract["arguments"] if a["name"] == "table")["input"] = [-2, 26]
    assert_refused(judged(assembly, contract), "result[0] depends on a value that may overflow")


def test_a_store_must_take_every_representative():
    """The steps are right from 0 to q - 1, but the product may be negative."""
    findings = with_steps("accumulate", "add-to-sum", "sum = min_unsigned(sum + x, sum + x - q)")
    assert_refused(findings, f"sum[0] is not (sum + result) % {Q}")


def test_a_store_that_is_wrong_for_one_value_is_found():
    steps = "sum = canonical(sum + x) + (x == 123456)"
    assert_refused(with_steps("accumulate", "add-to-sum", steps), "sum[0] is not")


def test_a_norm_check_that_is_off_by_one_is_found():
    findings = with_steps("early", "norm", "flag = abs(w0 - x) > 4900")
    assert_refused(findings, "the result misjudges whether abs(w0 - result) >= 4900")


def test_a_result_of_the_load_is_proved_too():
    findings = with_steps("inner_product", "shifted", "x = t1 << 13", "flag = t1 > 1001")
    assert_refused(findings, "the result misjudges whether t1 > 1000")


def test_a_stored_range_is_proved():
    assembly, contract = generated("accumulate")
    contract["arguments"][0]["output"] = [0, Q - 2]
    findings = judged(assembly, contract)
    assert_refused(findings, f"can leave [0, {Q - 2}]", "bounds")
    assert findings["function"].status == "proved"


@slow
def test_a_wrong_formula_is_not_hidden_by_a_wrong_bound():
    shared = {"recipes": {"shifted": {"steps": ["x = t1 << 13", "flag = t1 > 1001"]}}}
    assembly, contract = generated("inner_product", shared=shared)
    contract["arguments"][0]["output"] = [0, 1]
    assert_refused(judged(assembly, contract), "misjudges")


HAND_WRITTEN = """.intel_syntax noprefix
f:  movzx eax, word ptr [rdx]
    movzx ecx, word ptr [rdx + 2]
    mov r8d, [rsi + 4 * rax]
    mov r9d, [rsi + 4 * rcx]
    add r9d, r8d
    lea eax, [r9 + 1]
    {}
    mov [rdi], eax
    ret
"""
CORE = {"kind": "sparse", "n": 1, "table": "t", "windows": "w", "output": "x"}


def contract_with(core, formula, *others):
    function = {"kind": "fused", "core": core, "result": "x", "outputs": {"out": formula}}
    out = {"name": "out", "type": "int32", "count": 1, "access": "write"}
    return {"symbol": "f", "isa": "x86-64", "function": function, "arguments": [out, *others]}


def test_nothing_may_go_around_a_cut():
    table = {"name": "t", "type": "int32", "count": 4, "access": "read", "input": [0, 2**20]}
    windows = {"name": "w", "type": "uint16", "count": 2, "access": "read", "secret": False}
    contract = contract_with(CORE, "x + 1", table, windows | {"input": [0, 3]})
    assert_proved(judged(HAND_WRITTEN.format(""), contract))
    leak = "shr r8d, 20; add eax, r8d"  # which is 1 for a single value of one term
    assert_refused(judged(HAND_WRITTEN.format(leak), contract), "out[0] is not x + 1")


@pytest.mark.parametrize(
    ("formula", "is_of_the_residue"),
    [
        ("x % 17", True),
        ("(3 * x * x - a) % 17 > 4", True),
        ("centered(-x << 2, 17) // 2", True),
        ("use_hint(a, x + 1, 17, 2) + low_bits(x, 17, 2)", True),
        ("x", False),
        ("x % 16", False),
        ("x // 2 % 17", False),
        ("abs(x) % 17", False),
        ("x % 17 + (x > 0)", False),
        ("(x & 3) % 17", False),
        ("use_hint(x, a, 17, 2)", False),
        ("high_bits(x, 13, 2)", False),
    ],
)
def test_a_contract_may_speak_only_of_a_residue(formula, is_of_the_residue):
    core = {"kind": "pointwise", "q": 17, "n": 1, "terms": 1, "left": "a", "right": "a"}
    a = {"name": "a", "type": "int32", "count": 1, "access": "read"}
    contract = contract_with(core | {"output": "x"}, formula, a)
    values = {(x % 17, evaluate(parse(formula), {"x": x, "a": 1})) for x in range(-40, 40)}
    assert (len(values) == 17) == is_of_the_residue
    if is_of_the_residue:
        assert contract_of(contract).function.outputs == {"out": formula}
    else:
        with pytest.raises(VerifyError, match="'x' is known only mod 17"):
            contract_of(contract)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"result": "out"}, "needs a name of its own"),
        ({"outputs": {"out": "a"}}, "no formula of 'outputs' or 'returns_any' names 'x'"),
        ({"loads": {"y": {"formula": "a", "range": [0, 1]}}}, "does not compute with 'y'"),
        ({"returns_any": "x % 17 > b"}, "the buffers need one count"),
    ],
)
def test_a_contract_whose_parts_do_not_meet_is_an_error(change, words):
    core = {"kind": "pointwise", "q": 17, "n": 1, "terms": 1, "left": "a", "right": "a"}
    a = {"name": "a", "type": "int32", "count": 1, "access": "read"}
    contract = contract_with(core | {"output": "x"}, "x % 17", a, a | {"name": "b", "count": 2})
    contract_of(contract)
    contract["function"] |= change
    with pytest.raises(VerifyError, match=words):
        contract_of(contract)


@pytest.mark.parametrize("change", [{"bias": 1}, {"negated": True}, {"field_bits": 5}])
def test_signed_fields_are_proved_against_their_contract(change):
    assembly, contract = generated("product", packing="signed", fields=2)
    contract["function"] |= change
    assert_refused(judged(assembly, contract), "When run")


def test_a_budget_lets_a_long_proof_finish(monkeypatch):
    monkeypatch.setattr(machine, "_MOST_STEPS", 10)
    assembly, contract = generated("product")
    assert_refused(judged(assembly, contract), "raise the contract's `budget`")
    assert_proved(judged(assembly, contract | {"budget": 10}))
