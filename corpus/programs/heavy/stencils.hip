// Stencils: one that marches through a volume with its planes in registers, and one that is flat and wide.
#include "prelude.h"

template <class T, int RADIUS, int FIELDS>
__global__ __launch_bounds__(BLOCK) void march(const T *__restrict in, T *__restrict out, const T *weights, int plane,
                                               int depth) {
  T queue[FIELDS][2 * RADIUS + 1];
  UNROLL for (int f = 0; f < FIELDS; f++)
    UNROLL for (int i = 1; i <= 2 * RADIUS; i++) queue[f][i] = in[(i * FIELDS + f) * plane + thread()];
  ROLLED for (int z = 2 * RADIUS; z < depth; z++)
    UNROLL for (int f = 0; f < FIELDS; f++) {
      UNROLL for (int i = 0; i < 2 * RADIUS; i++) queue[f][i] = queue[f][i + 1];
      int at = (z * FIELDS + f) * plane + thread();
      queue[f][2 * RADIUS] = in[at];
      T sum = queue[f][RADIUS] * queue[(f + 1) % FIELDS][RADIUS];
      UNROLL for (int r = 1; r <= RADIUS; r++) sum += weights[r] * (queue[f][RADIUS - r] + queue[f][RADIUS + r]);
      out[at] = sum;
    }
}

// Every load is used once, so the scheduler can keep few of them at a time.
template <int RADIUS>
__global__ __launch_bounds__(BLOCK) void blur(const float *__restrict in, float *__restrict out, int width) {
  float sum = 0;
  UNROLL for (int y = -RADIUS; y <= RADIUS; y++)
    UNROLL for (int x = -RADIUS; x <= RADIUS; x++) sum += in[thread() + y * width + x] * (1.0f / (1 + x * x + y * y));
  out[thread()] = sum;
}

// Here each is used twice: before the mean is known, and after.
template <int RADIUS>
__global__ __launch_bounds__(BLOCK) void contrast(const float *__restrict in, float *__restrict out, int width) {
  constexpr int SIDE = 2 * RADIUS + 1;
  float window[SIDE * SIDE], mean = 0, spread = 0;
  UNROLL for (int i = 0; i < SIDE * SIDE; i++) window[i] = in[thread() + i / SIDE * width + i % SIDE];
  UNROLL for (int i = 0; i < SIDE * SIDE; i++) mean += window[i] / (SIDE * SIDE);
  UNROLL for (int i = 0; i < SIDE * SIDE; i++) spread += __builtin_fabsf(window[i] - mean);
  out[thread()] = spread;
}

template __global__ void march<float, 4, 5 + SHIFT>(const float *, float *, const float *, int, int);
template __global__ void march<double, 5, 7 + SHIFT>(const double *, double *, const double *, int, int);
template __global__ void blur<6 + SHIFT>(const float *, float *, int);
template __global__ void contrast<3 + SHIFT>(const float *, float *, int);
template __global__ void contrast<6 + SHIFT>(const float *, float *, int);
