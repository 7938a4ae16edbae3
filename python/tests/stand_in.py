"""The least of a driver that lets Triton compile, tune and "launch" with no GPU. Nothing is executed."""

from types import SimpleNamespace

import triton.language as tl
from triton.backends.compiler import GPUTarget

LDS_BYTES = 65536


class Driver:
    """An MI300X. `launched` has the metadata of each launch."""

    def __init__(self):
        self.launched = []
        self.utils = SimpleNamespace(
            get_device_properties=lambda device: {"max_shared_mem": LDS_BYTES},
            load_binary=lambda *arguments: (1, 1, 0, 0, 1024),
            unload_module=lambda module: None,
        )

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_current_target(self):
        return GPUTarget("hip", "gfx942", 64)

    def launcher_cls(self, source, metadata):
        return lambda *arguments: self.launched.append(metadata)

    def get_benchmarker(self):
        def once(launch, quantiles):
            launch()
            return [1.0] * len(quantiles)

        return once


class Tensor:
    def __init__(self, dtype=tl.float16):
        self.dtype = dtype

    def data_ptr(self):
        return 0

    def ptr_range(self):
        return 0
