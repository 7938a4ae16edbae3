; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel() {
  %buffer = alloca [200000 x i8], align 4, addrspace(5)
  call void asm sideeffect "; use $0", "v"(ptr addrspace(5) %buffer)
  ret void
}
