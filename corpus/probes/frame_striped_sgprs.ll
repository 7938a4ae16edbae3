; Which scalar registers a callee must save. s42 and s94 lie between the stripes, and s50 in one.
target triple = "amdgcn-amd-amdhsa"

define hidden void @between() noinline norecurse {
  call void asm sideeffect "", "~{s42},~{s94}"()
  ret void
}

define hidden void @within() noinline norecurse {
  call void asm sideeffect "", "~{s50}"()
  ret void
}

define amdgpu_kernel void @k_between() {
  call void @between()
  ret void
}

define amdgpu_kernel void @k_within() {
  call void @within()
  ret void
}
