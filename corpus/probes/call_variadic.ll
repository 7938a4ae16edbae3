; The caller's frame holds variadic arguments.
target triple = "amdgcn-amd-amdhsa"

declare void @log(i32, ...)

define amdgpu_kernel void @k(i32 %n) {
  call void (i32, ...) @log(i32 1, i32 %n, double 2.0, i64 3, i32 4)
  ret void
}
