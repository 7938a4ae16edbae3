; In a cycle that branches, post-order and the order of components evaluate @b and @c differently.
target triple = "amdgcn-amd-amdhsa"

define void @a() noinline norecurse {
  %x = alloca [100 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"([100 x i8] addrspace(5)* %x)
  call void @b()
  call void @c()
  ret void
}

define void @b() noinline norecurse {
  %x = alloca [200 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"([200 x i8] addrspace(5)* %x)
  call void @a()
  ret void
}

define void @c() noinline norecurse {
  %x = alloca [400 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"([400 x i8] addrspace(5)* %x)
  call void @b()
  ret void
}

define amdgpu_kernel void @k_a() {
  call void @a()
  ret void
}

define amdgpu_kernel void @k_c() {
  call void @c()
  ret void
}
