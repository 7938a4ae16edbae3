// Matrix products and attention, with a tile of sums in each lane.
#include "prelude.h"

template <class T, int M, int N>
__global__ __launch_bounds__(BLOCK) void product(const T *__restrict a, const T *__restrict b, T *c, int depth) {
  __shared__ T left[4][32 * M], right[4][32 * N];
  T sums[M][N] = {};
  int row = lane() / 32, column = lane() % 32;
  for (int start = 0; start < depth; start += 4) {
    for (int i = lane(); i < 4 * 32 * M; i += BLOCK) left[0][i] = a[start * 32 * M + i];
    for (int i = lane(); i < 4 * 32 * N; i += BLOCK) right[0][i] = b[start * 32 * N + i];
    barrier();
    ROLLED for (int k = 0; k < 4; k++)
      UNROLL for (int i = 0; i < M; i++)
        UNROLL for (int j = 0; j < N; j++) sums[i][j] += left[k][row * M + i] * right[k][j * 32 + column];
    barrier();
  }
  UNROLL for (int i = 0; i < M; i++)
    UNROLL for (int j = 0; j < N; j++) c[(row * M + i) * depth + j * 32 + column] = sums[i][j];
}

typedef _Float16 Pair __attribute__((ext_vector_type(2)));

// The query is packed, two halves to a register.
template <int D>
__global__ __launch_bounds__(BLOCK) void attend(const Pair *queries, const Pair *keys, float *out, int length) {
  __shared__ Pair key[D / 2], value[D / 2];
  Pair query[D / 2];
  float sums[D] = {}, highest = -1e30f, total = 0;
  UNROLL for (int i = 0; i < D / 2; i++) query[i] = queries[thread() * (D / 2) + i];
  for (int position = 0; position < length; position++) {
    if (lane() < D / 2) key[lane()] = keys[position * D + lane()], value[lane()] = keys[position * D + D / 2 + lane()];
    barrier();
    Pair dot = 0;
    UNROLL for (int i = 0; i < D / 2; i++) dot += query[i] * key[i];
    float score = dot.x + dot.y, top = __builtin_fmaxf(highest, score);
    float keep = __builtin_amdgcn_exp2f(highest - top), weight = __builtin_amdgcn_exp2f(score - top);
    UNROLL for (int i = 0; i < D; i++) sums[i] = sums[i] * keep + weight * value[i / 2][i % 2];
    total = total * keep + weight, highest = top;
    barrier();
  }
  UNROLL for (int i = 0; i < D; i++) out[thread() * D + i] = sums[i] / total;
}

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
typedef float Accumulator __attribute__((ext_vector_type(16)));

template <int M, int N>
__global__ __launch_bounds__(BLOCK) void on_matrix_cores(const float *a, const float *b, Accumulator *c, int depth) {
  Accumulator sums[M][N] = {};
  ROLLED for (int k = 0; k < depth; k++)
    UNROLL for (int i = 0; i < M; i++)
      UNROLL for (int j = 0; j < N; j++) {
        float left = a[(k * M + i) * 64 + lane()], right = b[(k * N + j) * 64 + lane()];
        sums[i][j] = __builtin_amdgcn_mfma_f32_32x32x2f32(left, right, sums[i][j], 0, 0, 0);
      }
  UNROLL for (int i = 0; i < M * N; i++) c[i * BLOCK + lane()] = sums[i / N][i % N];
}

template __global__ void on_matrix_cores<2, 2 + SHIFT>(const float *, const float *, Accumulator *, int);
template __global__ void on_matrix_cores<3, 4 + SHIFT>(const float *, const float *, Accumulator *, int);
#endif

template __global__ void product<float, 8, 6 + SHIFT>(const float *, const float *, float *, int);
template __global__ void product<float, 12, 12 + SHIFT>(const float *, const float *, float *, int);
template __global__ void product<double, 8, 10 + SHIFT>(const double *, const double *, double *, int);
template __global__ void attend<48 + 8 * SHIFT>(const Pair *, const Pair *, float *, int);
template __global__ void attend<128 + 16 * SHIFT>(const Pair *, const Pair *, float *, int);
