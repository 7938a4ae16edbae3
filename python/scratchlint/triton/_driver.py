"""The least of a driver that lets Triton compile and tune for a GPU that is not there."""

from __future__ import annotations

import os
from functools import cache
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any, Callable

import triton.language as tl
from triton.backends import backends
from triton.backends.compiler import GPUTarget
from triton.runtime import driver

from .._commands import lint, report
from ._version import VERSION

_EMPTY_KERNEL = b'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k() { ret void }\n'
_MOST_THREADS = 1024
_numbers: dict[str, int] = {}


def without_gpu(device: str) -> AbsentGpu:
    """Makes Triton compile for `device`, such as "MI300X" or "gfx942". Launches then do nothing.

    This lasts until the result's `stop()`, or to the end of a `with` block.
    """
    is_processor = device.lower().startswith("gfx") and ":" not in device
    if is_processor:
        kernel = report(_EMPTY_KERNEL, cpu=device.lower(), config=os.devnull).kernels[0]
    else:
        kernel = report(_EMPTY_KERNEL, device=device, config=os.devnull).kernels[0]
    return AbsentGpu(GPUTarget("hip", kernel.target.partition(":")[0], kernel.wave_size))


class AbsentGpu:
    """Triton's driver while there is no GPU. `launched` has each kernel's metadata, as it would have been launched."""

    def __init__(self, target: GPUTarget) -> None:
        self.target = target
        self.launched: list[Any] = []
        self.utils = SimpleNamespace(
            get_device_properties=lambda device: {"max_shared_mem": _lds_bytes(target.arch)},
            load_binary=_load_binary,
            unload_module=lambda module: None,
        )
        # Reading `active` would look for a real GPU, in the releases that have this field.
        self._field = "_active" if hasattr(driver, "_active") else "active"
        self._earlier = getattr(driver, self._field)
        driver.set_active(self)
        backend = backends["amd"].compiler
        if hasattr(backend, "is_within_2gb") and not find_spec("torch"):
            # In some releases this imports PyTorch, even for an argument that tells its own size.
            backend.is_within_2gb = staticmethod(_is_within_2gb)

    def stop(self) -> None:
        """Gives Triton its earlier driver back."""
        if getattr(driver, self._field) is self:
            driver.set_active(self._earlier)

    def __enter__(self) -> AbsentGpu:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def get_current_device(self) -> int:
        """Triton keeps compiled kernels by this number, so each processor has its own, which no real GPU has."""
        return _numbers.setdefault(self.target.arch, -1 - len(_numbers))

    def get_current_stream(self, device: int) -> int:
        return 0

    def get_current_target(self) -> GPUTarget:
        return self.target

    def launcher_cls(self, source: object, metadata: object) -> Callable[..., None]:
        return lambda *arguments: self.launched.append(metadata)

    def get_benchmarker(self) -> Callable[..., list[float]]:
        """To an autotuner, all configurations that launch take the same time."""

        def once(launch: Callable[[], None], quantiles: tuple[float, ...]) -> list[float]:
            launch()
            return [1.0] * len(quantiles)

        return once


class Tensor:
    """An argument in place of one of PyTorch's tensors. It is aligned, and smaller than 2 GiB."""

    def __init__(self, dtype: Any = tl.float16) -> None:
        self.dtype = dtype

    def data_ptr(self) -> int:
        return 0

    def ptr_range(self) -> int:
        return 0


def _is_within_2gb(argument: Any) -> bool:
    return hasattr(argument, "ptr_range") and argument.ptr_range() < 1 << 31


def _load_binary(*arguments: object) -> tuple[int, ...]:
    """The module, the function, its registers and its spills; in later releases, also its largest block."""
    return (1, 1, 0, 0, _MOST_THREADS) if VERSION >= (3, 4) else (1, 1, 0, 0)


@cache
def _lds_bytes(processor: str) -> int:
    """The most LDS of a block, which is the most for which `lint` passes a launch."""

    def is_refused(kibibytes: int) -> bool:
        return not lint(_EMPTY_KERNEL, cpu=processor, dynamic_lds=1024 * kibibytes, config=os.devnull).ok

    return 1024 * next(size for size in range(32, 1024, 32) if is_refused(size + 1))
