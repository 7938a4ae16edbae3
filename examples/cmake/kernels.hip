// Stand-ins for <hip/hip_runtime.h>.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

struct Node { int value, left, right; };

// Define RECURSIVE to see the gate fail.
__device__ int subtree(const Node *nodes, int at) {
  if (at < 0) return 1;
#ifdef RECURSIVE
  return subtree(nodes, nodes[at].left) * nodes[at].value - subtree(nodes, nodes[at].right);
#else
  return nodes[at].value;
#endif
}

__global__ void sum_trees(const Node *nodes, int *roots) {
  int lane = __builtin_amdgcn_workitem_id_x();
  roots[lane] = subtree(nodes, roots[lane]);
}

__global__ void scale(float *values, float factor) {
  values[__builtin_amdgcn_workitem_id_x()] *= factor;
}
