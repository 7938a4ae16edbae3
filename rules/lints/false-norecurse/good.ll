; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define internal void @descend(i32 %depth) noinline norecurse {
entry:
  %buffer = alloca [100 x i8], align 4, addrspace(5)
  br label %level
level:
  %left = phi i32 [ %depth, %entry ], [ %next, %level ]
  call void asm sideeffect "; use $0", "v"(ptr addrspace(5) %buffer)
  %next = sub i32 %left, 1
  %done = icmp eq i32 %left, 0
  br i1 %done, label %leave, label %level
leave:
  ret void
}

define amdgpu_kernel void @kernel(i32 %depth) {
  call void @descend(i32 %depth)
  ret void
}
