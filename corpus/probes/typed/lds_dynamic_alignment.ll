; Dynamic LDS begins at its own alignment.
target triple = "amdgcn-amd-amdhsa"

@fixed = internal addrspace(3) global i8 undef, align 1
@dynamic = external addrspace(3) global [0 x i64], align 16

define amdgpu_kernel void @k() {
  store volatile i8 1, i8 addrspace(3)* @fixed
  store volatile i64 1, i64 addrspace(3)* getelementptr ([0 x i64], [0 x i64] addrspace(3)* @dynamic, i32 0, i32 0)
  ret void
}
