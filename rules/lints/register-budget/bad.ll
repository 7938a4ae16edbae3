; options: --cpu gfx942 --measure
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel() {
  call void asm sideeffect "", "~{v99}"()
  ret void
}
