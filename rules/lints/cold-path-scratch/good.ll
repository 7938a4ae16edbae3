; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

declare void @llvm.trap()

define amdgpu_kernel void @kernel(i1 %failed) {
  br i1 %failed, label %fail, label %done
fail:
  call void @llvm.trap()
  unreachable
done:
  ret void
}
