"""Signatures that break exactly one rule, and would verify if that rule were not checked.

Under a public key with t1 = 0, anyone can work out the challenge that suits a given z and hints.
"""

import dilithium_py.ml_dsa
import pytest
from library.driver import Status
from library.scheme import assert_all
from library.standard import Message, noise, shake256

MESSAGE, RHO = Message("internal", b"one rule"), noise("rho", 32)


class Forger:
    def __init__(self, parameters):
        self.model = getattr(dilithium_py.ml_dsa, f"ML_DSA_{parameters.number}")
        self.pk = RHO.ljust(parameters.pk_bytes, b"\0")
        self._matrix = self.model._expand_matrix_from_seed(RHO)

    def signature(self, z, encoded_hints, hints=()):
        """z is {index: value}, and `hints` are the indices that a lax decoder would set."""
        model = self.model
        vector = self._vector(z, model.l)
        w = (self._matrix @ vector.to_ntt()).from_ntt()
        w1 = self._vector(dict.fromkeys(hints, 1), model.k).use_hint(w, 2 * model.gamma_2)
        mu = MESSAGE.mu(shake256(self.pk))
        c_tilde = shake256(mu + w1.bit_pack_w(model.gamma_2), model.c_tilde_bytes)
        return c_tilde + vector.bit_pack_z(model.gamma_1) + encoded_hints

    def encoded(self, indices, ends):
        """The last of `ends` stands for all later rows."""
        ends = [*ends, *ends[-1:] * (self.model.k - len(ends))]
        return bytes(indices).ljust(self.model.omega, b"\0") + bytes(ends)

    def _vector(self, values, rows):
        polynomials = ([values.get(256 * row + i, 0) for i in range(256)] for row in range(rows))
        return self.model.M.vector([self.model.R(each) for each in polynomials])


@pytest.fixture
def forger(parameters):
    return Forger(parameters)


def test_the_bound_on_z_is_exact(scheme, forger):
    bound, rows = forger.model.gamma_1 - forger.model.beta, forger.model.l
    for index, sign in (0, 1), (256 + 77, -1), (256 * rows - 1, 1), (256 * rows - 1, -1):
        for size, status in (bound - 1, Status.OK), (bound, Status.SIGNATURE):
            sig = forger.signature({index: sign * size}, forger.encoded([], [0]))
            assert_all(scheme.verdicts(MESSAGE, sig, forger.pk), status, (index, sign * size))


def test_hints_have_one_encoding(scheme, forger):
    omega = forger.model.omega
    cases = {
        "valid, where r0 = 0": ([3, 9], [2], [3, 9]),
        "index repeated": ([3, 3], [2], [3]),
        "indices out of order": ([9, 3], [2], [3, 9]),
        "padding not zero": ([3, 9, 1], [2], [3, 9]),
        "counts decrease": ([3, 9], [2] * (forger.model.k - 1) + [1], [3, 9]),
        # The index beyond the last is the first count.
        "count above omega": (range(omega), [omega + 1], [*range(omega), omega + 1]),
    }
    for rule, (indices, ends, hints) in cases.items():
        sig = forger.signature({}, forger.encoded(indices, ends), hints)
        status = Status.OK if rule.startswith("valid") else Status.SIGNATURE
        assert_all(scheme.verdicts(MESSAGE, sig, forger.pk), status, rule)
