"""Checks Triton's kernels before they launch. Importing this imports Triton.

- `check(kernel)` lints one compiled kernel.
- `@prune` over `@triton.autotune` drops the configurations that do not fit or that spill much.
- `watch()` checks every kernel as it is compiled.
- `advise(kernel)` compiles it with other `num_warps`, `num_stages` and `waves_per_eu`.
"""

from .._commands import advise
from ._pruning import Candidate, Pruning, prune
from ._watching import KernelRefused, KernelWarning, Watch, check, watch

__all__ = ["Candidate", "KernelRefused", "KernelWarning", "Pruning", "Watch", "advise", "check", "prune", "watch"]
