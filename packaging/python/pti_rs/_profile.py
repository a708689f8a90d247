"""Profiles a part of this program."""

import os
import tempfile
import threading
import warnings
import weakref
from pathlib import Path
from typing import Any, final

from . import _frame, _library, _options
from ._agent import Recording
from ._command import pti_trace
from ._options import Texts
from ._summary import Summary

_LINE = "`import pti_rs; pti_rs.activate()`"
_SYCL_CAME_FIRST = (
    "SYCL had started before pti-rs was loaded, so its calls are missing. Its GPU work is here. "
    f"To get the calls too, run {_LINE} before the first use of the GPU."
)


@final
class profile:
    """Records what this process does on the GPU, in a `with` block or from `start` to `stop`.

    The keywords are the options of `pti-trace run`, and a wrong value raises ValueError. The
    records are kept in a temporary folder for as long as the profile lives, or until `close`.
    """

    def __init__(
        self,
        *,
        views: Texts = "all",
        kernel: Texts = (),
        exclude_kernel: Texts = (),
        stacks: bool = False,
        metrics: Texts = (),
        metrics_interval: float | str | None = None,
        kernel_metrics: Texts = (),
        stalls: bool = False,
    ) -> None:
        views = views if isinstance(views, str) else list(views)
        self._request = _options.request(
            views=views,
            kernel=kernel,
            exclude_kernel=exclude_kernel,
            stacks=stacks,
            metrics=metrics,
            metrics_interval=metrics_interval,
            kernel_metrics=kernel_metrics,
            stalls=stalls,
        )
        self._wants_sycl = _options.has_view(views, "runtime")
        self._has_unnamed_frames = bool(stacks)
        self._naming = threading.Lock()
        self._recording: Recording | None = None
        self._discard: weakref.finalize[[], profile] | None = None

    def __enter__(self) -> "profile":
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> "profile":
        """Start recording, and return this profile.

        Raises RuntimeError if there is no GPU, or if Intel's PTI library is loaded.
        """
        if self._recording:
            raise RuntimeError("a profile records only once; make another with pti_rs.profile()")
        _load_library()
        recording = Recording()
        discard = weakref.finalize(self, recording.discard)
        try:
            recording.start(self._request)
        except BaseException:
            discard()
            raise
        if _library.sycl_came_first and self._wants_sycl:
            recording.warn(_SYCL_CAME_FIRST)
        self._recording, self._discard = recording, discard
        return self

    def stop(self) -> None:
        """Stop recording, without waiting for the GPU. A second call does nothing."""
        recording = self._started()
        if not recording.is_running or recording.is_inherited:
            return
        if path := _library.other_tracer():
            text = (
                f"{path} was loaded during the profile. If it traced too, these records are wrong."
            )
            recording.warn(text)
        recording.stop()
        if path:
            warnings.warn(text, RuntimeWarning, stacklevel=2)

    def close(self) -> None:
        """Stop recording, and delete the records now."""
        if self._discard:
            self._discard()

    @property
    def unfinished(self) -> int:
        """How many operations had not finished at the stop. They have no records."""
        return self._stopped().unfinished

    def summary(self, *tables: str, all: bool = False) -> Summary:
        """Return the summary, or the tables with these names.

        With `all`, no table, row or name is left out or shortened.
        """
        chosen = [f"--table={name}" for name in tables]
        text = self._report(*chosen, *(["--all"] if all else []))

        def as_json() -> str | None:
            return self._report(*chosen, "--format=json") if self._has_records() else None

        return Summary(text, as_json, is_whole=all or bool(tables))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a timeline as `.pftrace`, `.json` or `.csv`, or the capture as `.pticap`."""
        target = Path(path).resolve()
        if Path(path).suffix != ".pticap" or not target.is_file():
            self._report(f"--output={os.fspath(path)}")
            return
        # `pti-trace report` writes over no capture, since that could be its input.
        with tempfile.TemporaryDirectory(prefix=".pti-profile-", dir=target.parent) as folder:
            draft = Path(folder, "draft.pticap")
            self._report(f"--output={draft}")
            draft.replace(target)

    def to_pandas(self) -> Any:
        """Return the rows of the `.csv` timeline as a `pandas.DataFrame`."""
        pandas = _frame.import_pandas()
        with tempfile.TemporaryDirectory(prefix="pti-profile-") as folder:
            path = Path(folder, "records.csv")
            self._report(f"--output={path}")
            return _frame.read(pandas, path)

    def _report(self, *options: str) -> str:
        folder = self._stopped().folder
        if not self._has_records():
            raise RuntimeError("this profile is closed")
        problems = self._name_frames(folder)
        printed = pti_trace("report", *options, folder)
        for text in problems + printed.warnings:
            warnings.warn(text, RuntimeWarning, stacklevel=3)
        return printed.text

    def _name_frames(self, folder: Path) -> list[str]:
        """Name the native frames, once. That can take long, so it is not part of the stop."""
        with self._naming:
            if not self._has_unnamed_frames:
                return []
            printed = pti_trace("run", "--embedded=name-frames", "--", *folder.iterdir())
            self._has_unnamed_frames = False
            return printed.warnings

    def _has_records(self) -> bool:
        return self._discard is not None and self._discard.alive

    def _started(self) -> Recording:
        if not self._recording:
            raise RuntimeError("this profile has not been started")
        return self._recording

    def _stopped(self) -> Recording:
        recording = self._started()
        if recording.is_running and recording.is_inherited:
            raise RuntimeError("this profile belongs to the process that this one was forked from")
        if recording.is_running:
            raise RuntimeError("this profile is still recording; leave its block, or call stop()")
        return recording


def _load_library() -> None:
    """Load the library under all its names, so that no later import brings a second tracer."""
    _library.connect()
    if path := _library.other_tracer():
        raise RuntimeError(
            f"another PTI library is loaded, {path}, and two tracers would spoil each other's "
            f"records; run {_LINE} before importing torch or triton, in a notebook after a "
            "restart of its kernel"
        )
    _library.activate()
