"""Assembles a source file and lays the object out in memory."""

import io
import shutil
import subprocess
import tempfile
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import Symbol, SymbolTableSection

from .isa import Isa
from .report import VerifyError
from .schema import suggestion

PAGE = 4096


@dataclass(frozen=True)
class Section:
    name: str
    address: int
    align: int
    data: bytes
    writable: bool
    executable: bool


@dataclass(frozen=True)
class Image:
    sections: tuple[Section, ...]
    entry: int
    # The section that each relocated field refers to, by the field's address.
    references: dict[int, int]
    # Fields that only a linker could fill, and why; reaching one is a failure.
    unresolved: dict[int, str]
    elf: bytes

    def section_at(self, address: int) -> Section | None:
        return next((s for s in self.sections if 0 <= address - s.address < len(s.data)), None)

    def identity(self) -> bytes:
        """Everything that a proof depends on: no paths and no debug information."""
        return repr((self.sections, self.entry, self.references, self.unresolved)).encode()

    def place(self, address: int) -> str:
        """The source line of an address if the object records it, or else its section offset."""
        section = self.section_at(address)
        if section is None:
            return "outside the code"
        offset = address - section.address
        elf = ELFFile(io.BytesIO(self.elf))
        # An object's line table gives offsets without sections, so needs one section of code.
        alone = sum(s.executable for s in self.sections) == 1
        rows = _line_table(elf) if alone and elf.has_dwarf_info(strict=True) else []
        row = bisect_right(rows, offset, key=lambda row: row[0])
        return rows[row - 1][1] if row else f"{section.name}+{offset:#x}"


def load_image(source: Path, symbol: str, isa: Isa) -> Image:
    try:
        content = source.read_bytes()
        elf = content if source.suffix == ".o" else _assemble(source, content, isa)
        return _lay_out(elf, symbol, isa)
    except OSError as error:
        raise VerifyError(f"{source}: {error.strerror}") from None
    except ELFError as error:
        raise VerifyError(f"{source}: not an ELF object ({error})") from None
    except ValueError as error:
        raise VerifyError(f"{source}: {error}") from None


def _assemble(source: Path, content: bytes, isa: Isa) -> bytes:
    if source.suffix not in (".S", ".s"):
        raise ValueError("expected a .S, .s or .o file")
    if b"\0" in content:
        raise ValueError("not text that an assembler reads; if it is UTF-16, save it as UTF-8")
    compiler = next((command for command in isa.compilers if shutil.which(command[0])), None)
    if compiler is None:
        wanted = " or ".join(command[0] for command in isa.compilers)
        raise ValueError(f"nothing here can assemble it; install {wanted}")
    with tempfile.TemporaryDirectory() as folder:
        # Assemblers refuse a byte order mark, so they get a copy without one.
        copy, output = Path(folder, source.name), Path(folder, "kernel.o")
        copy.write_bytes(content.removeprefix(b"\xef\xbb\xbf"))
        command = [*compiler, "-c", "-g", f"-I{source.parent.resolve()}", str(copy), f"-o{output}"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            messages = done.stderr.replace(str(copy), str(source)).strip()
            raise ValueError(f"does not assemble:\n{messages}")
        return output.read_bytes()


def _lay_out(content: bytes, name: str, isa: Isa) -> Image:
    elf = ELFFile(io.BytesIO(content))
    if (elf["e_type"], elf["e_machine"]) != ("ET_REL", isa.elf_machine):
        raise ValueError(f"not a relocatable object for {isa.elf_machine}")
    headers = list(elf.iter_sections())
    symbols: list[Symbol] = []
    addresses: dict[int, int] = {}
    data: dict[int, bytearray] = {}
    end = 0
    for index, header in enumerate(headers):
        if isinstance(header, SymbolTableSection):
            symbols = list(header.iter_symbols())
        is_loaded = header["sh_flags"] & SH_FLAGS.SHF_ALLOC and header["sh_size"]
        if is_loaded and header["sh_type"] != "SHT_NOTE" and header.name != ".eh_frame":
            addresses[index], data[index] = end, bytearray(header.data())
            end += (header["sh_size"] // PAGE + 2) * PAGE

    references, unresolved = {}, {}
    for header in headers:
        if not isinstance(header, RelocationSection) or header["sh_info"] not in data:
            continue
        for field in header.iter_relocations():
            patched, offset, kind = header["sh_info"], field["r_offset"], field["r_info_type"]
            target, place = symbols[field["r_info_sym"]], addresses[patched] + offset
            if target["st_shndx"] not in addresses:
                unresolved[place] = f"{target.name!r} is not defined in this file"
                continue
            distance = addresses[target["st_shndx"]] + target["st_value"] - place
            if isa.relocate(data[patched], offset, kind, distance, field.entry.get("r_addend")):
                references[place] = list(addresses).index(target["st_shndx"])
            else:
                unresolved[place] = f"relocation type {kind} is not relative to the code"

    defined = {s.name: s for s in symbols if s.name and s["st_shndx"] in addresses}
    if name not in defined:
        raise ValueError(f"defines no symbol {name!r}; {suggestion(name, list(defined))}")
    sections = tuple(
        Section(
            headers[index].name,
            address,
            max(1, headers[index]["sh_addralign"]),
            bytes(data[index]),
            writable=bool(headers[index]["sh_flags"] & SH_FLAGS.SHF_WRITE),
            executable=bool(headers[index]["sh_flags"] & SH_FLAGS.SHF_EXECINSTR),
        )
        for index, address in addresses.items()
    )
    entry = addresses[defined[name]["st_shndx"]] + defined[name]["st_value"]
    return Image(sections, entry, references, unresolved, content)


def _line_table(elf: ELFFile) -> list[tuple[int, str]]:
    dwarf = elf.get_dwarf_info()
    rows = []
    for unit in dwarf.iter_CUs():
        if (program := dwarf.line_program_for_CU(unit)) is None:
            continue
        first_file = 0 if program["version"] >= 5 else 1
        for entry in program.get_entries():
            if (state := entry.state) and not state.end_sequence:
                path = program["file_entry"][state.file - first_file].name
                rows.append(
                    (state.address, f"{Path(path.decode(errors='replace')).name}:{state.line}")
                )
    return sorted(rows, key=lambda row: row[0])
