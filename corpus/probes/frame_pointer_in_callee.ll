; A callee's frame pointer counts as a change of s33, which a caller that has none must save.
target triple = "amdgcn-amd-amdhsa"

define hidden void @framed() noinline norecurse "frame-pointer"="all" {
  ret void
}

define hidden void @jumps() noinline norecurse {
  tail call void @framed()
  ret void
}

define hidden void @jumps_twice() noinline norecurse {
  tail call void @jumps()
  ret void
}

define hidden void @jumps_framed() noinline norecurse "frame-pointer"="all" {
  tail call void @framed()
  ret void
}

define amdgpu_kernel void @k_jumps() {
  call void @jumps()
  ret void
}

define amdgpu_kernel void @k_jumps_twice() {
  call void @jumps_twice()
  ret void
}

define amdgpu_kernel void @k_jumps_framed() {
  call void @jumps_framed()
  ret void
}
