; Vectors that are indexed through stack memory although the IR has no alloca.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k_two_insertions(ptr addrspace(1) %p, i32 %i, i32 %j) "amdgpu-flat-work-group-size"="1,64" {
  %v = load volatile <18 x i32>, ptr addrspace(1) %p
  %first = insertelement <18 x i32> %v, i32 1, i32 %i
  %second = insertelement <18 x i32> %first, i32 2, i32 %j
  store <18 x i32> %second, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @k_wide_extraction(ptr addrspace(1) %p, i32 %i) "amdgpu-flat-work-group-size"="1,64" {
  %v = load volatile <64 x i32>, ptr addrspace(1) %p
  %element = extractelement <64 x i32> %v, i32 %i
  store i32 %element, ptr addrspace(1) %p
  ret void
}
