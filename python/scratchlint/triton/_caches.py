"""Where compiled kernels are kept."""

from __future__ import annotations

import getpass
import os
import re
import tempfile
from pathlib import Path


def caches() -> list[Path]:
    """Those of Triton's cache and of Inductor's that exist, as in `scratchlint.lint(caches())`."""
    if named := os.environ.get("TRITON_CACHE_DIR"):
        folders = [Path(named)]
    else:
        home = Path(os.environ.get("TRITON_HOME") or Path.home())
        folders = [home / ".triton/cache"]
    # Inductor sets TRITON_CACHE_DIR to a folder within its own as it compiles.
    inductors = _inductors_cache() / "triton"
    folders = [folder for folder in folders if not folder.is_relative_to(inductors)]
    return [folder for folder in [*folders, inductors] if folder.is_dir()]


def _inductors_cache() -> Path:
    if named := os.environ.get("TORCHINDUCTOR_CACHE_DIR"):
        return Path(named).absolute()
    try:
        user = re.sub(r'[\\/:*?"<>|]', "_", getpass.getuser())
    except (KeyError, OSError):
        user = f"uid_{os.getuid()}"
    return Path(tempfile.gettempdir(), f"torchinductor_{user}")
