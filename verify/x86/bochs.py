"""A bare x86-64 machine in Bochs, for instructions that this processor lacks.

It is driven through Bochs's debugger, over pipes. `xchg bx, bx` in its code hands control back.
"""

import os
import shutil
import struct
import subprocess
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core.assembler import assemble
from ..core.isa import CannotRun
from ..core.linker import lay_out
from ..core.sections import PAGE
from .objects import OBJECTS

# As in boot.S. The stack lies below the payload.
STATUS, PAGE_TABLES, PAYLOAD, MEMORY_END = 0x100000, 0x101000, 0x200000, 0x4000000
PAGE_ENTRIES = PAGE_TABLES + 3 * PAGE
INVALID_OPCODE, PAGE_FAULT, RETURNED, RUNNING = 6, 14, 32, 255
ICE_LAKE = "corei7_icelake_u"
UP_TO_YMM, UP_TO_ZMM = 0x07, 0xE7  # the register state that an operating system saves

_PRESENT_AND_WRITABLE = 3
_MARK = 0x600DF00D
# Debian's other display would open a VNC port.
_SETTINGS = """
config_interface: textconfig
display_library: term
plugin_ctrl: speaker=0, parallel=0, serial=0, gameport=0
sound: driver=dummy
romimage: file=rom
vgaromimage: file=video
optramimage1: file=memory, address={start:#x}
memory: guest={megabytes}, host={megabytes}
cpu: model={processor}, ips=1000000000, reset_on_triple_fault=0
clock: sync=none, time0=1
magic_break: enabled=1
panic: action=fatal
log: log
"""


class Stopped(Exception):
    """Bochs ended before it was asked to."""


class Bochs:
    def __init__(self, process: "subprocess.Popen[bytes]", folder: Path) -> None:
        self._process, self._folder = process, folder

    def interrupt_after(self, instructions: int) -> None:
        self._command(f"sb {instructions}")

    def run(self) -> int:
        """Goes on until the code hands control back. Gives RUNNING, RETURNED or an exception."""
        self._command("continue")
        return self.read(STATUS, 1)[0]

    def read(self, address: int, size: int) -> bytes:
        if not size:
            return b""
        self._command(f'writemem "dump" {address:#x} {size}')
        return (self._folder / "dump").read_bytes()

    def write(self, address: int, data: bytes) -> None:
        """Pads the data with zeros to whole 32-bit words."""
        words = enumerate(struct.iter_unpack("<I", data + bytes(-len(data) % 4)))
        lines = [f"setpmem {address + 4 * i:#x} 4 {word:#x}\n" for i, (word,) in words]
        (self._folder / "script").write_text("".join(lines), encoding="ascii")
        self._command("source script")

    def _command(self, command: str) -> None:
        """The answer to a sum that follows the command shows that it is done."""
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(f"{command}\ncalc {_MARK - 1} + 1\n".encode())
        self._process.stdin.flush()
        said = b""
        for line in self._process.stdout:
            if f"{_MARK:#x}".encode() in line:
                return
            said = line if line.strip(b"=\n ") else said
        raise Stopped(said.decode(errors="replace").strip())


@contextmanager
def booted(
    payload: bytes,
    unmapped: Collection[int] = (),
    processor: str = ICE_LAKE,
    saved_state: int = UP_TO_ZMM,
) -> Iterator[Bochs]:
    """A machine that will call `payload` when run. The `unmapped` pages fault."""
    program = shutil.which("bochs-bin") or shutil.which("bochs")
    if program is None:
        raise CannotRun("this processor lacks one of the instructions, and Bochs is not installed")
    if PAYLOAD + len(payload) > MEMORY_END:
        raise CannotRun("the code and its buffers do not fit the emulator's memory")
    header = struct.pack("<QQ", RUNNING, saved_state).ljust(PAGE, b"\0") + _page_tables(unmapped)
    settings = _SETTINGS.format(start=STATUS, megabytes=MEMORY_END >> 20, processor=processor)
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "settings").write_text(settings, encoding="ascii")
        (folder / "rom").write_bytes(_rom())
        (folder / "video").write_bytes(bytes(512))  # Bochs insists on one; it never runs
        (folder / "memory").write_bytes(header.ljust(PAYLOAD - STATUS, b"\0") + payload)
        with subprocess.Popen(
            [program, "-q", "-f", "settings"],
            cwd=folder,
            env=os.environ | {"TERM": "dumb"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            try:
                yield Bochs(process, folder)
            finally:
                process.kill()  # it ignores gentler signals


@cache
def _rom() -> bytes:
    image = lay_out(assemble(Path(__file__).with_name("boot.S"), OBJECTS), "rom", OBJECTS)
    return image.sections[0].data


def _page_tables(unmapped: Collection[int]) -> bytes:
    """Four levels that map each address to itself. The last is one array, at PAGE_ENTRIES."""
    pages = range(0, MEMORY_END, PAGE)
    directory = range(PAGE_ENTRIES, PAGE_ENTRIES + 8 * len(pages), PAGE)
    absent = {0, *unmapped}
    levels = [PAGE_TABLES + PAGE], [PAGE_TABLES + 2 * PAGE], directory, pages
    return b"".join(
        b"".join(
            struct.pack("<Q", 0 if address in absent else address | _PRESENT_AND_WRITABLE)
            for address in level
        ).ljust(PAGE, b"\0")
        for level in levels
    )
