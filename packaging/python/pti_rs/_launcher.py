"""The `pti-trace` on the PATH. The real one has to stay beside its libraries."""

import os
import signal
import sys
from pathlib import Path

from . import prefix


def main() -> None:
    """Become the real program, undoing what Python's start would pass on to the traced one."""
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    # As it was before Python set LC_CTYPE.
    entries = Path("/proc/self/environ").read_bytes().split(b"\0")
    parts = (entry.partition(b"=") for entry in entries)
    environment = {name: value for name, _, value in parts if name}
    program = str(prefix() / "bin" / "pti-trace")
    os.execve(program, [program, *sys.argv[1:]], environment)
