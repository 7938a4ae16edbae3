; The build behind version2.baseline: a kernel with AGPRs, one whose callee spills, and one whose waves were miscounted.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @matrix() "amdgpu-flat-work-group-size"="1,256" {
  call void asm sideeffect "", "~{v39},~{a99}"()
  ret void
}

define void @spilling(ptr addrspace(1) %data) noinline norecurse {
  %kept = load volatile <32 x i32>, ptr addrspace(1) %data
  call void asm sideeffect "", "~{v[0:31]},~{v[32:63]},~{a[0:31]},~{a[32:63]}"()
  store volatile <32 x i32> %kept, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @caller(ptr addrspace(1) %data) {
  call void @spilling(ptr addrspace(1) %data)
  ret void
}

define amdgpu_kernel void @wide() "amdgpu-flat-work-group-size"="1024,1024" {
  call void asm sideeffect "", "~{v95}"()
  ret void
}
