"""A Cortex-M4 under Unicorn."""

from unicorn import Uc, arm_const, unicorn_const

from ..core.emulation import Processor


def _create() -> Uc:
    core = Uc(unicorn_const.UC_ARCH_ARM, unicorn_const.UC_MODE_THUMB)
    core.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    return core


PROCESSOR = Processor(
    _create,
    range(arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R4),
    arm_const.UC_ARM_REG_SP,
    arm_const.UC_ARM_REG_LR,
    arm_const.UC_ARM_REG_PC,
    pointer_bytes=4,
    mode_bit=1,
)
