; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define internal void @small() noinline norecurse {
  %buffer = alloca [16 x i8], align 4, addrspace(5)
  call void asm sideeffect "; use $0", "v"(ptr addrspace(5) %buffer)
  ret void
}

define internal void @large() noinline norecurse {
  %buffer = alloca [200 x i8], align 4, addrspace(5)
  call void asm sideeffect "; use $0", "v"(ptr addrspace(5) %buffer)
  ret void
}

define amdgpu_kernel void @kernel(i1 %is_small) {
  br i1 %is_small, label %first, label %second
first:
  call void @small()
  ret void
second:
  call void @large()
  ret void
}
