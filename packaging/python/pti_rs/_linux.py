"""The package's files and the process's libraries, on Linux."""

import ctypes
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

assert sys.platform == "linux"

LIBRARY_FOLDER = "lib"
LIBRARIES = ("libpti_view.so.1", "libpti_view.so.0")
AGENT = "lib/pti-trace/libpti_trace_agent.so"
PROGRAM = "bin/pti-trace"

# How the names of some libraries begin.
ANY_PTI = "libpti_view.so"
ANY_SYCL_ADAPTER = "libur_adapter_"

# The `creationflags` of a child that the user is not to see.
HIDDEN = 0


def find_loaded(name: str) -> ctypes.PyDLL | None:
    """Return the library with this SONAME or path, if it is loaded."""
    try:
        return ctypes.PyDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return None


def loaded_files(start: str) -> list[str]:
    """Return the paths of the files in this process's memory whose names begin so."""
    lines = Path("/proc/self/maps").read_bytes().splitlines()
    wanted = b"/" + start.encode()
    return sorted({os.fsdecode(line.split(None, 5)[-1]) for line in lines if wanted in line})


def become(program: str) -> NoReturn:
    """Become a program with our arguments, undoing what Python's start would pass on to it."""
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    # As it was before Python set LC_CTYPE.
    entries = Path("/proc/self/environ").read_bytes().split(b"\0")
    parts = (entry.partition(b"=") for entry in entries)
    environment = {name: value for name, _, value in parts if name}
    os.execve(program, [program, *sys.argv[1:]], environment)
