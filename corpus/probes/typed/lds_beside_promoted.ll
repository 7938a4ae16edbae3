; An array that moves to LDS is used before the kernel's own variable.
target triple = "amdgcn-amd-amdhsa"

@own = internal addrspace(3) global i8 undef, align 1

define amdgpu_kernel void @k(i32 %i, i32 %j) "amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="1,1" {
  %a = alloca [20 x i32], align 4, addrspace(5)
  %a.to = getelementptr inbounds [20 x i32], [20 x i32] addrspace(5)* %a, i32 0, i32 %i
  store i32 1, i32 addrspace(5)* %a.to
  %a.from = getelementptr inbounds [20 x i32], [20 x i32] addrspace(5)* %a, i32 0, i32 %j
  %a.value = load i32, i32 addrspace(5)* %a.from
  store volatile i32 %a.value, i32 addrspace(1)* null
  br label %later

later:
  call void asm sideeffect "", ""()
  %again = icmp eq i32 %i, 0
  br i1 %again, label %own, label %end

own:
  store volatile i8 1, i8 addrspace(3)* @own
  br label %end

end:
  ret void
}
