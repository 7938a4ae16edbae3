; An element is read through a flat pointer, which address space inference can make private.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k_variable(ptr addrspace(1) %p, i32 %i, i32 %j) "amdgpu-flat-work-group-size"="1,64" {
  %a = alloca [6 x i32], align 4, addrspace(5)
  %to = getelementptr inbounds [6 x i32], ptr addrspace(5) %a, i32 0, i32 1
  store i32 %i, ptr addrspace(5) %to
  %from = getelementptr inbounds [6 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %flat = addrspacecast ptr addrspace(5) %from to ptr
  %value = load i32, ptr %flat
  store i32 %value, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @k_volatile(ptr addrspace(1) %p, i32 %i, i32 %j) "amdgpu-flat-work-group-size"="1,64" {
  %a = alloca [6 x i32], align 4, addrspace(5)
  %to = getelementptr inbounds [6 x i32], ptr addrspace(5) %a, i32 0, i32 1
  store i32 %i, ptr addrspace(5) %to
  %from = getelementptr inbounds [6 x i32], ptr addrspace(5) %a, i32 0, i32 5
  %flat = addrspacecast ptr addrspace(5) %from to ptr
  %value = load volatile i32, ptr %flat
  store i32 %value, ptr addrspace(1) %p
  ret void
}
