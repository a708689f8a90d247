"""Runs the `pti-trace` of this package, which checks the options and makes every report."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from ._library import prefix
from ._system import system

# The statuses for arguments that cannot be parsed, and for options that `run` refuses.
_REFUSED = (2, 125)


class Printed(NamedTuple):
    text: str
    warnings: list[str]


def pti_trace(*arguments: str | Path) -> Printed:
    """Raise ValueError for arguments that it refuses, and RuntimeError if it fails."""
    done = subprocess.run(
        [prefix() / system.PROGRAM, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        creationflags=system.HIDDEN,
        check=False,
    )
    lines = [line.removeprefix("pti-trace: ") for line in done.stderr.splitlines()]
    # In a program that ignores SIGCHLD, every status reads as 0.
    has_failed = done.returncode != 0 or any(line.startswith("error: ") for line in lines)
    if not has_failed:
        warnings = [line for line in lines if line.startswith("warning: ")]
        return Printed(done.stdout, [line.removeprefix("warning: ") for line in warnings])
    message = "\n".join(lines).removeprefix("error: ")
    is_refusal = arguments[0] == "run" or "\n\nFor more" in message
    if done.returncode in _REFUSED or (done.returncode == 0 and is_refusal):
        # The rest is advice for a user of the command line.
        raise ValueError(message.partition("\n\nUsage:")[0].partition("\n\nFor more")[0])
    raise RuntimeError(message or f"pti-trace ended with status {done.returncode}")
