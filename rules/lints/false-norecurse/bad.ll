; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define internal void @descend(i32 %depth) noinline norecurse {
  %buffer = alloca [100 x i8], align 4, addrspace(5)
  call void asm sideeffect "; use $0", "v"(ptr addrspace(5) %buffer)
  %done = icmp eq i32 %depth, 0
  br i1 %done, label %leave, label %deeper
deeper:
  %next = sub i32 %depth, 1
  call void @descend(i32 %next)
  br label %leave
leave:
  ret void
}

define amdgpu_kernel void @kernel(i32 %depth) {
  call void @descend(i32 %depth)
  ret void
}
