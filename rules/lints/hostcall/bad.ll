; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

declare void @llvm.trap()

define internal void @__assert_fail() noinline noreturn norecurse {
  call void @llvm.trap()
  unreachable
}

define amdgpu_kernel void @kernel(i1 %is_wrong) {
  br i1 %is_wrong, label %fail, label %done
fail:
  call void @__assert_fail()
  unreachable
done:
  ret void
}
