"""Where compiled kernels are kept."""

from __future__ import annotations

from pathlib import Path

from .._native import triton_caches


def caches() -> list[Path]:
    """Those of Triton's cache and of Inductor's that exist, as in `scratchlint.lint(caches())`."""
    return triton_caches()
