"""One parameter set of a library, and every way that it offers to sign or verify a message."""

from functools import cached_property
from itertools import cycle

from library.driver import RUBBISH, Status
from library.header import OPERATIONS
from library.standard import S1_START, TR_START, Message, noise, shake256

# Either side of a word, and of SHAKE256's 136-byte block.
PIECE_SIZES = (1, 0, 7, 135, 3, 136, 137, 9, 273, 1001)
MU_STATE = "asmloom_mldsa_mu_state"


class Scheme:
    def __init__(self, library, parameters):
        self.library = library
        self.parameters = parameters

    def request(self, operation, values):
        """The C name, and the values with a buffer of rubbish for each output."""
        name = f"asmloom_mldsa{self.parameters.number}_{operation}"
        outputs = OPERATIONS[operation].outputs
        return name, values | {out: RUBBISH * self._size(operation, out) for out in outputs}

    def call(self, operation, values, **options):
        return self.library.call(*self.request(operation, values), **options)

    def run(self, operation, values, **options):
        """The outputs of a call that must succeed."""
        reply = self.call(operation, values, **options)
        assert reply.status == Status.OK, f"{operation} returned {reply.status.name}"
        return reply.outputs

    def keypair(self, seed):
        keys = self.run("keypair_from_seed", {"seed": seed})
        return keys["pk"], keys["sk"]

    def signatures(self, message, rnd, sk):
        """The signature from each operation that applies to the message."""
        values = {"rnd": rnd, "sk": sk} | self.run("expand_signing_key", {"sk": sk})
        return {
            operation: self.run(operation, values | inputs)["sig"]
            for operation, inputs in _routes("sign", message, sk[TR_START:S1_START]).items()
        }

    def verdicts(self, message, sig, pk):
        """The status from each operation that applies to the message."""
        values = {"sig": sig, "pk": pk} | self.run("expand_verifying_key", {"pk": pk})
        return {
            operation: self.call(operation, values | inputs).status
            for operation, inputs in _routes("verify", message, shake256(pk)).items()
        }

    def streamed_mu(self, message, sizes=PIECE_SIZES, **key):
        """Mu of a message that arrives in pieces, from `pk=` or `sk=`."""
        (source,) = key
        state = self.run(f"mu_init_from_{source}", key | {"ctx": message.ctx})
        rest, sizes = message.msg, cycle(sizes)
        while rest:
            size = next(sizes)
            reply = self.library.call("asmloom_mldsa_mu_update", state | {"msg": rest[:size]})
            assert reply.status == Status.OK
            state, rest = reply.outputs, rest[size:]
        reply = self.library.call("asmloom_mldsa_mu_final", state | {"mu": RUBBISH * 64})
        assert reply.status == Status.OK
        assert not any(reply.outputs["state"]), "mu_final did not wipe its state"
        return reply.outputs["mu"]

    def valid(self, operation):
        """Inputs on which the operation succeeds."""
        return self._valid[operation]

    @cached_property
    def _valid(self):
        seed, rnd = noise("seed", 32), noise("rnd", 32)
        pk, sk = self.keypair(seed)
        external = Message("external", noise("msg", 301), noise("ctx", 13))
        prehash = Message("prehash", external.msg, external.ctx, "SHA2-224")
        common = {"seed": seed, "rnd": rnd, "pk": pk, "sk": sk}
        common |= {"msg": external.msg, "ctx": external.ctx}
        valid = dict.fromkeys(OPERATIONS, common)
        for message in (prehash, external):
            sig = self.signatures(message, rnd, sk)["sign_mu"]
            for verb in ("sign", "verify"):
                key = self.run(f"expand_{verb}ing_key", common)
                for operation, inputs in _routes(verb, message, shake256(pk)).items():
                    valid[operation] = common | key | inputs | {"sig": sig}
        return valid

    def _size(self, operation, output):
        if output == "state":
            return self.library.sizes[MU_STATE]
        if output == "key":
            kind = operation.removeprefix("expand_")
            return self.library.sizes[f"asmloom_mldsa{self.parameters.number}_{kind}"]
        return getattr(self.parameters, f"{output}_bytes")


def _routes(verb, message, tr):
    """Each signing or verifying operation that can take the message, and the form it takes."""
    mu = {"mu": message.mu(tr)}
    routes = {f"{verb}_mu": mu, f"{verb}_mu_expanded": mu}
    if message.interface != "mu":
        routes[f"{verb}_internal"] = {"msg": message.formatted}
    if message.interface == "external":
        plain = "sign_with_rnd" if verb == "sign" else "verify"
        routes[plain] = routes[f"{verb}_expanded"] = {"msg": message.msg, "ctx": message.ctx}
    if message.interface == "prehash":
        digest = {"hash": message.hash_number, "digest": message.digest}
        routes[f"{verb}_prehash"] = digest | {"ctx": message.ctx}
    return routes


def assert_all(results, expected, case=""):
    wrong = [operation for operation, result in results.items() if result != expected]
    assert not wrong, f"wrong result from {', '.join(wrong)} {case}"


def assert_refused(reply, status, case=""):
    assert reply.status == status, case
    for name in reply.outputs.keys() - {"state"}:
        assert not any(reply.outputs[name]), f"{name} is not all zeros after an error {case}"
