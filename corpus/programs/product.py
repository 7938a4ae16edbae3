"""Compiles a matrix product for gfx942 with the given number of stages, and prints the LDS that it is launched with."""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def product(left: tl.tensor, right: tl.tensor, out: tl.tensor, steps: tl.tensor) -> None:
    rows, columns, inner = tl.arange(0, 128), tl.arange(0, 256), tl.arange(0, 64)
    total = tl.zeros((128, 256), tl.float32)
    for step in range(steps):
        a = tl.load(left + rows[:, None] * 4096 + inner[None, :] + step * 64)
        b = tl.load(right + (inner[:, None] + step * 64) * 4096 + columns[None, :])
        total += tl.dot(a, b)
    tl.store(out + rows[:, None] * 4096 + columns[None, :], total)


source = ASTSource(
    product,
    {"left": "*fp16", "right": "*fp16", "out": "*fp32", "steps": "i32"},
    attrs={(position,): [["tt.divisibility", 16]] for position in range(3)},
)
options = {"num_warps": 8, "num_stages": int(sys.argv[1])}
print(triton.compile(source, target=GPUTarget("hip", "gfx942", 64), options=options).metadata.shared)
