; llc adds the call that this attribute asks for.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k() "instrument-function-entry-inlined"="__cyg_profile_func_enter_bare" {
  ret void
}
