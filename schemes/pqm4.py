"""What pqm4 needs of any scheme, and the Keccak kernel for the SHAKE that its own schemes share."""

import re

from ..generator.files import read_text
from ..generator.generate import Generated
from ..generator.pipeline import kernel_files
from ..generator.target import Target
from .options import Options
from .runtime import FOLDER, c_files_in

KECCAK = "keccak"
HEADER = "keccakf1600.h"
_PREFIX = "KeccakF1600_"  # not ours, as a scheme in the same program has that
_WORDS = "runtime_interleaving.h"


def implementation_name(target: Target, options: Options) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", options.prefix + target.name)


def is_keccak_alone(part: Generated) -> bool:
    """Whether the only kernel permutes one state, as the interface does."""
    if [kernel.name for kernel in part.kernels] != [KECCAK]:
        return False
    contract = part.kernels[0].plan.contract
    return contract.function["kind"] == "keccak" and [a.count for a in contract.arguments] == [25]


def keccak_files(part: Generated) -> dict[str, str]:
    (kernel,) = part.kernels
    interleaved = int(bool(kernel.plan.contract.function.get("interleaved")))
    return {
        **kernel_files(part.target, kernel, _PREFIX),
        **c_files_in(FOLDER / "pqm4"),
        _WORDS: read_text(FOLDER / _WORDS),
        "runtime_backend.h": f"#define KECCAK_INTERLEAVED {interleaved}\n",
    }
