"""Which Triton is installed."""

import triton

VERSION = tuple(int(number) for number in triton.__version__.split(".")[:2])

if VERSION < (3, 2):
    raise ImportError(f"scratchlint.triton needs Triton 3.2 or later; with {triton.__version__}, lint its cache")
