; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

declare void @llvm.trap()

define internal void @print_failure() noinline norecurse {
  %message = alloca [256 x i8], align 4, addrspace(5)
  call void asm sideeffect "; use $0", "v"(ptr addrspace(5) %message)
  ret void
}

define amdgpu_kernel void @kernel(i1 %failed) {
  br i1 %failed, label %fail, label %done
fail:
  call void @print_failure()
  call void @llvm.trap()
  unreachable
done:
  ret void
}
