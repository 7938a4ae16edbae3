; The kernel's descriptor is written when this is compiled, without a sight of `big`.
target triple = "amdgcn-amd-amdhsa"

declare void @big(i32)

define amdgpu_kernel void @k(i32 %index) {
  call void @big(i32 %index)
  ret void
}
