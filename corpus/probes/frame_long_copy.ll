; A long copy becomes a loop. From LLVM 20 each turn moves 256 bytes, which takes 64 registers.
target triple = "amdgcn-amd-amdhsa"

declare void @llvm.memcpy.p1.p1.i32(ptr addrspace(1), ptr addrspace(1), i32, i1)

define void @copy_page(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  call void @llvm.memcpy.p1.p1.i32(ptr addrspace(1) align 16 %to, ptr addrspace(1) align 16 %from, i32 4096, i1 false)
  ret void
}
