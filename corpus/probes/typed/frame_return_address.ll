; A function that calls known code can keep its return address in scalar registers.
target triple = "amdgcn-amd-amdhsa"

define void @leaf() noinline norecurse {
  call void asm sideeffect "", ""()
  ret void
}

define void @caller() noinline norecurse {
  call void @leaf()
  call void asm sideeffect "", ""()
  ret void
}

define amdgpu_kernel void @k() {
  call void @caller()
  ret void
}
