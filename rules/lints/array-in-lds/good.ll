; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %data, i32 %written, i32 %read) "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="1,1" {
  %sums = alloca [8 x float], addrspace(5)
  %to = getelementptr inbounds [8 x float], ptr addrspace(5) %sums, i32 0, i32 %written
  store float 1.0, ptr addrspace(5) %to
  %from = getelementptr inbounds [8 x float], ptr addrspace(5) %sums, i32 0, i32 %read
  %sum = load float, ptr addrspace(5) %from
  store float %sum, ptr addrspace(1) %data
  ret void
}
