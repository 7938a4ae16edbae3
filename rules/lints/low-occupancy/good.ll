; options: --cpu gfx942 --measure
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [3000 x float] poison

define amdgpu_kernel void @kernel(i32 %index) "amdgpu-flat-work-group-size"="256,256" {
  %cell = getelementptr float, ptr addrspace(3) @tile, i32 %index
  store volatile float 1.0, ptr addrspace(3) %cell
  ret void
}
