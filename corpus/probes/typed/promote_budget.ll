; Arrays that would be vectors, if the budget of VGPRs allows.
target triple = "amdgcn-amd-amdhsa"

define void @function(i32 %i, i32 %j) noinline norecurse {
  %a = alloca [12 x i32], align 4, addrspace(5)
  %a.to = getelementptr inbounds [12 x i32], [12 x i32] addrspace(5)* %a, i32 0, i32 %i
  store i32 1, i32 addrspace(5)* %a.to
  %a.from = getelementptr inbounds [12 x i32], [12 x i32] addrspace(5)* %a, i32 0, i32 %j
  %a.value = load i32, i32 addrspace(5)* %a.from
  store volatile i32 %a.value, i32 addrspace(1)* null
  ret void
}

define amdgpu_kernel void @k_function(i32 %i, i32 %j) {
  call void @function(i32 %i, i32 %j)
  ret void
}

define amdgpu_kernel void @k_two(i32 %i, i32 %j) {
  %a = alloca [16 x i32], align 4, addrspace(5)
  %a.to = getelementptr inbounds [16 x i32], [16 x i32] addrspace(5)* %a, i32 0, i32 %i
  store i32 1, i32 addrspace(5)* %a.to
  %a.from = getelementptr inbounds [16 x i32], [16 x i32] addrspace(5)* %a, i32 0, i32 %j
  %a.value = load i32, i32 addrspace(5)* %a.from
  store volatile i32 %a.value, i32 addrspace(1)* null
  %b = alloca [16 x i32], align 4, addrspace(5)
  %b.to = getelementptr inbounds [16 x i32], [16 x i32] addrspace(5)* %b, i32 0, i32 %i
  store i32 1, i32 addrspace(5)* %b.to
  %b.from = getelementptr inbounds [16 x i32], [16 x i32] addrspace(5)* %b, i32 0, i32 %j
  %b.value = load i32, i32 addrspace(5)* %b.from
  store volatile i32 %b.value, i32 addrspace(1)* null
  ret void
}
