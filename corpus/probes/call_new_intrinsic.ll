; LLVM 22 is the first to have this intrinsic. For earlier releases it is an external function.
target triple = "amdgcn-amd-amdhsa"

declare float @llvm.amdgcn.wave.reduce.fadd.f32(float, i32)

define float @total(float %x) {
  %sum = call float @llvm.amdgcn.wave.reduce.fadd.f32(float %x, i32 0)
  ret float %sum
}
