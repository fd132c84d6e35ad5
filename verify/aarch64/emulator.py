"""Unicorn's most capable AArch64 core, which has the SHA-3 instructions."""

from unicorn import Uc, arm64_const, unicorn_const

from ..core.emulation import Processor


def _create() -> Uc:
    core = Uc(unicorn_const.UC_ARCH_ARM64, unicorn_const.UC_MODE_ARM)
    core.ctl_set_cpu_model(arm64_const.UC_CPU_ARM64_MAX)
    return core


PROCESSOR = Processor(
    _create,
    arguments=range(arm64_const.UC_ARM64_REG_X0, arm64_const.UC_ARM64_REG_X8),
    stack=arm64_const.UC_ARM64_REG_SP,
    link=arm64_const.UC_ARM64_REG_LR,
    counter=arm64_const.UC_ARM64_REG_PC,
    pointer_bytes=8,
)
