; LLVM 10 stores a vector of 64-bit elements to the stack to pick one out.
target triple = "amdgcn-amd-amdhsa"

define i64 @pick(<8 x i64> %all, i32 %index) {
  %one = extractelement <8 x i64> %all, i32 %index
  ret i64 %one
}
