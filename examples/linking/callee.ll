; 32,000 bytes of stack that only the linker joins to a kernel.
target triple = "amdgcn-amd-amdhsa"

define void @big(i32 %index) norecurse {
  %table = alloca [8000 x i32], align 4, addrspace(5)
  %entry = getelementptr i32, ptr addrspace(5) %table, i32 %index
  store volatile i32 1, ptr addrspace(5) %entry
  ret void
}
