; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(i1 %is_wrong) "amdgpu-no-hostcall-ptr" {
  ret void
}
