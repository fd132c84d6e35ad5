"""What FIPS 204 says of sizes and of how a message is formatted."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class ParameterSet:
    number: int
    k: int
    ell: int
    eta: int
    pk_bytes: int
    sk_bytes: int
    sig_bytes: int

    @property
    def name(self):
        return f"ML-DSA-{self.number}"

    @property
    def secret_bits(self):
        """The width of a coefficient of s1 or s2 in a secret key."""
        return (2 * self.eta).bit_length()

    @property
    def t0_start(self):
        return S1_START + 32 * self.secret_bits * (self.ell + self.k)


SETS = (
    ParameterSet(44, 4, 4, 2, 1312, 2560, 2420),
    ParameterSet(65, 6, 5, 4, 1952, 4032, 3309),
    ParameterSet(87, 8, 7, 2, 2592, 4896, 4627),
)
TR_START, S1_START = 64, 128  # in a secret key

# NIST's name, then hashlib's, in the order of the OIDs' last bytes, from 1.
HASHES = {
    "SHA2-256": "sha256",
    "SHA2-384": "sha384",
    "SHA2-512": "sha512",
    "SHA2-224": "sha224",
    "SHA2-512/224": "sha512_224",
    "SHA2-512/256": "sha512_256",
    "SHA3-224": "sha3_224",
    "SHA3-256": "sha3_256",
    "SHA3-384": "sha3_384",
    "SHA3-512": "sha3_512",
    "SHAKE-128": "shake_128",
    "SHAKE-256": "shake_256",
}
SHAKE_DIGEST_BYTES = {"SHAKE-128": 32, "SHAKE-256": 64}
OID_PREFIX = bytes.fromhex("06096086480165030402")


def shake256(data, size=64):
    return hashlib.shake_256(data).digest(size)


def noise(label, size):
    """Arbitrary bytes that are the same in every run."""
    return shake256(str(label).encode(), size)


def flip(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


@dataclass(frozen=True)
class Message:
    """Something to sign. The interface is external, prehash, internal, or mu (msg is then mu)."""

    interface: str
    msg: bytes
    ctx: bytes = b""
    hash: str | None = None

    @property
    def hash_number(self):
        return list(HASHES).index(self.hash) + 1

    @property
    def digest(self):
        state = hashlib.new(HASHES[self.hash], self.msg)
        size = SHAKE_DIGEST_BYTES.get(self.hash)
        return state.digest(size) if size else state.digest()

    @property
    def formatted(self):
        """M', the input of the internal interface."""
        if self.interface == "internal":
            return self.msg
        context = bytes([len(self.ctx)]) + self.ctx
        if self.interface == "external":
            return b"\0" + context + self.msg
        return b"\1" + context + OID_PREFIX + bytes([self.hash_number]) + self.digest

    def mu(self, tr):
        return self.msg if self.interface == "mu" else shake256(tr + self.formatted)
