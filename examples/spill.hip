// Each thread keeps a tile of sums in registers. It needs no ROCm headers.
#define __global__ __attribute__((global))
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))

constexpr int TILE = 12;

__global__ void outer(const float *rows, const float *columns, float *out, int depth) {
  unsigned lane = __builtin_amdgcn_workitem_id_x();
  float sums[TILE][TILE] = {};
  for (int step = 0; step < depth; step++) {
    const float *row = rows + (step * 256 + lane) * TILE;
    const float *column = columns + (step * 256 + lane) * TILE;
#pragma unroll
    for (int i = 0; i < TILE * TILE; i++)
      sums[i / TILE][i % TILE] += row[i / TILE] * column[i % TILE];
  }
#pragma unroll
  for (int i = 0; i < TILE * TILE; i++)
    out[i * 256 + lane] = sums[i / TILE][i % TILE];
}
