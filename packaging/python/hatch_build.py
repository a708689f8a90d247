"""Adds the native files to the wheel.

`cargo xtask dist` hands over portable ones. For `pip install` of the source they are built here.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class NativeFiles(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("pti-rs has no editable install; leave out -e")
        tree = os.environ.get("PTI_RS_WHEEL_TREE") or self._build()
        local = "win_amd64" if sys.platform == "win32" else "linux_x86_64"
        platform = os.environ.get("PTI_RS_WHEEL_PLATFORM", local)
        build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"] = False
        for folder in Path(tree).iterdir():
            build_data["force_include"][str(folder)] = f"pti_rs/{folder.name}"

    def _build(self) -> str:
        if not shutil.which("cargo"):
            raise SystemExit("building pti-rs needs Rust, and `cargo` is not on the PATH")
        self._tree = tempfile.TemporaryDirectory()
        command = ["cargo", "run", "--locked", "--package", "dist", "--", self._tree.name]
        subprocess.run(command, cwd=self.root, check=True)
        return self._tree.name
