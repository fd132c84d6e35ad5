"""Decides every property of one kernel."""

from .contract import Contract
from .execution import run_trials
from .image import Image
from .report import PROVABLE, Finding


def judge(image: Image, contract: Contract) -> tuple[Finding, ...]:
    unproved = [Finding(name, "failed", "no prover yet") for name in PROVABLE]
    return (*unproved, run_trials(image, contract))
