"""What the package needs from the operating system. Each system offers the same names."""

import sys

if sys.platform == "win32":
    from . import _windows as system
else:
    from . import _linux as system

__all__ = ["system"]
