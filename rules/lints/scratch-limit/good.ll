; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %buffer) {
  store i8 0, ptr addrspace(1) %buffer
  ret void
}
