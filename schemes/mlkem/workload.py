"""What `asmloom bench` runs."""

from ..workload import Call, Noise, Workload
from .parameters import sets

_CALLS = {
    "keygen": Call("keypair_from_seed", ("ek", "dk", Noise("key", 64))),
    "encaps": Call("encaps_with_rnd", ("ct", "ss", Noise("m", 32), "ek")),
    "decaps": Call("decaps", ("ss", "ct", "dk")),
}

WORKLOAD = Workload(
    title="ML-KEM",
    timed=("keygen", "encaps", "decaps", "encaps-expanded", "decaps-expanded"),
    modelled=dict.fromkeys(sets(), _CALLS),
)
