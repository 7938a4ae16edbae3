; The arguments fill all the registers that there can be for them.
target triple = "amdgcn-amd-amdhsa"

define void @vectors(<32 x i32> %all) noinline norecurse {
  ret void
}

define void @scalars(<31 x i32> %all, i32 inreg %one) noinline norecurse {
  ret void
}

define amdgpu_kernel void @k_vectors() {
  call void @vectors(<32 x i32> zeroinitializer)
  ret void
}

define amdgpu_kernel void @k_scalars() {
  call void @scalars(<31 x i32> zeroinitializer, i32 inreg 1)
  ret void
}
