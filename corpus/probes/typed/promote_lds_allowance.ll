; How much may move to LDS follows from the occupancy that would be left.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k_17(i32 %i, i32 %j) "amdgpu-flat-work-group-size"="1,192" "amdgpu-waves-per-eu"="1,2" {
  %a = alloca [17 x i32], align 4, addrspace(5)
  %a.to = getelementptr inbounds [17 x i32], [17 x i32] addrspace(5)* %a, i32 0, i32 %i
  store i32 1, i32 addrspace(5)* %a.to
  %a.from = getelementptr inbounds [17 x i32], [17 x i32] addrspace(5)* %a, i32 0, i32 %j
  %a.value = load i32, i32 addrspace(5)* %a.from
  store volatile i32 %a.value, i32 addrspace(1)* null
  ret void
}

define amdgpu_kernel void @k_24(i32 %i, i32 %j) "amdgpu-flat-work-group-size"="1,192" "amdgpu-waves-per-eu"="1,2" {
  %a = alloca [24 x i32], align 4, addrspace(5)
  %a.to = getelementptr inbounds [24 x i32], [24 x i32] addrspace(5)* %a, i32 0, i32 %i
  store i32 1, i32 addrspace(5)* %a.to
  %a.from = getelementptr inbounds [24 x i32], [24 x i32] addrspace(5)* %a, i32 0, i32 %j
  %a.value = load i32, i32 addrspace(5)* %a.from
  store volatile i32 %a.value, i32 addrspace(1)* null
  ret void
}
