"""Small fused kernels, and the means to generate and judge one."""

import tomllib
from pathlib import Path

import tomli_w

from asmloom.generator.describe.document import merge
from asmloom.generator.draft import render_kernel
from asmloom.generator.pipeline import kernel_files, schedule_kernel
from asmloom.generator.target import load_target
from asmloom.verify import load_contract
from asmloom.verify.image import load_image
from asmloom.verify.isa import load_isa
from asmloom.verify.judge import judge

DESCRIPTIONS = tomllib.loads((Path(__file__).parent / "descriptions.toml").read_text())


def target_of(name, core="zen3", shared=None, **keys):
    """With one kernel, `f`. `shared` changes the recipes and accumulators."""
    tables = merge(DESCRIPTIONS, shared or {})
    kernel = {k: v for k, v in merge(tables["kernels"][name], keys).items() if v is not None}
    path = Path("mine.toml")
    path.write_text(tomli_w.dumps(tables | {"core": core, "kernels": {"f": kernel}}))
    return load_target(path)


def rendered(name, core="zen3", shared=None, **keys):
    return render_kernel(target_of(name, core, shared, **keys), "f")


def generated(name, core="zen3", shared=None, **keys):
    """The assembly, and the contract as a table."""
    target = target_of(name, core, shared, **keys)
    files = kernel_files(target, schedule_kernel(target, "f"))
    return files["f.S"], tomllib.loads(files["f.contract.toml"])


def contract_of(table):
    Path("f.contract.toml").write_text(tomli_w.dumps(table))
    return load_contract("f.contract.toml")


def judged(assembly, table):
    source, contract = Path("f.S"), contract_of(table)
    source.write_text(assembly)
    image = load_image(source, contract.symbol, load_isa(contract.isa))
    return {finding.property: finding for finding in judge(image, contract)}


def assert_proved(findings):
    failures = [finding.detail for finding in findings.values() if finding.status == "failed"]
    assert not failures, failures
    assert findings["function"].status == "proved"


def assert_refused(findings, words, name="function"):
    assert findings[name].status == "failed"
    assert words in findings[name].detail
