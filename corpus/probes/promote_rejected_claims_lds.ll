; %hot cannot move to LDS, and may still use up the room that %pairs would need.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %i, i32 %j) "amdgpu-flat-work-group-size"="1,64" {
  %hot = alloca [6 x i32], align 16, addrspace(5)
  %pairs = alloca [2 x {i32, i32}], align 16, addrspace(5)
  %h = getelementptr inbounds [6 x i32], ptr addrspace(5) %hot, i32 0, i32 %i
  store volatile i32 1, ptr addrspace(5) %h
  store volatile i32 2, ptr addrspace(5) %h
  store volatile i32 3, ptr addrspace(5) %h
  %to = getelementptr inbounds [2 x {i32, i32}], ptr addrspace(5) %pairs, i32 0, i32 %i, i32 0
  store i32 1, ptr addrspace(5) %to
  %from = getelementptr inbounds [2 x {i32, i32}], ptr addrspace(5) %pairs, i32 0, i32 %j, i32 0
  %value = load i32, ptr addrspace(5) %from
  store i32 %value, ptr addrspace(1) %p
  ret void
}
