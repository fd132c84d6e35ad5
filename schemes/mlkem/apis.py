"""Other libraries' interfaces over this one: their names, and the C that provides them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...generator.describe.families import Values
from ...generator.render.templates import Templates
from ..options import API_HEADER, Options
from ..runtime import RANDOM_SOURCE


@dataclass(frozen=True)
class Operation:
    parameters: str
    call: str  # of our own function


OPERATIONS = {
    "keypair": Operation("uint8_t *pk, uint8_t *sk", "keypair(pk, sk)"),
    "keypair_derand": Operation(
        "uint8_t *pk, uint8_t *sk, const uint8_t *coins", "keypair_from_seed(pk, sk, coins)"
    ),
    "enc": Operation("uint8_t *ct, uint8_t *ss, const uint8_t *pk", "encaps(ct, ss, pk)"),
    "enc_derand": Operation(
        "uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins",
        "encaps_with_rnd(ct, ss, coins, pk)",
    ),
    "dec": Operation("uint8_t *ss, const uint8_t *ct, const uint8_t *sk", "decaps(ss, ct, sk)"),
}


@dataclass(frozen=True)
class Namespace:
    """One implementation of one parameter set, which becomes one C file."""

    name: str
    parameters: Values
    macro_prefixes: tuple[str, ...]
    stem: str  # of its functions' names

    @property
    def unit(self) -> str:
        return f"api_{self.name.lower()}.c"


def namespaces(options: Options, sets: Iterable[Values]) -> list[Namespace]:
    if options.api is None:
        return []
    spell = {"pqcrystals": _pqcrystals, "pqclean": _pqclean, "pqm4": _pqm4}[options.api]
    return [space for values in sets for space in spell(values)]


def adapter_files(templates: Templates, options: Options, sets: Iterable[Values]) -> dict[str, str]:
    """To lay over the library: its random source gives way to the caller's."""
    spaces = namespaces(options, sets)
    shared = {"api": options.api, "operations": OPERATIONS}
    return {
        API_HEADER: templates.render("mlkem/api.h", namespaces=spaces, **shared),
        RANDOM_SOURCE: templates.render("export/api_random.c", options=options),
        **{space.unit: templates.render("mlkem/api.c", space=space, **shared) for space in spaces},
    }


def _pqcrystals(values: Values) -> Iterator[Namespace]:
    family = f"pqcrystals_kyber{values['set']}"
    yield Namespace(f"{family}_ref", values, (family, f"{family}_ref"), f"{family}_ref_")
    yield Namespace(f"{family}_avx2", values, (f"{family}_avx2",), f"{family}_avx2_")


def _pqclean(values: Values) -> Iterator[Namespace]:
    for implementation in "CLEAN", "AVX2", "AARCH64":
        name = f"PQCLEAN_MLKEM{values['set']}_{implementation}"
        yield Namespace(name, values, (f"{name}_CRYPTO",), f"{name}_crypto_kem_")


def _pqm4(values: Values) -> Iterator[Namespace]:
    yield Namespace("pqm4", values, ("CRYPTO",), "crypto_kem_")
