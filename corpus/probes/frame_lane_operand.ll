; A function that reads one lane of a register may save that register for all lanes.
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.readlane(i32, i32)

define internal i32 @reads_lane(i32 %value) noinline norecurse {
  %lane = call i32 @llvm.amdgcn.readlane(i32 %value, i32 3)
  ret i32 %lane
}

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %value = load volatile i32, ptr addrspace(1) %p
  %lane = call i32 @reads_lane(i32 %value)
  store i32 %lane, ptr addrspace(1) %p
  ret void
}
