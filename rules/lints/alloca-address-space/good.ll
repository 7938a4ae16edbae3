; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel() {
  %private = alloca i32, align 4, addrspace(5)
  %value = addrspacecast ptr addrspace(5) %private to ptr
  store volatile i32 1, ptr %value
  ret void
}
