; LDS lowering passes over a constant variable, so only a kernel that names it pays for it.
target triple = "amdgcn-amd-amdhsa"

@fixed = internal addrspace(3) constant [12 x i32] undef, align 4
@plain = internal addrspace(3) global [5 x i32] undef, align 4

define internal void @reads() noinline norecurse {
  %word = load volatile i32, ptr addrspace(3) @fixed
  ret void
}

define amdgpu_kernel void @k_through_call() {
  call void @reads()
  ret void
}

define amdgpu_kernel void @k_itself() {
  %word = load volatile i32, ptr addrspace(3) @fixed
  store volatile i32 %word, ptr addrspace(3) @plain
  ret void
}
