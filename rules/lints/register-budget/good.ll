; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel() {
  call void asm sideeffect "", "~{v31}"()
  ret void
}
