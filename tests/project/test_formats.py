"""format1/ is what a user stored. Never regenerate it: every later asmloom must open it."""

import shutil
from pathlib import Path

import pytest

import asmloom
from asmloom.generator.pipeline import schedule_kernel
from asmloom.generator.target import load_target


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "format1", tmp_path / "stored"))


@pytest.mark.parametrize("target", ["sample.toml", "pipelined.toml"])
def test_the_target_model_and_schedule_open_and_replay(target):
    assert schedule_kernel(load_target(target), "product").replayed
    assert [path.name for path in asmloom.generate(target)] == ["product.S"]


def test_the_contract_opens_and_is_proved():
    assert asmloom.verify("export").passed


def test_the_manifest_tells_a_changed_file_from_an_exported_one():
    with Path("export/product.S").open("a") as file:
        file.write("// mine\n")
    with pytest.raises(asmloom.InputError, match=r"product\.S") as refusal:
        asmloom.export("sample.toml", "export")
    assert "product.contract.toml" not in str(refusal.value)
