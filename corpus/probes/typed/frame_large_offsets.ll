; In a frame of 4096 bytes, the emergency slot can move in front of the objects, and be doubled.
target triple = "amdgcn-amd-amdhsa"

declare hidden void @external()

define void @leaf() noinline norecurse {
  %a = alloca [8000 x i8], align 16, addrspace(5)
  call void asm sideeffect "; keep $0", "v"([8000 x i8] addrspace(5)* %a)
  ret void
}

define void @caller() noinline norecurse {
  %a = alloca [8004 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"([8004 x i8] addrspace(5)* %a)
  call void @external()
  ret void
}

define void @other() noinline norecurse {
  %a = alloca [8008 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"([8008 x i8] addrspace(5)* %a)
  call void @external()
  ret void
}

define amdgpu_kernel void @k_other() {
  call void @other()
  ret void
}

define amdgpu_kernel void @k_leaf() {
  call void @leaf()
  ret void
}

define amdgpu_kernel void @k_caller() {
  call void @caller()
  ret void
}
