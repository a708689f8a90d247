"""Reads the CSV timeline into pandas."""

import importlib
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

# Every other column is text. Most cells of these are empty, so the types allow a missing value.
_INTEGERS = [
    *("start_ns", "duration_ns", "unix_ns", "queued_ns"),
    *("pid", "rank", "queue", "thread", "correlation", "result", "line"),
    *("bytes", "bytes_received", "local_memory_bytes", "private_bytes", "spill_bytes"),
    *("simd_width", "registers"),
]
_TYPES = {**dict.fromkeys(_INTEGERS, "Int64"), "communicator": "UInt64", "value": "float64"}

# The apostrophe that keeps a spreadsheet from running a name as a formula.
_GUARD = re.compile(r"^'(?=\s*[=+\-@])")


def import_pandas() -> Any:
    try:
        return importlib.import_module("pandas")
    except ImportError as error:
        raise ImportError(
            "to_pandas() needs pandas; run `pip install pandas`, or save the records as a .csv file",
            name="pandas",
        ) from error


def read(pandas: Any, path: Path) -> Any:
    columns = pandas.read_csv(path, nrows=0).columns
    frame = pandas.read_csv(
        path,
        dtype=defaultdict(lambda: "string", _TYPES),
        # A kernel or range may be called `null` or `NA`.
        keep_default_na=False,
        na_values={name: ["", "NaN"] if name == "value" else [""] for name in columns},
    )
    for name in columns.difference(list(_TYPES)):
        texts = frame[name].dropna().unique()
        if guarded := {text: text[1:] for text in texts if _GUARD.match(text)}:
            frame[name] = frame[name].replace(guarded)
    return frame
