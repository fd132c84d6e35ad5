"""Calls a build of the library through the harness, whose protocol harness/serve.c describes.

Every call is guarded: inputs are read-only, outputs start as rubbish and lie between canaries, and
by default each buffer ends at a guard page.
"""

import struct
import subprocess
from dataclasses import dataclass
from enum import IntEnum

from library.header import INTERFACE

SLOT_BYTES = 128 * 1024
NO_SLOT = 255
CANARY = bytes(range(0x81, 0xC1))
RUBBISH = b"\xa5"
BYTES = ("uint8_t", "void")


class Status(IntEnum):
    OK = 0
    SIGNATURE = -1
    LENGTH = -2
    CONTEXT = -3
    SECRET_KEY = -4
    RANDOM = -5
    ATTEMPTS = -6
    HASH = -7
    STATE = -8
    SET = -9
    PUBLIC_KEY = -10


@dataclass(frozen=True)
class Reply:
    status: Status
    outputs: dict[str, bytes]
    stack_bytes: int


def before_guard(parameter, size):
    return SLOT_BYTES - size


def after_guard(parameter, size):
    return 0


def misaligned(offset):
    """Byte buffers go `offset` bytes past a 64-byte boundary, and structures `offset` words."""
    return lambda parameter, size: 64 + offset * (1 if parameter.type in BYTES else 8) % 64


def _words(*values):
    return struct.pack(f"<{len(values)}I", *(value % 2**32 for value in values))


@dataclass(frozen=True)
class _Buffer:
    offset: int
    data: bytes
    writable: bool

    @property
    def canaries(self):
        return CANARY[: self.offset], CANARY[: SLOT_BYTES - self.offset - len(self.data)]

    @property
    def framed(self):
        return self.data.join(self.canaries)

    def encode(self):
        start = self.offset - len(self.canaries[0])
        return _words(start, len(self.framed), self.writable) + self.framed

    def unframe(self, framed):
        start = len(self.canaries[0])
        data = framed[start : start + len(self.data)]
        assert framed == data.join(self.canaries), "the library wrote outside an output"
        return data


class _Request:
    def __init__(self, functions, place):
        self.functions = functions
        self.place = place
        self.buffers = []
        self.calls = []
        self.output_slots = []

    def add(self, name, values):
        parameters = self.functions[name].parameters
        arguments = {p.name: self._argument(p, values) for p in parameters}
        words = [word for argument in arguments.values() for word in argument]
        self.calls.append(_words(list(self.functions).index(name), len(arguments), *words))
        slots = {p.name: arguments[p.name][0] for p in parameters if p.writable}
        self.output_slots.append({name: slot for name, slot in slots.items() if slot != NO_SLOT})

    def _argument(self, parameter, values):
        name = parameter.name
        if name.endswith("_len") or name == "len":
            measured = "memory" if name == "len" else name.removesuffix("_len")
            return NO_SLOT, len(values[measured] or b"")
        value = values[name]
        if not parameter.pointer or value is None:
            return NO_SLOT, value or 0
        buffer = _Buffer(self.place(parameter, len(value)), value, parameter.writable)
        # Calls that run together share their equal inputs.
        if buffer.writable or buffer not in self.buffers:
            self.buffers.append(buffer)
            return len(self.buffers) - 1, buffer.offset
        return self.buffers.index(buffer), buffer.offset

    def encode(self, entropy):
        buffers = [buffer.encode() for buffer in self.buffers]
        parts = [_words(len(entropy)), entropy, _words(len(buffers)), *buffers]
        return b"".join([*parts, _words(len(self.calls)), *self.calls])


class Library:
    """A harness process. Arguments go by their names in the header, and None is a null pointer.

    Lengths follow from the buffers, and values that a function does not take are ignored.
    """

    def __init__(self, command, interface=INTERFACE):
        self._command, self._functions = command, interface.functions
        self._process = None
        self.sizes = {
            t: self._exchange([(f"size_of_{t}", {})])[0][0] for t in interface.opaque_types
        }

    def call(self, name, values, **options):
        return self.call_together([(name, values)], **options)[0]

    def call_together(self, calls, **options):
        """Makes the calls at once, each on its own thread."""
        return [
            Reply(Status(status if self._functions[name].returns_status else 0), *rest)
            for (name, _), (status, *rest) in zip(
                calls, self._exchange(calls, **options), strict=True
            )
        ]

    def close(self):
        """Ends the process, and gives its exit status. The next call starts another."""
        process, self._process = self._process, None
        if process is None:
            return 0
        process.communicate()
        return process.returncode

    def _exchange(self, calls, place=before_guard, entropy=b""):
        request = _Request(self._functions, place)
        for name, values in calls:
            request.add(name, values)
        if self._process is None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe)
        self._process.stdin.write(request.encode(entropy))
        self._process.stdin.flush()

        results = [struct.unpack("<iI", self._read(8, name)) for name, _ in calls]
        framed = {
            slot: self._read(len(buffer.framed), "its reply")
            for slot, buffer in enumerate(request.buffers)
            if buffer.writable
        }
        data = {slot: request.buffers[slot].unframe(framed[slot]) for slot in framed}
        return [
            (status, {name: data[slot] for name, slot in slots.items()}, stack_bytes)
            for (status, stack_bytes), slots in zip(results, request.output_slots, strict=True)
        ]

    def _read(self, size, activity):
        data = self._process.stdout.read(size)
        if len(data) != size:
            raise AssertionError(f"the harness died in {activity}, with status {self.close()}")
        return data
