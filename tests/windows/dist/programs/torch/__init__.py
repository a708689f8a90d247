"""Loads PTI as PyTorch does: its own DLL imports it, and `Library\\bin` is searched."""

import ctypes
import os
import sys
from pathlib import Path

os.add_dll_directory(str(Path(sys.exec_prefix, "Library", "bin")))
kineto = ctypes.CDLL(str(Path(__file__).parent / "lib" / "torch_cpu.dll"))
kineto.version.restype = ctypes.c_char_p
