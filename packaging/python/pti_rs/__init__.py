"""pti-rs, a drop-in replacement for Intel's libpti_view.so.

To profile with it in PyTorch or Triton's Proton, put this before they are imported:

    import pti_rs; pti_rs.activate()
"""

import ctypes
import functools
import os
from pathlib import Path

__all__ = ["activate", "prefix"]

_SONAMES = ("libpti_view.so.1", "libpti_view.so.0")
_PROTON_FOLDER = "TRITON_XPUPTI_LIB_PATH"


def prefix() -> Path:
    """Return the folder that holds `lib`, `include`, `bin` and `env`."""
    return Path(__file__).resolve().parent


@functools.cache
def activate() -> None:
    """Make this process use pti-rs wherever it would use Intel's library.

    Raises RuntimeError if Intel's library is loaded already. A second call does nothing.
    """
    loaded = {soname: _find_loaded(soname) for soname in _SONAMES}
    for soname, library in loaded.items():
        if library and not hasattr(library, "ptixGetLastError"):
            raise RuntimeError(
                f"another {soname} is already loaded in this process; "
                "call pti_rs.activate() before importing torch or triton"
            )
    folder = prefix() / "lib"
    # A loaded library satisfies any later need of its SONAME, whatever the run path. Kept out of
    # the global scope, each serves only the clients that were built for its version.
    for soname, library in loaded.items():
        # Beside another installation's copy, ours would be a second tracer.
        if not library:
            ctypes.CDLL(str(folder / soname), os.RTLD_LOCAL)
    _pin_variable(_PROTON_FOLDER, str(folder))


def _find_loaded(soname: str) -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(soname, os.RTLD_NOLOAD)
    except OSError:
        return None


def _pin_variable(name: str, value: str) -> None:
    """Set a variable, and keep native code from seeing any later value that Python gives it.

    Proton points its variable at an installed `intel-pti` just before it opens the library.
    """
    os.environ[name] = value
    putenv = os.putenv

    def pinned(key: str | bytes, wanted: str | bytes, /) -> None:
        putenv(key, value if os.fsdecode(key) == name else wanted)

    os.putenv = pinned  # type: ignore[assignment]
