"""The `pti-trace` on the PATH. The real one has to stay beside its libraries."""

import sys

from . import prefix
from ._system import system


def main() -> None:
    system.become([str(prefix() / system.PROGRAM), *sys.argv[1:]])
