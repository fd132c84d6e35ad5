"""Turns a user's file into the image that is proved."""

from collections.abc import Sequence
from pathlib import Path

from elftools.common.exceptions import ELFError

from .core.assembler import assemble, environment_flags
from .core.isa import Isa
from .core.linker import lay_out
from .core.sections import Image
from .report import VerifyError


def load_image(source: Path, symbol: str, isa: Isa, flags: Sequence[str] = ()) -> Image:
    """Assembles with $CFLAGS and then `flags`, unless the file is an object already."""
    try:
        if source.suffix == ".o":
            elf = source.read_bytes()
        else:
            elf = assemble(source, isa.objects, [*environment_flags(isa.objects), *flags])
        return lay_out(elf, symbol, isa.objects)
    except OSError as error:
        raise VerifyError(f"{source}: {error.strerror}") from None
    except (ELFError, LookupError, OverflowError) as error:
        raise VerifyError(f"{source}: not an ELF object ({error})") from None
    except ValueError as error:
        raise VerifyError(f"{source}: {error}") from None
