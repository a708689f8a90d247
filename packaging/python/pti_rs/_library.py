"""Finds and loads the library, and tells it from other PTI libraries in the process."""

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

from ._system import system

_NAME = system.LIBRARIES[0]
_PROTON_FOLDER = "TRITON_XPUPTI_LIB_PATH"

current: ctypes.PyDLL | None = None
"""The library that ranges go to, once there is one.

Its calls keep the interpreter's lock. Getting that back would take longer than they do.
"""

sycl_came_first = False
"""Whether SYCL had started when `activate` loaded the library. It looks for a tracer only then."""


def prefix() -> Path:
    """Return the folder that holds `lib`, `include`, `bin` and `env`."""
    return Path(__file__).resolve().parent


@functools.cache
def activate() -> None:
    """Make this process use pti-rs wherever it would use Intel's library.

    Raises RuntimeError if Intel's library is loaded already. A second call does nothing.
    """
    global current, sycl_came_first
    loaded = {name: system.find_loaded(name) for name in system.LIBRARIES}
    for name, library in loaded.items():
        if library and not _is_ours(library):
            raise RuntimeError(
                f"another {name} is already loaded in this process; "
                "call pti_rs.activate() before importing torch or triton"
            )
    sycl_came_first = not loaded[_NAME] and bool(system.loaded_files(system.ANY_SYCL_ADAPTER))
    folder = prefix() / system.LIBRARY_FOLDER
    # A loaded library satisfies any later need of its name, whatever the search path. Kept out of
    # the global scope, each serves only the clients that were built for its version.
    for name, library in loaded.items():
        # Beside another installation's copy, ours would be a second tracer.
        if not library:
            ctypes.CDLL(str(folder / name), ctypes.RTLD_LOCAL)
    _pin_variable(_PROTON_FOLDER, str(folder))
    current = system.find_loaded(_NAME)


def connect() -> None:
    """Set `current` if something may record: a loaded copy of pti-rs, or `pti-trace run`."""
    global current
    library = system.find_loaded(_NAME)
    if library and _is_ours(library):
        current = library
    elif launchers := os.environ.get("PTIX_TRACE_LIBRARY"):
        from urllib.parse import unquote_to_bytes

        # The agent chooses the same copy. Its link is gone if this process outlives `pti-trace`.
        path = os.fsdecode(unquote_to_bytes(launchers))
        current = ctypes.PyDLL(path, ctypes.RTLD_LOCAL) if os.path.exists(path) else None


def other_tracer() -> str | None:
    """Return the path of a loaded PTI library that does not lead to the tracer of `current`."""
    for path in system.loaded_files(system.ANY_PTI):
        library = system.find_loaded(path)
        if library and not _is_ours(library):
            return path
        if library and current and _tracer(library) != _tracer(current):
            return path
    return None


def _is_ours(library: ctypes.CDLL) -> bool:
    return hasattr(library, "ptixVersionString")


def _tracer(library: ctypes.CDLL) -> int | None:
    # The other names of the library leave this call to the tracer behind them, whose text it is.
    version = ctypes.CFUNCTYPE(ctypes.c_void_p)(("ptixVersionString", library))
    address: int | None = version()
    return address


def _pin_variable(name: str, value: str) -> None:
    """Set a variable, and keep native code from seeing any later value that Python gives it.

    Proton points its variable at an installed `intel-pti` just before it opens the library.
    """
    os.environ[name] = value
    putenv = os.putenv

    def pinned(key: Any, wanted: Any, /) -> None:
        putenv(key, value if os.fsdecode(key) == name else wanted)

    os.putenv = pinned
