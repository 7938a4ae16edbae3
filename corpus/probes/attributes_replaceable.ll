; What the attributor infers for a function that the linker may replace, and for one with its own size.
target triple = "amdgcn-amd-amdhsa"

define weak void @replaceable() noinline norecurse {
  ret void
}

define internal void @sized() noinline norecurse "amdgpu-flat-work-group-size"="64,512" {
  ret void
}

define amdgpu_kernel void @k() "amdgpu-flat-work-group-size"="128,256" {
  call void @replaceable()
  call void @sized()
  ret void
}
