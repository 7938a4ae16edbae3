; options: --cpu gfx942 --stack-limit 4096
target triple = "amdgcn-amd-amdhsa"

@shaders = internal addrspace(4) constant [2 x ptr] [ptr @small, ptr @large]

define internal void @small() noinline norecurse {
  %buffer = alloca [16 x i8], align 4, addrspace(5)
  call void asm sideeffect "; use $0", "v"(ptr addrspace(5) %buffer)
  ret void
}

define internal void @large() noinline norecurse {
  %buffer = alloca [3000 x i8], align 4, addrspace(5)
  call void asm sideeffect "; use $0", "v"(ptr addrspace(5) %buffer)
  ret void
}

define amdgpu_kernel void @kernel(i32 %which) {
  %slot = getelementptr [2 x ptr], ptr addrspace(4) @shaders, i32 0, i32 %which
  %shader = load ptr, ptr addrspace(4) %slot
  call void %shader()
  ret void
}
