#!/usr/bin/env python3
"""triton_kernels.py OUTDIR [GFX]: compiles three Triton kernels, with no GPU, to IR and code objects."""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def softmax(rows, out, width, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * width + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < width
    x = tl.load(rows + offsets, mask=inside, other=-float("inf")) * 1.3
    e = tl.exp(x - tl.max(x, axis=0))
    tl.store(out + offsets, e / tl.sum(e, axis=0), mask=inside)


@triton.jit
def matmul(a, b, out, depth, BLOCK: tl.constexpr):
    row, column = tl.arange(0, BLOCK)[:, None], tl.arange(0, BLOCK)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for k in range(0, depth, BLOCK):
        total += tl.dot(tl.load(a + row * depth + k + column), tl.load(b + (k + row) * BLOCK + column))
    tl.store(out + row * BLOCK + column, total.to(tl.float16) * 0.1)


@triton.jit
def normalize(values, out, width, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    x = tl.load(values + offsets, mask=offsets < width, other=float("nan"))
    tl.atomic_add(out + offsets, (tl.rsqrt(x.to(tl.float64) + 1e-5) * 0.7).to(tl.bfloat16) + 0.3)


def main(folder: Path, processor: str) -> None:
    target = GPUTarget("hip", processor, 64 if processor.startswith("gfx9") else 32)
    kernels = [
        (softmax, ["*fp32", "*fp32", "i32"], 256),
        (matmul, ["*fp16", "*fp16", "*fp16", "i32"], 32),
        (normalize, ["*bf16", "*bf16", "i32"], 128),
    ]
    for kernel, types, block in kernels:
        signature = dict(zip(kernel.arg_names, [*types, "constexpr"], strict=True))
        compiled = triton.compile(ASTSource(kernel, signature, {"BLOCK": block}), target=target)
        (folder / f"{kernel.__name__}.llir").write_text(compiled.asm["llir"])
        (folder / f"{kernel.__name__}.hsaco").write_bytes(compiled.asm["hsaco"])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "gfx942")
