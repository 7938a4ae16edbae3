"""The least of a driver that lets Triton compile, tune and "launch" with no GPU. Nothing is executed."""

import os
from collections.abc import Callable
from types import SimpleNamespace

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

LDS_BYTES: int = 65536


class Driver:
    """An MI300X. `launched` has the metadata of each launch."""

    def __init__(self) -> None:
        self.launched: list[object] = []
        self.utils = SimpleNamespace(
            get_device_properties=lambda device: {"max_shared_mem": LDS_BYTES},
            load_binary=lambda *arguments: (1, 1, 0, 0, 1024),
            unload_module=lambda module: None,
        )

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("hip", "gfx942", 64)

    def launcher_cls(self, source: object, metadata: object) -> Callable[..., None]:
        return lambda *arguments: self.launched.append(metadata)

    def get_benchmarker(self) -> Callable[..., list[float]]:
        def once(launch: Callable[[], None], quantiles: tuple[float, ...]) -> list[float]:
            launch()
            return [1.0] * len(quantiles)

        return once


class Tensor:
    """In place of a tensor of PyTorch's."""

    def __init__(self, dtype: tl.dtype = tl.float16) -> None:
        self.dtype = dtype

    def data_ptr(self) -> int:
        return 0

    def ptr_range(self) -> int:
        return 0


def pretend() -> Driver:
    """Makes a new stand-in Triton's driver."""
    # Triton 3.9 warns unless this is chosen.
    os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")
    driver = Driver()
    triton.runtime.driver.set_active(driver)
    return driver
