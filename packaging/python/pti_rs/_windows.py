"""The package's files and the process's libraries, on Windows."""

import ctypes
import os
import re
import signal
import struct
import subprocess
import sys
from ctypes import wintypes
from typing import NoReturn

assert sys.platform == "win32"

LIBRARY_FOLDER = "bin"
LIBRARIES = ("pti_view-1.dll", "pti_view-0.dll")
AGENT = "lib/pti-trace/pti_trace_agent.dll"
PROGRAM = "bin/pti-trace.exe"

# How the names of some libraries begin.
ANY_PTI = "pti_view"
ANY_SYCL_ADAPTER = "ur_adapter_"

# The `creationflags` of a child that the user is not to see.
HIDDEN = subprocess.CREATE_NO_WINDOW

_LONGEST_PATH = 32768
_THIS_PROCESS = wintypes.HANDLE(-1)
_PROCESS_TERMINATE, _PROCESS_SET_QUOTA = 0x1, 0x100
_JOB_EXTENDED_LIMITS = 9
_JOB_SILENT_BREAKAWAY_OK, _JOB_KILL_ON_CLOSE = 0x1000, 0x2000

# Not `ctypes.windll`, whose functions all packages share.
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)


def find_loaded(name: str) -> ctypes.PyDLL | None:
    """Return the DLL with this name or path, if it is loaded. It then stays loaded."""
    module = wintypes.HMODULE()
    is_loaded = _kernel.GetModuleHandleExW(0, name, ctypes.byref(module))
    return ctypes.PyDLL(name, handle=module.value) if is_loaded else None


def loaded_files(start: str) -> list[str]:
    """Return the paths of the DLLs in this process whose names begin so."""
    path, found = ctypes.create_unicode_buffer(_LONGEST_PATH), []
    for module in _modules():
        is_named = _kernel.GetModuleFileNameW(wintypes.HMODULE(module), path, len(path))
        if is_named and os.path.basename(path.value).lower().startswith(start):
            found.append(path.value)
    return sorted(found)


def _modules() -> list[int]:
    needed = wintypes.DWORD(4096)
    while True:
        modules = (wintypes.HMODULE * (needed.value // ctypes.sizeof(wintypes.HMODULE)))()
        size = ctypes.sizeof(modules)
        if not _kernel.K32EnumProcessModules(_THIS_PROCESS, modules, size, ctypes.byref(needed)):
            raise ctypes.WinError(ctypes.get_last_error())
        if needed.value <= size:
            return [module for module in modules if module]


def become(program: str) -> NoReturn:
    """Run a program with our arguments, and end as it does. Windows cannot replace a process."""
    # The console tells the child too, which decides what happens.
    for key in (signal.SIGINT, signal.SIGBREAK):
        signal.signal(key, signal.SIG_IGN)
    child = subprocess.Popen(f'"{program}" {_arguments_as_written()}', close_fds=False)
    _kill_at_our_end(child.pid)
    # Python takes only a signed status.
    sys.exit(ctypes.c_int32(child.wait()).value)


def _arguments_as_written() -> str:
    """Return `sys.argv[1:]` with the user's own quotes, which matter to programs such as `cmd`."""
    _kernel.GetCommandLineW.restype = wintypes.LPWSTR
    # The words before them are Python, its options and the script. None has an escaped quote.
    word, count = r'(?:"[^"]*"|[^" \t])+[ \t]*', len(sys.orig_argv) - len(sys.argv[1:])
    return re.sub(word, "", _kernel.GetCommandLineW(), count=count)


def _kill_at_our_end(pid: int) -> None:
    """Put a process, but not its children, into a job whose handle we never close."""
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE
    job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
    # A JOBOBJECT_EXTENDED_LIMIT_INFORMATION that has only its LimitFlags.
    limits = struct.pack("16xI124x", _JOB_KILL_ON_CLOSE | _JOB_SILENT_BREAKAWAY_OK)
    _kernel.SetInformationJobObject(job, _JOB_EXTENDED_LIMITS, limits, len(limits))
    process = _kernel.OpenProcess(_PROCESS_TERMINATE | _PROCESS_SET_QUOTA, False, pid)
    # This fails for a process that has ended already.
    _kernel.AssignProcessToJobObject(job, wintypes.HANDLE(process))
