"""The Keccak kernel behind pqm4's interface, for the SHAKE that all of its schemes share."""

import re

from ...generator.files import PACKAGE, read_text
from ...generator.generate import Generated
from ...generator.pipeline import PREFIX, kernel_files

KECCAK = "keccak"
HEADER = "keccakf1600.h"


def is_keccak_alone(part: Generated) -> bool:
    """Whether the only kernel permutes one state, as the interface does."""
    if [kernel.name for kernel in part.kernels] != [KECCAK]:
        return False
    contract = part.kernels[0].plan.contract
    return contract.function["kind"] == "keccak" and [a.count for a in contract.arguments] == [25]


def keccak_files(part: Generated) -> dict[str, str]:
    (kernel,) = part.kernels
    files = {
        name: text.replace(PREFIX + KECCAK, "KeccakF1600_StatePermute")
        for name, text in kernel_files(part.target, kernel).items()
    }
    # The library's own lane conversions, with what they need from its other headers.
    interleaved = int(bool(kernel.plan.contract.function.get("interleaved")))
    needs = f"#include <stdint.h>\n\n#define KECCAK_INTERLEAVED {interleaved}\n"
    lanes = read_text(PACKAGE / "schemes/mldsa/c" / "mldsa_interleaving.h")
    files["keccak_lane.h"] = re.sub(r'(#include ".*"\n)+', needs, lanes)
    return files | {
        n: read_text(PACKAGE / "schemes/mldsa/c" / "apis" / n) for n in (HEADER, "keccakf1600.c")
    }
