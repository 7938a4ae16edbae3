; A frame pointer is saved around a tail call to unknown code.
target triple = "amdgcn-amd-amdhsa"

declare hidden void @external()

define hidden void @wrap() noinline norecurse "frame-pointer"="all" {
  tail call void @external()
  ret void
}

define amdgpu_kernel void @k() {
  call void @wrap()
  ret void
}
