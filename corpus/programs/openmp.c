// OpenMP offload regions: one plain, one with a local table, one that calls a recursive function.
#pragma omp declare target
__attribute__((noinline)) static int depth(int n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }
#pragma omp end declare target

void scale(float *values, int count) {
#pragma omp target teams distribute parallel for map(tofrom : values[ : count])
  for (int i = 0; i < count; i++)
    values[i] *= 1.3f;
}

void histogram(const int *keys, int *out, int count) {
#pragma omp target map(to : keys[ : count]) map(from : out[ : 1])
  {
    int bins[100] = {0};
    for (int i = 0; i < count; i++)
      bins[keys[i] % 100]++;
    out[0] = bins[keys[0] % 100];
  }
}

void recurse(int *n) {
#pragma omp target map(tofrom : n[ : 1])
  n[0] = depth(n[0]);
}
