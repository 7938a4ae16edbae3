"""Compiles one Triton kernel for gfx942 into Triton's cache. No GPU is needed.

Usage: compile.py BLOCK_SIZE
"""

import os
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, CompiledKernel


@triton.jit  # type: ignore[untyped-decorator]
def softmax(values: tl.tensor, BLOCK: tl.constexpr) -> None:
    row = values + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    loaded = tl.load(row)
    powers = tl.exp(loaded - tl.max(loaded, 0))
    tl.store(row, powers / tl.sum(powers, 0))


def compiled(block_size: int) -> CompiledKernel:
    # Triton 3.9 warns unless this is chosen.
    os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")
    source = ASTSource(softmax, {"values": "*fp32", "BLOCK": "constexpr"}, {"BLOCK": block_size})
    return triton.compile(source, target=GPUTarget("hip", "gfx942", 64), options={"num_warps": 16})


if __name__ == "__main__":
    compiled(int(sys.argv[1]))
