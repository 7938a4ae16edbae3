// A spectral path tracer: divergent loops and branches, and values that outlive calls.
#include "prelude.h"

struct Vector { float x, y, z; };
struct Sphere { Vector centre; float radius; int material; };

INLINE Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
INLINE Vector operator*(Vector a, float by) { return {a.x * by, a.y * by, a.z * by}; }
INLINE float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
INLINE Vector unit(Vector a) { return a * __builtin_amdgcn_rsqf(dot(a, a)); }
INLINE float draw(unsigned &seed) { return (seed = seed * 1664525 + 1013904223) * 0x1p-31f - 1; }

INLINE int nearest(const Sphere *spheres, int count, Vector from, Vector along, float &distance) {
  int found = -1;
  for (int i = 0; i < count; i++) {
    Vector offset = spheres[i].centre + from * -1;
    float middle = dot(offset, along), gap = middle * middle - dot(offset, offset) + spheres[i].radius;
    if (gap > 0 && middle - __builtin_amdgcn_sqrtf(gap) < distance)
      distance = middle - __builtin_amdgcn_sqrtf(gap), found = i;
  }
  return found;
}

// Spreads each band's light to its neighbours. It needs registers of its own.
template <int BANDS> __device__ __attribute__((noinline)) float glow(const float *table, int steps) {
  float light[BANDS], sum = 0;
  UNROLL for (int b = 0; b < BANDS; b++) light[b] = table[b];
  ROLLED for (int step = 0; step < steps; step++)
    UNROLL for (int b = 0; b < BANDS; b++) light[b] += light[(b + 1) % BANDS] * light[(b + 3) % BANDS];
  UNROLL for (int b = 0; b < BANDS; b++) sum += light[b];
  return sum;
}

template <int BANDS, int GLOW>
__global__ __launch_bounds__(BLOCK) void trace(const Sphere *spheres, int count, const float *spectra, float *image,
                                               int samples) {
  float pixel[BANDS] = {};
  unsigned seed = thread();
  for (int sample = 0; sample < samples; sample++) {
    Vector from = {0, 0, 0}, along = unit({draw(seed), draw(seed), 1});
    float carried[BANDS];
    UNROLL for (int b = 0; b < BANDS; b++) carried[b] = 1;
    while (draw(seed) < 0.8f) {
      float distance = 1e9f;
      int hit = nearest(spheres, count, from, along, distance);
      if (hit < 0) break;
      from = from + along * distance;
      Vector normal = unit(from + spheres[hit].centre * -1);
      const float *spectrum = spectra + hit * BANDS;
      switch (spheres[hit].material) {
      case 0:
        UNROLL for (int b = 0; b < BANDS; b++) pixel[b] += carried[b] * spectrum[b];
        break;
      case 1:
        along = along + normal * (-2 * dot(along, normal));
        if constexpr (GLOW > 0) carried[0] *= glow<GLOW>(spectrum, count);
        break;
      default:
        along = unit(normal + Vector{draw(seed), draw(seed), draw(seed)});
        UNROLL for (int b = 0; b < BANDS; b++) carried[b] *= spectrum[b] * dot(along, normal);
      }
    }
  }
  UNROLL for (int b = 0; b < BANDS; b++) image[thread() * BANDS + b] = pixel[b] / samples;
}

#define TRACE(bands, glow) template __global__ void trace<bands, glow>(const Sphere *, int, const float *, float *, int)
TRACE(12 + 7 * SHIFT, 0);
TRACE(72 + 9 * SHIFT, 0);
TRACE(40 + 5 * SHIFT, 70);
TRACE(8, 150 + 20 * SHIFT);
