"""Predicts, explains and gates the scratch, stack and LDS use of AMD GPU kernels.

Each function is the command of the same name. It takes a path, bytes, a compiled Triton kernel or a list of
those, and the command's options as keywords::

    lints = scratchlint.lint("kernels.hsaco", device="MI300X")
    if not lints.ok:
        print(lints)

`scratchlint.triton` has the helpers for Triton.
"""

import importlib
from typing import TYPE_CHECKING

from ._commands import advise, baseline, compare, diff, gate, lint, report, why
from ._native import __version__
from .results import Advice, Baseline, Comparison, Diff, Error, Gate, Lints, Report, Result, Why

__all__ = [
    "Advice",
    "Baseline",
    "Comparison",
    "Diff",
    "Error",
    "Gate",
    "Lints",
    "Report",
    "Result",
    "Why",
    "__version__",
    "advise",
    "baseline",
    "compare",
    "diff",
    "gate",
    "lint",
    "report",
    "why",
]

if TYPE_CHECKING:
    from . import triton as triton
else:

    def __getattr__(name: str) -> object:
        # Triton is optional, and slow to import.
        if name == "triton":
            return importlib.import_module(".triton", __name__)
        raise AttributeError(f"module 'scratchlint' has no attribute {name!r}")
