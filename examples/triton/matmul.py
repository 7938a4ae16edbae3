"""A matrix product in tiles of M by N, K deep."""

import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def matmul(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.tensor, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr
) -> None:
    tl.static_assert(M >= 16, "tiles are too small")
    rows = tl.program_id(0) * M + tl.arange(0, M)[:, None]
    columns = tl.program_id(1) * N + tl.arange(0, N)[None, :]
    left = a + rows * size + tl.arange(0, K)[None, :]
    right = b + tl.arange(0, K)[:, None] * size + columns
    total = tl.zeros((M, N), tl.float32)
    for _ in range(0, size, K):
        total += tl.dot(tl.load(left), tl.load(right))
        left += K
        right += K * size
    tl.store(c + rows * size + columns, total)
