; options: --cpu gfx900 --measure
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="1,1024" {
  %value = call i32 asm sideeffect "global_load_dword $0, $1, off\0As_waitcnt vmcnt(0)", "=v,v"(ptr addrspace(1) %data)
  %first = call <32 x i32> asm sideeffect "", "=v"()
  %second = call <32 x i32> asm sideeffect "", "=v"()
  call void asm sideeffect "", "v,v"(<32 x i32> %first, <32 x i32> %second)
  store i32 %value, ptr addrspace(1) %data
  ret void
}
