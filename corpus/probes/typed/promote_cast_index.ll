; An array is indexed through a cast of its address.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(i32 %i, i32 %j) {
  %a = alloca [4 x i32], align 4, addrspace(5)
  %to = getelementptr inbounds [4 x i32], [4 x i32] addrspace(5)* %a, i32 0, i32 %i
  store i32 1, i32 addrspace(5)* %to
  %first = bitcast [4 x i32] addrspace(5)* %a to i32 addrspace(5)*
  %from = getelementptr inbounds i32, i32 addrspace(5)* %first, i32 %j
  %value = load i32, i32 addrspace(5)* %from
  store volatile i32 %value, i32 addrspace(1)* null
  ret void
}
