"""What `asmloom bench` runs."""

from ..workload import Attempts, Call, Noise, Workload
from .parameters import sets

MEAN_ATTEMPTS = {"44": 4.25, "65": 5.1, "87": 3.85}
MESSAGE_BYTES = 59


def _calls(name: str) -> dict[str, Call]:
    message, sig_bytes = Noise("message", MESSAGE_BYTES), sets()[name]["sig_bytes"]
    return {
        "keygen": Call("keypair_from_seed", ("pk", "sk", Noise("key", 32))),
        "sign": Call(
            "sign_with_rnd",
            ("sig", message, MESSAGE_BYTES, 0, 0, Noise("rnd", 32), "sk"),
            Attempts(counted_by="asmloom_sample_in_ball", mean=MEAN_ATTEMPTS[name]),
        ),
        "verify": Call("verify", ("sig", sig_bytes, "message", MESSAGE_BYTES, 0, 0, "pk")),
    }


WORKLOAD = Workload(
    title="ML-DSA",
    timed=("keygen", "sign", "verify", "sign-expanded", "verify-expanded"),
    modelled={name: _calls(name) for name in sets()},
)
