"""One prover for each kind of function.

Each returns if the function and its bounds are both proved, and raises a Violation if not. It
proves the function first, so a Violation of the bounds means that the function holds.
"""

from ..functions import Interleave, Keccak, Lanewise, Ntt, Pointwise, Sample, Sparse, Transpose
from ..machine import Machine
from .interleave import prove_interleave
from .keccak import prove_keccak
from .lanewise import prove_lanewise, prove_transpose
from .ntt import prove_ntt
from .sample import prove_sample
from .sums import prove_pointwise, prove_sparse


def prove(machine: Machine) -> str:
    """Says what was proved of the function that the machine has run."""
    match f := machine.contract.function:
        case Ntt():
            prove_ntt(machine, f)
            return f"congruent to the {'inverse ' * f.inverse}transform mod {f.q}"
        case Pointwise():
            prove_pointwise(machine, f)
            return f"congruent to the sum of products mod {f.q}"
        case Keccak():
            prove_keccak(machine, f)
            return "equal to Keccak-f[1600], bit for bit"
        case Interleave():
            prove_interleave(machine, f)
            return "equal to the bit-interleaving"
        case Transpose():
            prove_transpose(machine, f)
            return "equal to the transpose"
        case Lanewise():
            prove_lanewise(machine, f)
            return "equal to the formulas"
        case Sample():
            prove_sample(machine, f)
            return "gives the accepted values in order, and their number"
        case Sparse():
            prove_sparse(machine, f)
            return "equal to the sum over the windows"
