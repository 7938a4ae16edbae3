// Four small kernels with four different stacks. It needs no ROCm headers.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))

__device__ static unsigned lane() { return __builtin_amdgcn_workitem_id_x(); }

// No scratch at all.
__global__ void saxpy(float *y, const float *x, float a) { y[lane()] += a * x[lane()]; }

// A table that is indexed at run time cannot live in registers.
__global__ void histogram(const unsigned char *bytes, unsigned *out, int count) {
  unsigned bins[256] = {};
  for (int i = 0; i < count; i++)
    bins[bytes[i * 64 + lane()]]++;
  out[lane()] = bins[bytes[lane()]];
}

// A helper with a buffer of its own, and a tile in LDS.
__device__ __attribute__((noinline)) static float median(const float *values, int count) {
  float sorted[48];
  for (int i = 0; i < count; i++) {
    int j = i;
    for (; j > 0 && sorted[j - 1] > values[i]; j--)
      sorted[j] = sorted[j - 1];
    sorted[j] = values[i];
  }
  return sorted[count / 2];
}

__global__ void denoise(float *image, int window) {
  __shared__ float tile[1024];
  tile[lane()] = image[lane()];
  __builtin_amdgcn_s_barrier();
  image[lane()] = median(tile + lane(), window);
}

// Real recursion: the compiler cannot bound this stack.
struct Node {
  const Node *left, *right;
  float weight;
};

__device__ static float total(const Node *node) {
  return node ? total(node->left) + node->weight + total(node->right) : 0;
}

__global__ void sum_tree(const Node *roots, float *out) { out[lane()] = total(roots + lane()); }
