// What these kernels need of HIP, so that they compile without ROCm.
//
// Each file sweeps its kernels from sizes that fit in registers to sizes that spill.
// BLOCK sets the launch bound, and so the budget. SHIFT moves the sizes, to give kernels that no one has tuned for.
#ifndef BLOCK
#define BLOCK 1024
#endif
#ifndef SHIFT
#define SHIFT 0
#endif

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(block) __attribute__((amdgpu_flat_work_group_size(1, block)))
#define INLINE __device__ inline __attribute__((always_inline))
#define UNROLL _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")

INLINE int lane() { return __builtin_amdgcn_workitem_id_x(); }
INLINE int thread() { return __builtin_amdgcn_workgroup_id_x() * BLOCK + lane(); }

INLINE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
