; options: --cpu gfx906
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="1,1024" {
  %first = load volatile <64 x i32>, ptr addrspace(1) %data
  %second = load volatile <32 x i32>, ptr addrspace(1) %data
  store volatile <64 x i32> %first, ptr addrspace(1) %data
  store volatile <32 x i32> %second, ptr addrspace(1) %data
  ret void
}
