"""Runs a harness in Bochs as if it were a process: `python relay.py IMAGE`."""

import os
import sys
from pathlib import Path

from asmloom.verify.x86.bochs import RUNNING, booted

INBOX, OUTBOX = 0x2000000, 0x3000000


def relay(image):
    with booted(image.read_bytes()) as machine:
        while (status := machine.run()) == RUNNING:
            length = int.from_bytes(machine.read(OUTBOX, 4), "little")
            sys.stdout.buffer.write(machine.read(OUTBOX + 4, length))
            sys.stdout.buffer.flush()
            if not (request := os.read(0, 1 << 20)):
                return
            machine.write(INBOX, len(request).to_bytes(4, "little") + request)
    sys.exit(f"the harness took exception {status}")


if __name__ == "__main__":
    relay(Path(sys.argv[1]))
