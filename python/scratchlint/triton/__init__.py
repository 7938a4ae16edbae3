"""Checks Triton's kernels before they launch. Importing this imports Triton, which must be 3.2 or later.

- `check(kernel)` lints one compiled kernel.
- `@prune` over `@triton.autotune` drops the configurations that do not fit or that spill much.
- `watch()` checks every kernel before its first launch.
- `advise(kernel)` compiles it with other `num_warps`, `num_stages` and `waves_per_eu`.
- `without_gpu("MI300X")` lets Triton compile for a device that is not there, and `Tensor` stands for a tensor.
- `caches()` names the folders in which Triton and PyTorch keep compiled kernels.
"""

from .._commands import advise
from ._caches import caches
from ._driver import AbsentGpu, Tensor, without_gpu
from ._pruning import Candidate, Pruning, prune
from ._watching import KernelRefused, KernelWarning, Watch, check, watch

__all__ = [
    "AbsentGpu",
    "Candidate",
    "KernelRefused",
    "KernelWarning",
    "Pruning",
    "Tensor",
    "Watch",
    "advise",
    "caches",
    "check",
    "prune",
    "watch",
    "without_gpu",
]
