; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

@slot = addrspace(1) global ptr @hungry

define void @hungry() noinline norecurse {
  call void asm sideeffect "; many registers", "~{v200}"()
  ret void
}

define amdgpu_kernel void @kernel() "amdgpu-flat-work-group-size"="1,1024" {
  %callee = load volatile ptr, ptr addrspace(1) @slot
  call void %callee()
  ret void
}
