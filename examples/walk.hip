#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define NOINLINE __attribute__((noinline))

struct Node { int left, right, weight; };

__device__ NOINLINE int weigh(const Node *nodes, int at) {
  if (at < 0) return 1;
  return nodes[at].weight * weigh(nodes, nodes[at].left) - weigh(nodes, nodes[at].right);
}

__global__ void walk(const Node *nodes, int *out) { *out = weigh(nodes, 0); }

__device__ NOINLINE int flat(int x) { return x; }

__device__ NOINLINE int blurred(int x) {
  volatile int samples[750];
  for (int i = 0; i < 750; i++) samples[i] = x * i;
  return samples[x];
}

static __device__ int (*const shaders[])(int) = {flat, blurred};

__global__ void shade(int *pixels, int material) {
  __shared__ volatile int tile[256];
  tile[material] = 1;
  *pixels = shaders[material](*pixels) + tile[0];
}
