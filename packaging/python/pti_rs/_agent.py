"""A recording of the agent, which is the library that writes the captures of `pti-trace`."""

import ctypes
import functools
import os
import shutil
import tempfile
from pathlib import Path

from ._library import prefix
from ._system import system


@functools.cache
def _agent() -> ctypes.CDLL:
    # In the global scope, it would stand in for functions of Level Zero and of PTI.
    agent = ctypes.CDLL(str(prefix() / system.AGENT), ctypes.RTLD_LOCAL)
    text, number = ctypes.c_char_p, ctypes.c_uint64
    agent.ptixRecordingStart.argtypes = [text, text, text, ctypes.c_size_t]
    agent.ptixRecordingStart.restype = number
    agent.ptixRecordingWarn.argtypes = [number, text]
    agent.ptixRecordingWarn.restype = None
    agent.ptixRecordingStop.argtypes = [number]
    agent.ptixRecordingStop.restype = number
    return agent


class Recording:
    """A client of the library, and the temporary folder of its capture.

    Both belong to the process that made them. A forked child leaves them alone.
    """

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="pti-profile-")).absolute()
        self.unfinished = 0
        self._owner = os.getpid()
        self._number = 0

    @property
    def is_running(self) -> bool:
        return self._number != 0

    @property
    def is_inherited(self) -> bool:
        return os.getpid() != self._owner

    def start(self, request: str) -> None:
        error = ctypes.create_string_buffer(4096)
        folder = bytes(self.folder)
        self._number = _agent().ptixRecordingStart(request.encode(), folder, error, len(error))
        if not self._number:
            raise RuntimeError(error.value.decode(errors="replace"))

    def warn(self, text: str) -> None:
        """Add a sentence to the summary."""
        _agent().ptixRecordingWarn(self._number, text.encode(errors="backslashreplace"))

    def stop(self) -> None:
        if self.is_running and not self.is_inherited:
            number, self._number = self._number, 0
            self.unfinished = _agent().ptixRecordingStop(number)

    def discard(self) -> None:
        if not self.is_inherited:
            self.stop()
            shutil.rmtree(self.folder, ignore_errors=True)
