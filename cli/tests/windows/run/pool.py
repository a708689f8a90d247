"""Starts Level Zero through ctypes, here and in a worker, and then runs a program."""

import ctypes
import multiprocessing
import subprocess
import sys


def count_drivers(path: str) -> None:
    loader = ctypes.CDLL(path)
    assert loader.zeInit(0) == 0
    assert loader.zeDriverGet(ctypes.byref(ctypes.c_uint32(0)), None) == 0


if __name__ == "__main__":
    loader, steps = sys.argv[1:]
    count_drivers(loader)
    worker = multiprocessing.Process(target=count_drivers, args=[loader])
    worker.start()
    worker.join()
    subprocess.run([steps, "open", "increment", "6"], check=True)
    sys.exit(4)
