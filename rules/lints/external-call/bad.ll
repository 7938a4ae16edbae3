; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

declare void @shade()

define amdgpu_kernel void @kernel() {
  call void @shade()
  ret void
}
