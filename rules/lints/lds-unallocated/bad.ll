; options: --cpu gfx942 --llvm 19 --stack-limit 1024
target triple = "amdgcn-amd-amdhsa"

@counts = internal addrspace(3) global [64 x i32] undef, align 4
@handlers = internal addrspace(4) constant [2 x ptr] [ptr @handler, ptr @idle]

define internal void @count() noinline norecurse {
  store volatile i32 1, ptr addrspace(3) @counts
  ret void
}

define internal void @handler() noinline norecurse {
  call void @count()
  ret void
}

define internal void @idle() noinline norecurse {
  ret void
}

define amdgpu_kernel void @kernel(i32 %which) {
  %slot = getelementptr [2 x ptr], ptr addrspace(4) @handlers, i32 0, i32 %which
  %callee = load ptr, ptr addrspace(4) %slot
  call void %callee()
  ret void
}
