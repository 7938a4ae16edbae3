; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

@tile_a = internal addrspace(3) global [10240 x float] poison, align 4
@tile_b = internal addrspace(3) global [10240 x float] poison, align 4

define amdgpu_kernel void @kernel() {
  store volatile float 0.0, ptr addrspace(3) @tile_a
  store volatile float 0.0, ptr addrspace(3) @tile_b
  ret void
}
