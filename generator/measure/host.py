"""Whether this processor can run a target's kernels."""

import platform
import re
from pathlib import Path

from ..describe.machine import Machine
from ..errors import InputError

_ARCHITECTURES = {"x86_64": "x86-64", "amd64": "x86-64", "arm64": "aarch64"}
_CPUINFO = Path("/proc/cpuinfo")


def require_host(machine: Machine) -> None:
    mend = f"measure on a {machine.core.description} processor, or optimize without measuring"
    host = platform.machine().lower()
    if _ARCHITECTURES.get(host, host) != machine.isa.architecture:
        raise InputError(
            f"cannot time {machine.isa.architecture} kernels on this {host} machine; {mend}"
        )
    if _CPUINFO.is_file():
        present = set(re.findall(r"\w+", _CPUINFO.read_text(encoding="utf-8")))
        if lacking := [feature for feature in machine.core.features if feature not in present]:
            raise InputError(f"this processor lacks {', '.join(lacking)}; {mend}")
