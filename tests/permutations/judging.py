from asmloom.verify import load_contract
from asmloom.verify.image import load_image
from asmloom.verify.isa import load_isa
from asmloom.verify.judge import judge


def failures(source, contract):
    """In this process, which saves starting a checker for each kernel."""
    loaded = load_contract(contract)
    findings = judge(load_image(source, loaded.symbol, load_isa(loaded.isa)), loaded)
    return {f.property: f.detail for f in findings if f.status not in ("proved", "tested")}
