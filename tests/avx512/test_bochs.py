"""The Bochs runner reports what goes wrong, opens no socket, and is not needed for a proof."""

import shutil
from pathlib import Path

import pytest

from asmloom.verify.contract import Contract, load_contract
from asmloom.verify.core.isa import CannotRun
from asmloom.verify.image import load_image
from asmloom.verify.trials import run_trials
from asmloom.verify.x86 import ISA
from asmloom.verify.x86.bochs import RETURNED, booted
from asmloom.verify.x86.emulated import run_in_bochs

ICELAKE = Path(__file__).parents[2] / "out" / "icelake"
CONTRACT = Contract.model_validate(
    {
        "symbol": "f",
        "isa": "x86-64",
        "function": {"kind": "lanewise", "outputs": {"a": "a"}},
        "arguments": [{"name": "a", "type": "uint8", "count": 64, "access": "read-write"}],
    }
)


def outcomes_of(folder, code):
    source = folder / "f.s"
    source.write_text(f".intel_syntax noprefix\nf: {code}; ret\n", encoding="utf-8")
    return run_in_bochs(load_image(source, "f", ISA), CONTRACT, [[bytes(range(64))]] * 3)


def test_buffers_and_results_come_back(bochs, tmp_path):
    code = "vmovdqu8 zmm0, [rdi]; vpaddb zmm0, zmm0, zmm0; vmovdqu8 [rdi], zmm0; mov rax, -1"
    found = [(x.buffers, x.returned, x.fault) for x in outcomes_of(tmp_path, code)]
    assert found == [((bytes(range(0, 128, 2)),), 2**32 - 1, None)] * 3


@pytest.mark.parametrize(
    ("code", "faults"),
    [
        ("vmovdqu8 zmm0, [rdi + 1]", ["crashed (exception 14)"]),
        ("vmovdqu8 zmm0, [rdi - 1]", [None, "crashed (exception 14)"]),
        ("mov byte ptr [rdi - 1], 0", ["wrote outside argument 1", "crashed (exception 14)"]),
        ("jmp f", ["did not return within 20000000 instructions"]),
    ],
)
def test_faults_are_reported(bochs, tmp_path, code, faults):
    assert [outcome.fault for outcome in outcomes_of(tmp_path, code)] == faults


def test_an_instruction_that_bochs_lacks_is_not_a_pass(bochs, tmp_path):
    with pytest.raises(CannotRun, match="nor Bochs"):
        outcomes_of(tmp_path, "vaddph zmm0, zmm0, zmm0")


def test_bochs_has_no_socket(bochs):
    with booted(b"\xc3") as machine:
        assert machine.run() == RETURNED
        opened = [
            str(path.readlink()) for path in Path(f"/proc/{machine._process.pid}/fd").iterdir()
        ]
    assert any(name.startswith("pipe:") for name in opened)
    assert not any(name.startswith("socket:") for name in opened)


def test_without_bochs_only_the_run_is_skipped(runner, monkeypatch):
    contract = load_contract(ICELAKE / "dot_1.contract.toml")
    image = load_image(ICELAKE / "dot_1.S", contract.symbol, ISA)
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert run_trials(image, contract).status == ("skipped" if runner == "in-bochs" else "tested")
