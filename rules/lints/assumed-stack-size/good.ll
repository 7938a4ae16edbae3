; options: --cpu gfx942 --cov 4
target triple = "amdgcn-amd-amdhsa"

define internal void @report(ptr addrspace(1) %flag) noinline norecurse {
  store volatile i32 1, ptr addrspace(1) %flag
  ret void
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %flag, i1 %failed) {
  br i1 %failed, label %fail, label %done
fail:
  call void @report(ptr addrspace(1) %flag)
  br label %done
done:
  ret void
}
