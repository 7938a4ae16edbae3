; A global constructor, for which the back end adds a kernel.
target triple = "amdgcn-amd-amdhsa"

@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @set_up, ptr null }]

define internal void @set_up() noinline norecurse {
  %a = alloca [40 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"(ptr addrspace(5) %a)
  ret void
}

define amdgpu_kernel void @k() {
  ret void
}
