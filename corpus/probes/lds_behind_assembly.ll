; The call graph takes inline assembly for an unknown call, and old releases look only one call deep for those.
target triple = "amdgcn-amd-amdhsa"

@shared = internal addrspace(3) global [64 x i32] undef, align 4
@slot = addrspace(1) global ptr @target

define void @target() noinline norecurse {
  store volatile i32 1, ptr addrspace(3) @shared
  ret void
}

define void @dispatch() noinline norecurse {
  %f = load volatile ptr, ptr addrspace(1) @slot
  call void %f()
  ret void
}

define void @relay() noinline norecurse {
  call void @dispatch()
  ret void
}

define amdgpu_kernel void @k_assembly() {
  call void asm sideeffect "; work", ""()
  ret void
}

define amdgpu_kernel void @k_one_deep() {
  call void @dispatch()
  ret void
}

define amdgpu_kernel void @k_two_deep() {
  call void @relay()
  ret void
}
