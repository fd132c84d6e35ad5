"""The parameter sets as callers see them, and the library as round-3 Dilithium."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..describe.target import Library
from ..files import PACKAGE, read_text
from ..library.slots import parameter_sets
from .names import renamed

HEADER = "asmloom_mldsa.h"
ROUND3_HEADER = "asmloom_dilithium.h"
ROUND3_DRIVER_HEADER = "round3_driver.h"
ROUND3_PREFIX = "asmloom_round3_"
ROUND3_VALUES = {"c_tilde_bytes": 32}
_LEVELS = {"44": 2, "65": 3, "87": 5}


@dataclass(frozen=True)
class Scheme:
    set: str  # as the driver calls it
    level: int
    name: str  # as its standard does
    pk_bytes: int
    sk_bytes: int
    sig_bytes: int


def schemes(round3: bool) -> list[Scheme]:
    found = []
    for parameters in parameter_sets(Library()):
        v, level = (
            {**parameters.values, **(ROUND3_VALUES if round3 else {})},
            _LEVELS[parameters.name],
        )
        seeds_and_tr = 96 if round3 else 128
        found.append(
            Scheme(
                parameters.name,
                level,
                f"Dilithium{level}" if round3 else f"ML-DSA-{parameters.name}",
                pk_bytes=32 + 320 * v["k"],
                sk_bytes=seeds_and_tr + (v["k"] + v["l"]) * v["eta_bytes"] + 416 * v["k"],
                sig_bytes=v["c_tilde_bytes"] + v["l"] * v["z_bytes"] + v["omega"] + v["k"],
            )
        )
    return found


def as_round3(library: Mapping[str, str], sets: Sequence[Scheme]) -> dict[str, str]:
    """The same driver with round 3's constants, under hidden names: it links beside ML-DSA."""
    files = {name: text.replace(HEADER, ROUND3_DRIVER_HEADER) for name, text in library.items()}
    header = files.pop(HEADER).replace('visibility("default")', 'visibility("hidden")')
    header = header.replace(
        "ML-DSA (FIPS 204): the public interface", "The round-3 driver: private"
    )
    for one in sets:
        for part, size in ("SECRET_KEY", one.sk_bytes), ("SIGNATURE", one.sig_bytes):
            header = re.sub(rf"(?<=MLDSA{one.set}_{part}_BYTES )\d+", str(size), header)
    files[ROUND3_DRIVER_HEADER] = header.replace("ASMLOOM_API", "ASMLOOM_ROUND3_API")
    files["mldsa_edition.h"] = read_text(PACKAGE / "lib" / "round3" / "mldsa_edition.h")
    return renamed(files, ROUND3_PREFIX)
