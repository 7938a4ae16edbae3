; Small arrays before and after one that is too large to promote.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k_vector_after(i32 %i, i32 %j, ptr addrspace(1) %out) {
  %large = alloca [100 x i32], align 4, addrspace(5)
  %small = alloca [4 x i32], align 4, addrspace(5)
  %large.to = getelementptr inbounds [100 x i32], ptr addrspace(5) %large, i32 0, i32 %i
  store i32 7, ptr addrspace(5) %large.to
  %large.from = getelementptr inbounds [100 x i32], ptr addrspace(5) %large, i32 0, i32 %j
  %large.value = load i32, ptr addrspace(5) %large.from
  store volatile i32 %large.value, ptr addrspace(1) %out
  %small.to = getelementptr inbounds [4 x i32], ptr addrspace(5) %small, i32 0, i32 %i
  store i32 7, ptr addrspace(5) %small.to
  %small.from = getelementptr inbounds [4 x i32], ptr addrspace(5) %small, i32 0, i32 %j
  %small.value = load i32, ptr addrspace(5) %small.from
  store volatile i32 %small.value, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @k_vector_before(i32 %i, i32 %j, ptr addrspace(1) %out) {
  %small = alloca [4 x i32], align 4, addrspace(5)
  %large = alloca [100 x i32], align 4, addrspace(5)
  %small.to = getelementptr inbounds [4 x i32], ptr addrspace(5) %small, i32 0, i32 %i
  store i32 7, ptr addrspace(5) %small.to
  %small.from = getelementptr inbounds [4 x i32], ptr addrspace(5) %small, i32 0, i32 %j
  %small.value = load i32, ptr addrspace(5) %small.from
  store volatile i32 %small.value, ptr addrspace(1) %out
  %large.to = getelementptr inbounds [100 x i32], ptr addrspace(5) %large, i32 0, i32 %i
  store i32 7, ptr addrspace(5) %large.to
  %large.from = getelementptr inbounds [100 x i32], ptr addrspace(5) %large, i32 0, i32 %j
  %large.value = load i32, ptr addrspace(5) %large.from
  store volatile i32 %large.value, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @k_lds_after(i32 %i, i32 %j, ptr addrspace(1) %out) {
  %large = alloca [20000 x i32], align 4, addrspace(5)
  %small = alloca [1 x i32], align 4, addrspace(5)
  %large.to = getelementptr inbounds [20000 x i32], ptr addrspace(5) %large, i32 0, i32 %i
  store i32 7, ptr addrspace(5) %large.to
  %large.from = getelementptr inbounds [20000 x i32], ptr addrspace(5) %large, i32 0, i32 %j
  %large.value = load i32, ptr addrspace(5) %large.from
  store volatile i32 %large.value, ptr addrspace(1) %out
  %small.to = getelementptr inbounds [1 x i32], ptr addrspace(5) %small, i32 0, i32 %i
  store i32 7, ptr addrspace(5) %small.to
  %small.from = getelementptr inbounds [1 x i32], ptr addrspace(5) %small, i32 0, i32 %j
  %small.value = load i32, ptr addrspace(5) %small.from
  store volatile i32 %small.value, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @k_budget_used_up(i32 %i, i32 %j, ptr addrspace(1) %out) {
  %first = alloca [16 x i32], align 4, addrspace(5)
  %second = alloca [1 x i32], align 4, addrspace(5)
  %first.to = getelementptr inbounds [16 x i32], ptr addrspace(5) %first, i32 0, i32 %i
  store i32 7, ptr addrspace(5) %first.to
  %first.from = getelementptr inbounds [16 x i32], ptr addrspace(5) %first, i32 0, i32 %j
  %first.value = load i32, ptr addrspace(5) %first.from
  store volatile i32 %first.value, ptr addrspace(1) %out
  %second.to = getelementptr inbounds [1 x i32], ptr addrspace(5) %second, i32 0, i32 %i
  store i32 7, ptr addrspace(5) %second.to
  %second.from = getelementptr inbounds [1 x i32], ptr addrspace(5) %second, i32 0, i32 %j
  %second.value = load i32, ptr addrspace(5) %second.from
  store volatile i32 %second.value, ptr addrspace(1) %out
  ret void
}
