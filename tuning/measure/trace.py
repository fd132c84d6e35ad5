"""Runs a linked program under Unicorn, and counts how control passes between its blocks."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import capstone
from unicorn import Uc, arm_const, unicorn_const

from ...generator.library.emulator import RETURN, STACK_BYTES, STACK_TOP, Emulator, Span

Block = Span  # of instructions that run in a row
_PREDICATE_BITS = 0x0600_FC00
_ACCESSES = unicorn_const.UC_HOOK_MEM_READ | unicorn_const.UC_HOOK_MEM_WRITE
_WATCHED_RUNS = 32
_MOST_DELETED_HOOKS = 8
_PAINT = b"\xc5"


@dataclass
class Trace:
    edges: Counter[tuple[Block | None, Block]] = field(default_factory=Counter)
    stack_bytes: int = 0
    result: int = 0

    def runs(self) -> Counter[Block]:
        runs: Counter[Block] = Counter()
        for (_, block), count in self.edges.items():
            runs[block] += count
        return runs


class Program(Emulator):
    """An emulator whose calls are traced."""

    def __init__(self, path: Path, architecture: str, alignment: bool = False) -> None:
        """With `alignment`, the first runs of each block are watched for unaligned accesses."""
        super().__init__(path, architecture)
        self._decoder = capstone.Cs(*self.processor.decoder)
        self._decoder.detail = True
        self._starts = sorted((block.address, name) for name, block in self.functions.items())
        self._trace, self._predicated = Trace(), cache(self._has_predicate)
        self._block: Block | None = None
        self._watcher: int | None = None
        self._deleted_hooks = 0
        self._resume_at: int | None = None
        self._watched: Counter[Block] = Counter()
        self._transfers: Counter[Block] = Counter()
        self.core.hook_add(unicorn_const.UC_HOOK_BLOCK, self._enter)
        self._standby: int | None = None
        self.watch_alignment(alignment)

    def watch_alignment(self, watch: bool) -> None:
        """Watching slows the emulator tenfold. What it has found so far stays."""
        for hook in filter(None, (self._standby, self._watcher)):
            self.core.hook_del(hook)
        self._standby = self._watcher = None
        if watch:
            # Code that is translated while there is no such hook would never call one.
            self._standby = self.core.hook_add(_ACCESSES, self._access, begin=RETURN, end=RETURN)
        self.core.ctl_flush_tb()

    def function_at(self, address: int) -> str:
        return self._starts[bisect_right(self._starts, address, key=lambda s: s[0]) - 1][1]

    def instructions(self, block: Block) -> Iterator[Any]:
        """As Capstone gives them."""
        yield from self._decoder.disasm(bytes(self.core.mem_read(*block)), block.address)

    def call(self, function: str, *arguments: int) -> Trace:
        core, self._trace, self._block = self.core, Trace(), None
        core.mem_write(STACK_TOP - STACK_BYTES, _PAINT * STACK_BYTES)
        self._trace.result = self.run(function, *arguments)
        stack = core.mem_read(STACK_TOP - STACK_BYTES, STACK_BYTES)
        self._trace.stack_bytes = len(stack.lstrip(_PAINT))
        return self._trace

    def unaligned(self, block: Block) -> float:
        """The bus transfers that unaligned accesses add to a run of the block, on average."""
        return self._transfers[block] / (self._watched[block] or 1)

    def _run_from(self, address: int, seconds: int) -> None:
        self._resume_at = address
        while (start := self._resume_at) is not None:
            self._resume_at, self._deleted_hooks = None, 0
            super()._run_from(start, seconds)

    def _enter(self, core: Uc, address: int, size: int, _data: None) -> None:
        block = Block(address, size)
        # Until it next stops, Unicorn walks over every deleted hook at each access.
        if self._deleted_hooks > _MOST_DELETED_HOOKS and not self._may_be_in_predicate():
            self._resume_at = address
            core.emu_stop()
            return
        self._trace.edges[self._block, block] += 1
        self._block = block
        if self._standby and self._watched[block] < _WATCHED_RUNS:
            self._watched[block] += 1
            self._watcher = self._watcher or self.core.hook_add(_ACCESSES, self._access)
        elif self._watcher:
            self._watcher = self.core.hook_del(self._watcher)
            self._deleted_hooks += 1

    def _access(self, core: Uc, _kind: int, address: int, size: int, *_rest: object) -> None:
        assert self._block
        if self._may_be_in_predicate():
            # To call this hook, Unicorn sets the state of an IT block, and never clears it.
            status = core.reg_read(arm_const.UC_ARM_REG_XPSR)
            core.reg_write(arm_const.UC_ARM_REG_XPSR, status & ~_PREDICATE_BITS)
        if address % size and size <= 4:
            # An odd word goes as a byte, a halfword and a byte.
            self._transfers[self._block] += 2 if size == 4 and address % 2 else 1

    def _may_be_in_predicate(self) -> bool:
        return self._block is not None and self._predicated(self._block)

    def _has_predicate(self, block: Block) -> bool:
        return any(found.id == capstone.arm_const.ARM_INS_IT for found in self.instructions(block))
