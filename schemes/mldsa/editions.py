"""The parameter sets as callers see them, and the library as round-3 Dilithium."""

from dataclasses import dataclass

from ...generator.describe.target import Library
from .slots import parameter_sets

HEADER = "asmloom_mldsa.h"
ROUND3_HEADER = "asmloom_dilithium.h"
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
