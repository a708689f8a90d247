"""Loads PTI as PyTorch does: its native library is linked to it, with a run path to intel-pti."""

import ctypes
from pathlib import Path

_library = Path(__file__).parent / "lib" / "libkineto.so"
_kineto = ctypes.CDLL(str(_library))


def profile():
    # The library is the sample vec_sqadd, which finds its kernels through its first argument.
    assert _kineto.main(1, (ctypes.c_char_p * 2)(bytes(_library), None)) == 0
