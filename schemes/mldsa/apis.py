"""Other libraries' interfaces over this one: their names, and the C that provides them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...generator.files import PACKAGE, read_text
from ...generator.render.templates import Templates
from ..options import API_HEADER, Options
from ..runtime import RANDOM_SOURCE
from .editions import ParameterSet


@dataclass(frozen=True)
class Function:
    name: str
    operation: str  # a key of PARAMETERS in templates/library/export/operations.jinja
    takes_context: bool = False


@dataclass(frozen=True)
class Namespace:
    """One implementation of one parameter set, which becomes one C file."""

    name: str
    scheme: ParameterSet
    macro_prefixes: tuple[str, ...]
    functions: tuple[Function, ...]

    @property
    def unit(self) -> str:
        return f"api_{self.name.lower()}.c"


def namespaces(options: Options, sets: Sequence[ParameterSet]) -> list[Namespace]:
    if options.api is None:
        return []
    spell = {"pqcrystals": _pqcrystals, "pqclean": _pqclean, "pqm4": _pqm4}[options.api]
    return [space for scheme in sets for space in spell(scheme, not options.round3)]


def adapter_files(
    templates: Templates, options: Options, sets: Sequence[ParameterSet]
) -> dict[str, str]:
    """To lay over the library: its random source gives way to the caller's."""
    spaces = namespaces(options, sets)
    shared = "api_messages.h", "api_messages.c"
    return {
        API_HEADER: templates.render("export/api.h", options=options, namespaces=spaces),
        RANDOM_SOURCE: templates.render("export/api_random.c", options=options),
        **{name: read_text(PACKAGE / "schemes/mldsa/c" / "apis" / name) for name in shared},
        **{space.unit: templates.render("export/api.c", space=space) for space in spaces},
    }


def _pqcrystals(scheme: ParameterSet, contexts: bool) -> Iterator[Namespace]:
    family = f"pqcrystals_dilithium{scheme.level}"
    for name in f"{family}_ref", f"{family}_avx2":
        internal = ("signature_internal", "verify_internal") if contexts else ()
        functions = (
            *(Function(f"{name}_{op}", op) for op in ("keypair", *internal)),
            *(Function(f"{name}_{op}", op, contexts) for op in ("signature", "verify", "open")),
            Function(name, "sign", contexts),
        )
        prefixes = (family, name) if name.endswith("_ref") else (name,)
        yield Namespace(name, scheme, prefixes, functions)


def _pqclean(scheme: ParameterSet, contexts: bool) -> Iterator[Namespace]:
    for implementation in "CLEAN", "AVX2", "AARCH64":
        name = f"PQCLEAN_{scheme.name.upper().replace('-', '')}_{implementation}"
        yield Namespace(name, scheme, (f"{name}_CRYPTO",), _crypto_sign(f"{name}_", contexts))


def _pqm4(scheme: ParameterSet, contexts: bool) -> Iterator[Namespace]:
    yield Namespace("pqm4", scheme, ("CRYPTO",), _crypto_sign("", contexts))


def _crypto_sign(prefix: str, contexts: bool) -> tuple[Function, ...]:
    stem = f"{prefix}crypto_sign"
    names = {"sign": stem} | {op: f"{stem}_{op}" for op in ("open", "signature", "verify")}
    return (
        Function(f"{stem}_keypair", "keypair"),
        *(Function(name, op) for op, name in names.items()),
        *(Function(f"{name}_ctx", op, True) for op, name in names.items() if contexts),
    )
