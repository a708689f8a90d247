"""Fills device memory in the workers of a pool, which are told to end, and then gets Ctrl-C."""

import multiprocessing
import os
import signal
import sys

from fill import fill

if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(fill, range(1, 21))
    fill(21)
    # Whoever runs the tests may ignore the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.kill(os.getpid(), signal.SIGINT)
    sys.stdin.read()
