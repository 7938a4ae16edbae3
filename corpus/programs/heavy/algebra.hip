// Small dense algebra, fully unrolled, with one problem in each lane.
#include "prelude.h"

template <class T, int N> __global__ __launch_bounds__(BLOCK) void solve(T *matrices, T *sides, int count) {
  T a[N][N], b[N];
  UNROLL for (int i = 0; i < N * N; i++) a[i / N][i % N] = matrices[i * count + thread()];
  UNROLL for (int i = 0; i < N; i++) b[i] = sides[i * count + thread()];
  UNROLL for (int k = 0; k < N; k++) {
    T pivot = 1 / a[k][k];
    UNROLL for (int i = k + 1; i < N; i++) {
      T factor = a[i][k] * pivot;
      UNROLL for (int j = k + 1; j < N; j++) a[i][j] -= factor * a[k][j];
      b[i] -= factor * b[k];
    }
    a[k][k] = pivot;
  }
  UNROLL for (int i = N - 1; i >= 0; i--) {
    UNROLL for (int j = i + 1; j < N; j++) b[i] -= a[i][j] * b[j];
    sides[i * count + thread()] = b[i] *= a[i][i];
  }
}

template <class T, int N> __global__ __launch_bounds__(BLOCK) void power(T *matrices, int squarings) {
  T a[N][N], *own = matrices + thread() * N * N;
  UNROLL for (int i = 0; i < N * N; i++) a[i / N][i % N] = own[i];
  ROLLED for (int step = 0; step < squarings; step++) {
    T square[N][N] = {};
    UNROLL for (int i = 0; i < N; i++)
      UNROLL for (int j = 0; j < N; j++)
        UNROLL for (int k = 0; k < N; k++) square[i][j] += a[i][k] * a[k][j];
    UNROLL for (int i = 0; i < N * N; i++) a[i / N][i % N] = square[i / N][i % N];
  }
  UNROLL for (int i = 0; i < N * N; i++) own[i] = a[i / N][i % N];
}

// A permutation of a wide state of integers, as in a hash.
template <int WORDS> __global__ __launch_bounds__(BLOCK) void stir(unsigned long *states, int rounds) {
  unsigned long s[WORDS], *own = states + thread() * WORDS;
  UNROLL for (int i = 0; i < WORDS; i++) s[i] = own[i];
  ROLLED for (int round = 0; round < rounds; round++)
    UNROLL for (int i = 0; i < WORDS; i++)
      s[i] = __builtin_rotateleft64(s[i] + round, i % 31 + 1) ^ (~s[(i + 1) % WORDS] & s[(i + 7) % WORDS]);
  UNROLL for (int i = 0; i < WORDS; i++) own[i] = s[i];
}

template __global__ void solve<float, 7 + SHIFT>(float *, float *, int);
template __global__ void solve<double, 9 + SHIFT>(double *, double *, int);
template __global__ void power<float, 5 + SHIFT>(float *, int);
template __global__ void power<double, 7 + SHIFT>(double *, int);
template __global__ void stir<25 + 9 * SHIFT>(unsigned long *, int);
template __global__ void stir<80 + 15 * SHIFT>(unsigned long *, int);
