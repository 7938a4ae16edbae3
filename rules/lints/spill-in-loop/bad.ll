; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %data, i32 %rounds) "amdgpu-flat-work-group-size"="1,1024" {
entry:
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %loop]
  %first = load volatile <64 x i32>, ptr addrspace(1) %data
  %second = load volatile <80 x i32>, ptr addrspace(1) %data
  store volatile <64 x i32> %first, ptr addrspace(1) %data
  store volatile <80 x i32> %second, ptr addrspace(1) %data
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %loop, label %done
done:
  ret void
}
