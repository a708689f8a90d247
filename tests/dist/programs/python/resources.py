"""What this process holds. `held` gives its resident bytes, its open handles and its threads."""

import ctypes
import os
import struct
import sys
from pathlib import Path


def _on_linux():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * 4096, *(len(os.listdir(f"/proc/self/{it}")) for it in ("fd", "task"))


def _on_windows():
    kernel = ctypes.WinDLL("kernel32")
    # PROCESS_MEMORY_COUNTERS, for its WorkingSetSize.
    memory = ctypes.create_string_buffer(72)
    assert kernel.K32GetProcessMemoryInfo(ctypes.c_void_p(-1), memory, len(memory))
    # Wine's GetProcessHandleCount is always 0. Handles are small multiples of 4.
    flags = ctypes.byref(ctypes.c_uint32())
    handles = sum(kernel.GetHandleInformation(it, flags) != 0 for it in range(4, 1 << 14, 4))
    # A snapshot of all threads, and THREADENTRY32, for its th32OwnerProcessID.
    snapshot, entry = kernel.CreateToolhelp32Snapshot(4, 0), (ctypes.c_uint32 * 7)(28)
    threads, read = 0, kernel.Thread32First
    while read(snapshot, entry):
        threads, read = threads + (entry[3] == os.getpid()), kernel.Thread32Next
    kernel.CloseHandle(snapshot)
    return struct.unpack_from("16xQ", memory)[0], handles, threads


held = _on_linux if sys.platform == "linux" else _on_windows
