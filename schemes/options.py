"""What a user may ask of an export, beyond its target."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from ..generator.errors import InputError, require_choice
from ..generator.pipeline import PREFIX

ApiName = Literal["pqcrystals", "pqclean", "pqm4"]
SchemeName = Literal["ml-dsa", "dilithium-round3"]


@dataclass(frozen=True)
class Options:
    prefix: str = PREFIX
    api: ApiName | None = None
    scheme: SchemeName = "ml-dsa"

    @staticmethod
    def checked(prefix: str | None, api: ApiName | None, scheme: SchemeName) -> "Options":
        if prefix is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", prefix):
            raise InputError(
                f"--prefix {prefix!r} cannot start a C name;"
                " write a letter, then up to 63 letters, digits or _"
            )
        require_choice("--api", api, get_args(ApiName))
        require_choice("--scheme", scheme, get_args(SchemeName))
        return Options((prefix or PREFIX).removesuffix("_") + "_", api, scheme)

    @property
    def round3(self) -> bool:
        return self.scheme == "dilithium-round3"
