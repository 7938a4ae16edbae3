; A call whose type is not the callee's counts as indirect, and as taking the callee's address.
target triple = "amdgcn-amd-amdhsa"

@counts = internal addrspace(3) global [24 x i32] undef, align 4

define internal void @record(i32 %value) noinline norecurse {
  store volatile i32 %value, ptr addrspace(3) @counts
  ret void
}

define amdgpu_kernel void @k_retyped(float %value) {
  call void @record(float %value)
  ret void
}

define amdgpu_kernel void @k_pointer(ptr %callee) {
  call void %callee()
  ret void
}
