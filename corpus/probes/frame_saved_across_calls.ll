; Registers saved around calls: a live value, a shared constant, and the register that a callee keeps lanes in.
target triple = "amdgcn-amd-amdhsa"

@counter = addrspace(1) global i32 0

declare void @outside() norecurse

define void @keeps_argument(i32 %n) noinline norecurse {
  %a = alloca [8 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"(ptr addrspace(5) %a)
  call void @outside()
  call void asm sideeffect "; keep $0", "v"(i32 %n)
  ret void
}

define void @shares_constants() noinline norecurse {
  %a = alloca [4 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"(ptr addrspace(5) %a)
  store volatile i32 7, ptr addrspace(1) @counter
  call void @outside()
  store volatile i32 7, ptr addrspace(1) @counter
  ret void
}

define void @calls_outside() noinline norecurse {
  call void @outside()
  ret void
}

define void @saves_callees_holder() noinline norecurse {
  %a = alloca [8 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"(ptr addrspace(5) %a)
  call void @calls_outside()
  ret void
}

define void @two_emergency_slots() noinline norecurse {
  %a = alloca [4184 x i8], align 4, addrspace(5)
  call void asm sideeffect "; keep $0", "v"(ptr addrspace(5) %a)
  call void @outside()
  ret void
}

define amdgpu_kernel void @k_argument(i32 %n) {
  call void @keeps_argument(i32 %n)
  ret void
}

define amdgpu_kernel void @k_constants() {
  call void @shares_constants()
  ret void
}

define amdgpu_kernel void @k_holder() {
  call void @saves_callees_holder()
  ret void
}

define amdgpu_kernel void @k_large() {
  call void @two_emergency_slots()
  ret void
}
