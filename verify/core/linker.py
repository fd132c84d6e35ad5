"""Lays an object out, trusting only what every linker and loader must leave as it is.

That is a section's bytes and its alignment, up to a page, but not its address or its distance from
another. Each instruction set's `ObjectFormat` lists the relocations that are followed.
"""

import io
import re
import struct
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from math import gcd

from elftools.elf.constants import SH_FLAGS
from elftools.elf.descriptions import describe_reloc_type
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import Relocation as Record
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import Section as Header
from elftools.elf.sections import Symbol, SymbolTableSection

from ..schema import require, suggestion
from .relocation import Relocation
from .sections import ORIGIN, PAGE, Image, Link, Section

_MOST_BYTES, _MOST_ENTRIES = 16 << 20, 1024
_RETAINED, _EXECUTE_ONLY = 0x0020_0000, 0x2000_0000
_UNDERSTOOD = SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_WRITE | SH_FLAGS.SHF_EXECINSTR | SH_FLAGS.SHF_MERGE
_UNDERSTOOD |= _RETAINED | _EXECUTE_ONLY
_REFUSED_FLAGS = {
    SH_FLAGS.SHF_TLS: "is thread-local",
    SH_FLAGS.SHF_STRINGS: "holds strings, which the linker merges",
    SH_FLAGS.SHF_GROUP: "is in a COMDAT group, which the linker may take from another file",
}
# Linkers know these by name, whatever their flags say.
_WRITABLE_NAME = re.compile(r"\.[sl]?(data|bss)1?(\..*)?")
_SPECIAL_NAME = re.compile(
    r"\.(gnu|[cd]tors|(preinit|init|fini)_array|tdata|tbss|got|plt|eh_frame|sframe|note|ARM)(\..*)?"
)
_LANDING_PADS = 1


@dataclass(frozen=True)
class ObjectFormat:
    """The ELF objects of one instruction set."""

    machine: str
    pointer_bits: int
    compilers: tuple[tuple[str, ...], ...]  # the first one installed is used
    relocations: Mapping[int, Relocation]
    condition: str = "1"  # for the preprocessor, where other instruction sets share the machine
    has_loader: bool = True  # a dynamic one, which may interpose global symbols
    mode_bit: int = 0  # set in the address of every function
    code_align: int = 1  # that code gets even if its section does not ask for it
    # The GNU property that promises landing pads, and its bit for a shadow stack.
    protection_property: int | None = None
    shadow_stack_bit: int = 0


Elsewhere = Callable[[str], Section | None]
"""Finds the table that another file defines under a name."""


def check_machine(elf: ELFFile, objects: ObjectFormat) -> None:
    is_ours = (elf["e_type"], elf["e_machine"]) == ("ET_REL", objects.machine)
    require(is_ours, f"not a relocatable object for {objects.machine}")
    require(elf.little_endian, "a big-endian object; only little-endian code is modelled")
    require(
        elf.elfclass == max(32, objects.pointer_bits),
        f"an object with {elf.elfclass}-bit pointers; only {objects.pointer_bits} are modelled",
    )


def symbols_of(elf: ELFFile) -> list[Symbol]:
    tables = [x for x in elf.iter_sections() if isinstance(x, SymbolTableSection)]
    return [symbol for table in tables for symbol in table.iter_symbols()]


def extent(elf: ELFFile, symbol: Symbol) -> range:
    """A symbol's bytes within its section. One with no size reaches to the next."""
    index, start = symbol["st_shndx"], symbol["st_value"]
    ends = [start + symbol["st_size"]]
    if not symbol["st_size"]:
        labels = [x for x in symbols_of(elf) if x["st_shndx"] == index and x.name[:1] != "$"]
        ends = [x["st_value"] for x in labels if x["st_value"] > start]
    return range(start, min([*ends, elf.get_section(index)["sh_size"]]))


def is_writable(header: Header) -> bool:
    return bool(header["sh_flags"] & SH_FLAGS.SHF_WRITE or _WRITABLE_NAME.fullmatch(header.name))


def lay_out(
    content: bytes,
    name: str,
    objects: ObjectFormat,
    elsewhere: Elsewhere = lambda _: None,
    assumed_constant: Collection[str] = (),
) -> Image:
    """Raises ValueError for an object that is not for this machine, or lacks the function."""
    elf = ELFFile(io.BytesIO(content))
    check_machine(elf, objects)
    linker = _Linker(elf, objects)
    linker.take_in(elsewhere)
    for table in assumed_constant:
        linker.assume_constant(table)
    linker.relocate()
    entry, entry_fault = linker.entry(name)
    protections = _protections(elf, objects)
    return Image(
        sections=linker.sections(),
        entry=entry,
        links=linker.links,
        unresolved=linker.unresolved,
        elf=content,
        entry_fault=entry_fault,
        has_landing_pads=bool(protections & _LANDING_PADS),
        has_shadow_stack=bool(protections & objects.shadow_stack_bit),
    )


class _Linker:
    def __init__(self, elf: ELFFile, objects: ObjectFormat) -> None:
        self.links: dict[int, Link] = {}
        self.unresolved: dict[int, str] = {}
        self._elf, self._objects = elf, objects
        self._headers = list(elf.iter_sections())
        self._symbols = symbols_of(elf)
        self._taken_in: dict[
            str, int
        ] = {}  # by symbol: the section that holds another file's table
        self._relocations = [x for x in self._headers if isinstance(x, RelocationSection)]
        self._sections: list[Section] = []
        self._contents: list[bytearray] = []
        self._first: dict[int, int] = {}  # by header: the first of the sections made from it
        self._faults: dict[int, str] = {}  # by header: why it is left out
        self._end = 0
        for index, header in enumerate(self._headers):
            is_relocated = any(table["sh_info"] == index for table in self._relocations)
            if fault := _section_fault(header, is_relocated):
                self._faults[index] = f"{header.name}, which {fault}"
            else:
                self._first[index] = len(self._sections)
                self._place(header)

    def _place(self, header: Header) -> None:
        """A linker moves each entry of a mergeable section alone, so each becomes a section."""
        require(self._end + header["sh_size"] <= _MOST_BYTES, f"over {_MOST_BYTES >> 20} MiB")
        data, flags, size = header.data(), header["sh_flags"], _piece_size(header)
        name, align = header.name, gcd(header["sh_addralign"] or 1, PAGE)  # loaders move by pages
        if flags & SH_FLAGS.SHF_EXECINSTR:
            align = max(align, self._objects.code_align)
        if size < len(data):
            name = f"one entry of the mergeable {name}"
        for start in range(0, len(data), size):
            section = Section(
                name=name,
                address=self._end,
                align=gcd(align, size) if flags & SH_FLAGS.SHF_MERGE else align,
                data=data[start : start + size],
                writable=is_writable(header),
                executable=bool(flags & SH_FLAGS.SHF_EXECINSTR),
                readable=not flags & _EXECUTE_ONLY,
            )
            self._append(section)

    def _append(self, section: Section) -> None:
        self._sections.append(replace(section, address=self._end))
        self._contents.append(bytearray(section.data))
        self._end += (len(section.data) // PAGE + 2) * PAGE

    def take_in(self, elsewhere: Elsewhere) -> None:
        for symbol in self._symbols:
            is_wanted = symbol.name and symbol["st_shndx"] == "SHN_UNDEF"
            if is_wanted and (table := elsewhere(symbol.name)):
                self._taken_in[symbol.name] = len(self._sections)
                self._append(table)

    def assume_constant(self, name: str) -> None:
        """Takes the user's word for a table, or for a whole section."""
        spans = [
            (x["st_shndx"], extent(self._elf, x))
            for x in self._symbols
            if x.name == name and x["st_shndx"] in self._first
        ]
        spans += [(i, range(x["sh_size"])) for i, x in enumerate(self._headers) if x.name == name]
        spans = [(index, span) for index, span in spans if index in self._first]
        require(spans, f"assume_constant: no initialised table or section is called {name!r}")
        for index, span in spans:
            is_whole = not self._headers[index]["sh_flags"] & SH_FLAGS.SHF_MERGE
            if is_whole and (section := self._sections[self._first[index]]).writable:
                vouched = (*section.assumed_constant, span)
                self._sections[self._first[index]] = replace(section, assumed_constant=vouched)

    def sections(self) -> tuple[Section, ...]:
        pairs = zip(self._sections, self._contents, strict=True)
        return tuple(replace(section, data=bytes(content)) for section, content in pairs)

    def entry(self, name: str) -> tuple[int, str | None]:
        """The address of a function, and why a call might not arrive there."""
        labels = [x for x in self._symbols if x.name and x["st_info"]["type"] != "STT_FILE"]
        defined = [symbol for symbol in labels if symbol["st_shndx"] != "SHN_UNDEF"]
        named = [symbol for symbol in defined if symbol.name == name]
        if not named:
            names = [symbol.name for symbol in defined if symbol["st_shndx"] in self._first]
            names = [one for one in names if not one.startswith("$")]  # Arm's marks of code
            raise ValueError(f"defines no symbol {name!r}; {suggestion(name, names)}")
        require(len(named) == 1, f"defines {name!r} more than once")
        symbol, mode_bit = named[0], self._objects.mode_bit
        try:
            number, offset = self._locate(symbol, addend=0)
            require(symbol["st_info"]["type"] != "STT_OBJECT", f"{name!r} is marked as data")
            require(
                not any(other.name.startswith(f"{name}@") for other in defined),
                f"{name!r} has versions, among which the linker chooses",
            )
            require(
                not mode_bit or (offset & mode_bit and symbol["st_info"]["type"] == "STT_FUNC"),
                f"{name!r} is not marked as Thumb code, so a call through a pointer faults; "
                "put .thumb and .thumb_func before it",
            )
            require(offset < len(self._sections[number].data), f"no code follows {name!r}")
        except ValueError as fault:
            return 0, str(fault)
        return self._sections[number].address + offset, None

    def _locate(self, symbol: Symbol, addend: int) -> tuple[int, int]:
        """A section and an offset in it. Raises ValueError if linking can change the answer."""
        name, index, kind = repr(symbol.name), symbol["st_shndx"], symbol["st_info"]["type"]
        if index == "SHN_UNDEF" and symbol.name in self._taken_in:
            require(symbol["st_info"]["bind"] == "STB_GLOBAL", f"{name} is weak, so may be missing")
            return self._taken_in[symbol.name], addend
        require(index != "SHN_COMMON", f"{name} is a common symbol, which any file may define")
        require(isinstance(index, int), f"{name} is not defined in this file's sections")
        if index in self._faults:
            raise ValueError(f"{name if symbol.name else 'a label'} lies in {self._faults[index]}")
        require(
            symbol["st_info"]["bind"] in ("STB_LOCAL", "STB_GLOBAL"),
            f"{name} is weak or unique, so the linker may take another file's",
        )
        require(
            kind in ("STT_NOTYPE", "STT_FUNC", "STT_OBJECT", "STT_SECTION"),
            f"{name} is an ifunc or of another type that the loader resolves",
        )
        header, value = self._headers[index], symbol["st_value"]
        piece = 0
        if header["sh_flags"] & SH_FLAGS.SHF_MERGE:
            chosen = value + addend * (kind == "STT_SECTION")
            require(0 <= chosen < header["sh_size"], f"points outside the mergeable {header.name}")
            piece = chosen // _piece_size(header)
        return self._first[index] + piece, value + addend - piece * _piece_size(header)

    def relocate(self) -> None:
        taken: set[int] = set()
        for table in self._relocations:
            if (number := self._first.get(table["sh_info"])) is None:
                continue
            for record in table.iter_relocations():
                if not record["r_info_type"]:  # only keeps a section from being collected
                    continue
                name = describe_reloc_type(record["r_info_type"], self._elf)
                relocation = self._objects.relocations.get(record["r_info_type"])
                size = relocation.size if relocation else 8 if name.endswith("64") else 4
                start = self._sections[number].address + record["r_offset"]
                field = range(start, start + size)
                try:
                    if relocation is None:
                        raise ValueError(f"the linker sets this by {name}, which is not modelled")
                    require(taken.isdisjoint(field), "two relocations set the same bytes")
                    self.links[start] = self._link(number, record, relocation)
                except ValueError as fault:
                    self.unresolved |= dict.fromkeys(field, str(fault))
                taken.update(field)

    def _link(self, number: int, record: Record, relocation: Relocation) -> Link:
        content, start = self._contents[number], record["r_offset"]
        require(start + relocation.size <= len(content), "a relocation leaves its section")
        field = int.from_bytes(content[start : start + relocation.size], "little")
        if record.is_RELA():
            addend = record["r_addend"]
        elif relocation.addend:
            addend = relocation.addend(field)
        else:
            raise ValueError("a relocation lacks its addend")
        symbol = self._symbols[record["r_info_sym"]]
        target, offset = self._locate(symbol, addend)
        section = self._sections[target]
        self._check_target(symbol, section, relocation, addend)
        require(
            gcd(section.align, offset) % relocation.align == 0,
            f"needs a target in {section.name} that is aligned to {relocation.align} bytes",
        )
        value, place = ORIGIN + section.address + offset, self._sections[number].address + start
        if relocation.role == "page":
            value, place = value & -PAGE, place & -PAGE
        field = relocation.insert(field, value - (ORIGIN + place) * relocation.relative)
        content[start : start + relocation.size] = field.to_bytes(relocation.size, "little")
        return Link(
            role=relocation.role,
            size=relocation.size,
            section=target,
            offset=offset,
            relative=relocation.relative,
        )

    def _check_target(
        self, symbol: Symbol, section: Section, relocation: Relocation, addend: int
    ) -> None:
        is_global = symbol["st_info"]["bind"] == "STB_GLOBAL"
        is_exported = is_global and symbol["st_other"]["visibility"] == "STV_DEFAULT"
        # No linker lets a shared library reach exported data by its distance.
        can_be_redirected = section.executable or relocation.role in ("branch", "word")
        if self._objects.has_loader and is_exported and can_be_redirected:
            raise ValueError(
                f"{symbol.name!r} is preemptible: a shared library may get another definition; "
                "make it .hidden or local"
            )
        if self._objects.mode_bit and symbol["st_info"]["type"] == "STT_FUNC":
            is_thumb = symbol["st_value"] & 1 and addend % 2 == 0 and section.align > 1
            require(is_thumb, f"{symbol.name!r} is not the address of aligned Thumb code")


def _piece_size(header: Header) -> int:
    return int(header["sh_entsize" if header["sh_flags"] & SH_FLAGS.SHF_MERGE else "sh_size"])


def _section_fault(header: Header, is_relocated: bool) -> str | None:
    """Why a section's bytes may not be there, or not be these, in the running program."""
    flags, size = header["sh_flags"], header["sh_size"]
    if not flags & SH_FLAGS.SHF_ALLOC:
        return 'is not loaded; give it the flag "a"'
    for flag, fault in _REFUSED_FLAGS.items():
        if flags & flag:
            return fault
    if flags & ~_UNDERSTOOD:
        return f"has the flags {flags & ~_UNDERSTOOD:#x}, which are not modelled"
    if header["sh_type"] == "SHT_NOBITS":
        return "is writable or uninitialised; use .rodata"
    if header["sh_type"] != "SHT_PROGBITS" or _SPECIAL_NAME.fullmatch(header.name):
        return "the linker rewrites or drops"
    if not size:
        return "is empty"
    if flags & SH_FLAGS.SHF_MERGE:
        entry = header["sh_entsize"]
        is_plain = entry and size % entry == 0 and size // entry <= _MOST_ENTRIES
        if not is_plain or is_relocated or flags & SH_FLAGS.SHF_EXECINSTR:
            return f"is mergeable, but not up to {_MOST_ENTRIES} whole constants"
    return None


def _protections(elf: ELFFile, objects: ObjectFormat) -> int:
    """The bits of the property by which an object asks for control-flow protection."""
    notes = elf.get_section_by_name(".note.gnu.property")
    if notes is None or objects.protection_property is None:
        return 0
    _, _, rest = notes.data().partition(struct.pack("<II", objects.protection_property, 4))
    return int.from_bytes(rest[:4], "little")
