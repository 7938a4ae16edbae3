; options: --cpu gfx900 --llvm 12
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] undef, align 4

define internal void @clear() noinline norecurse {
  store volatile i32 0, ptr addrspace(3) @tile
  ret void
}

define amdgpu_kernel void @kernel() {
  call void @clear()
  ret void
}
