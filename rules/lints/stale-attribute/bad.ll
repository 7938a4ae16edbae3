; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workitem.id.y()

define internal void @store_row(ptr addrspace(1) %out) noinline norecurse {
  %row = call i32 @llvm.amdgcn.workitem.id.y()
  store i32 %row, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) "amdgpu-no-workitem-id-y" {
  call void @store_row(ptr addrspace(1) %out)
  ret void
}
