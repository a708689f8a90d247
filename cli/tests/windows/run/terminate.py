"""Calls Level Zero in the worker of a pool and in another Python, and terminates both."""

import ctypes
import multiprocessing
import subprocess
import sys


def count_drivers(path: str) -> None:
    loader = ctypes.CDLL(path)
    assert loader.zeInit(0) == 0
    assert loader.zeDriverGet(ctypes.byref(ctypes.c_uint32(0)), None) == 0


if __name__ == "__main__":
    loader, *is_child = sys.argv[1:]
    if is_child:
        count_drivers(loader)
        print(flush=True)
        sys.exit(input())
    with multiprocessing.Pool(1) as pool:
        pool.map(count_drivers, [loader] * 5)
    command = [sys.executable, "-B", *sys.argv, "child"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout and child.stdout.readline()
        child.terminate()
        child.wait()
