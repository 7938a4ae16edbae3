; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel() {
  %value = alloca i32, align 4
  store volatile i32 1, ptr %value
  ret void
}
