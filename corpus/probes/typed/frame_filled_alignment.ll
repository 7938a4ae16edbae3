; A fill can raise an alloca's alignment.
target triple = "amdgcn-amd-amdhsa"

declare void @llvm.memset.p5i8.i32(i8 addrspace(5)*, i8, i32, i1)

define amdgpu_kernel void @k() {
  %a = alloca [4 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"([4 x i8] addrspace(5)* %a)
  %b = alloca [64 x i8], align 1, addrspace(5)
  call void asm sideeffect "; keep $0", "v"([64 x i8] addrspace(5)* %b)
  %start = bitcast [64 x i8] addrspace(5)* %b to i8 addrspace(5)*
  call void @llvm.memset.p5i8.i32(i8 addrspace(5)* %start, i8 0, i32 64, i1 false)
  ret void
}
