"""The one engine of this process, which keeps its workers between calls."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

from ._native import Engine

WORKER = "scratchlint-llvm"

# By process ID. A forked child must neither use nor stop its parent's workers, so no entry is ever removed.
_engines: dict[tuple[int, str | None], Engine] = {}


def engine() -> Engine:
    worker = os.environ.get("SCRATCHLINT_WORKER") or _installed_worker()
    key = (os.getpid(), worker)
    return _engines.get(key) or _engines.setdefault(key, Engine(worker))


@cache
def _installed_worker() -> str | None:
    """The worker that came with this package, whose folder need not be on PATH."""
    from importlib import metadata  # Slow to import.

    site = Path(__file__).absolute().parent.parent
    installs = metadata.distributions(name="scratchlint", path=[str(site)])
    recorded = [site / file for install in installs for file in install.files or [] if file.name == WORKER]
    # `pip install --target` moves programs after it has recorded them.
    return next((os.path.normpath(path) for path in [site / "bin" / WORKER, *recorded] if path.is_file()), None)
