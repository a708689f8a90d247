"""pti-rs, a drop-in replacement for Intel's libpti_view.so.

To profile with it in PyTorch or Triton's Proton, put this before they are imported:

    import pti_rs; pti_rs.activate()

To profile a part of any program:

    with pti_rs.profile() as p:
        with pti_rs.range("step"):
            ...
    print(p.summary())
"""

from ._library import activate as activate
from ._library import prefix as prefix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._profile import profile as profile
    from ._ranges import range as range
    from ._summary import Summary as Summary
else:
    # These are imported on first use, since each start of `pti-trace` would pay for them.
    _MODULES = {"profile": "._profile", "range": "._ranges", "Summary": "._summary"}

    def __getattr__(name: str) -> object:
        import importlib

        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(_MODULES[name], __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
