"""Loads PTI as Triton's Proton does: an installed intel-pti overrides the user's variable."""

import ctypes
import os
from importlib import metadata
from pathlib import Path

_library = Path(__file__).parent / "lib" / "libproton.so"


def profile():
    for package in metadata.distributions(name="intel-pti"):
        for file in package.files:
            if file.name == "libpti_view.so":
                os.environ["TRITON_XPUPTI_LIB_PATH"] = str(Path(file.locate()).parent.resolve())
    ctypes.CDLL(str(_library)).profile(bytes(_library))
