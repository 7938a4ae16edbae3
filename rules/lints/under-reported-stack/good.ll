; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define void @hook() noinline norecurse {
  %buffer = alloca [100 x i8], align 4, addrspace(5)
  call void asm sideeffect "; use $0", "v"(ptr addrspace(5) %buffer)
  ret void
}

define amdgpu_kernel void @kernel() {
  call void @hook()
  ret void
}
