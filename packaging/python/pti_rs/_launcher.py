"""The `pti-trace` on the PATH. The real one has to stay beside its libraries."""

from . import prefix
from ._system import system


def main() -> None:
    system.become(str(prefix() / system.PROGRAM))
