"""The parameter sets as callers see them, in FIPS 204 or as round-3 Dilithium."""

from dataclasses import dataclass

from .parameters import sets

HEADER = "asmloom_mldsa.h"
ROUND3_HEADER = "asmloom_dilithium.h"


@dataclass(frozen=True)
class ParameterSet:
    set: str  # as the driver calls it
    level: int
    name: str  # as its standard does
    pk_bytes: int
    sk_bytes: int
    sig_bytes: int


def parameter_sets(round3: bool) -> list[ParameterSet]:
    return [
        ParameterSet(
            set=name,
            name=f"Dilithium{values['level']}" if round3 else f"ML-DSA-{name}",
            **{key: values[key] for key in ("level", "pk_bytes", "sk_bytes", "sig_bytes")},
        )
        for name, values in sets(round3).items()
    ]
