; A function can ask for architected flat scratch on a processor that lacks it by default.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k() "target-features"="+architected-flat-scratch" {
  %slot = alloca i32, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %slot
  ret void
}
