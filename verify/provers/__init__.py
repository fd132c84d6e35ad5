"""One prover for each kind of function.

Each returns if the function and its bounds are both proved, and raises a Violation if not. It
proves the function first, so a Violation of the bounds means that the function holds.
"""

from ..core.machine import Machine
from ..functions import (
    Basemul,
    Clear,
    Interleave,
    Keccak,
    Lanewise,
    Matrices,
    Ntt,
    Permutation,
    Pointwise,
    Product,
    Sample,
    Sparse,
    Transpose,
)
from ..fusion import Fused
from .blocks import prove_basemul, prove_matrices
from .clear import prove_clear
from .fused import prove_fused
from .interleave import prove_interleave
from .keccak import prove_keccak
from .lanewise import prove_lanewise, prove_transpose
from .ntt import prove_ntt
from .permutation import prove_permutation
from .product import prove_product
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
        case Basemul():
            prove_basemul(machine, f)
            return f"congruent to the product of each block mod {f.q}"
        case Matrices():
            prove_matrices(machine, f)
            return f"congruent to the matrix of each block mod {f.q}"
        case Product():
            prove_product(machine, f)
            return f"congruent to the product modulo x^{f.n} + 1 and {f.modulus}"
        case Keccak():
            prove_keccak(machine, f)
            name = "Keccak-f[1600]" if f.rounds == 24 else f"Keccak-p[1600, {f.rounds}]"
            return f"equal to {name}, bit for bit"
        case Permutation():
            prove_permutation(machine, f)
            return f"equal to {f.rounds} rounds of the equations, bit for bit"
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
        case Clear():
            prove_clear(machine, f)
            return f"{len(f.registers)} registers are zero"
        case Fused():
            return prove_fused(machine, f, prove)
        case Sparse():
            prove_sparse(machine, f)
            return "equal to the sum over the windows"
