"""Pushes an id through the first library that is named, and pops it through the second."""

import ctypes
import sys

CUSTOM_0 = 2
first, second = (ctypes.CDLL(name) for name in sys.argv[1:])
popped = ctypes.c_uint64()
assert first.ptiViewPushExternalCorrelationId(CUSTOM_0, ctypes.c_uint64(42)) == 0
second.ptiViewPopExternalCorrelationId(CUSTOM_0, ctypes.byref(popped))
print(popped.value)
