"""What the test cases share. `GPU_LIBRARY` is the path of the build of gpu.c."""

import csv
import ctypes
import os
import tempfile
from collections import Counter
from pathlib import Path


def open_gpu():
    gpu = ctypes.CDLL(os.environ["GPU_LIBRARY"])
    gpu.open_gpu(os.fsencode(os.environ["GPU_LIBRARY"]))
    return gpu


def rows(profile, kind):
    """The rows of one kind in the CSV timeline, by their start."""
    with tempfile.TemporaryDirectory() as folder:
        profile.save(Path(folder, "rows.csv"))
        with Path(folder, "rows.csv").open(encoding="utf-8", newline="") as file:
            found = [row for row in csv.DictReader(file) if row["kind"] == kind]
    return sorted(found, key=lambda row: int(row["start_ns"]))


def kernels(profile):
    return Counter(row["name"] for row in rows(profile, "kernel"))


def leftovers():
    """The files in `TMPDIR`, which is this process's own."""
    return os.listdir(tempfile.gettempdir())
