; The ways in which a call can look in machine code.
target triple = "amdgcn-amd-amdhsa"

declare void @undefined()

@table = internal addrspace(4) constant [2 x ptr] [ptr @first, ptr @second]

define internal void @first() noinline {
  %a = alloca [10 x i32], align 4, addrspace(5)
  call void asm sideeffect "", "v"(ptr addrspace(5) %a)
  ret void
}

define internal void @second() noinline {
  call void asm sideeffect "s_nop 0", ""()
  ret void
}

; Called through the global offset table.
define void @preemptible() noinline {
  tail call void @first()
  ret void
}

; Has no last instruction of its own, so that without symbols it runs on into the next function.
define internal void @fails() noinline {
  call void @undefined()
  unreachable
}

; Addresses are computed once and kept across calls, a loop and a branch.
define internal void @reuses(i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  call void @first()
  %odd = trunc i32 %i to i1
  br i1 %odd, label %extra, label %latch
extra:
  call void @second()
  call void @preemptible()
  br label %latch
latch:
  call void @first()
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; No scalar register survives the assembly, so the address is parked in a vector register's lanes.
define internal void @parks() noinline {
  call void @preemptible()
  call void asm sideeffect "", "CLOBBERS"()
  call void @preemptible()
  ret void
}

define internal void @through_argument(ptr %f) noinline {
  call void %f()
  ret void
}

define internal void @recurses(i32 %n) noinline {
  %stop = icmp eq i32 %n, 0
  br i1 %stop, label %exit, label %again
again:
  %m = sub i32 %n, 1
  call void @recurses(i32 %m)
  call void @second()
  br label %exit
exit:
  ret void
}

; The branch is too long for s_cbranch, as the compiler reckons, and so looks like a tail call.
define internal void @branches_far(i32 %n) noinline {
  %skip = icmp eq i32 %n, 0
  br i1 %skip, label %exit, label %long
long:
  call void asm sideeffect ".if 0\0A.space 200000\0A.endif", ""()
  br label %exit
exit:
  tail call void @second()
  ret void
}

; The same, before a function that nothing refers to.
define hidden void @fails_too() noinline {
  call void @undefined()
  unreachable
}

define hidden void @never_called() noinline {
  call void @second()
  ret void
}

define amdgpu_kernel void @direct(i32 %n, ptr %f) {
  call void @reuses(i32 %n)
  call void @parks()
  call void @recurses(i32 %n)
  call void @branches_far(i32 %n)
  call void @through_argument(ptr %f)
  call void @fails()
  ret void
}

; Each arm has a known address, and neither is the call's one target.
define amdgpu_kernel void @either(i1 %which) {
  br i1 %which, label %left, label %right
left:
  call void asm sideeffect "s_nop 1", ""()
  br label %join
right:
  call void asm sideeffect "s_nop 2", ""()
  br label %join
join:
  %f = phi ptr [ @first, %left ], [ @second, %right ]
  call void %f()
  ret void
}

define amdgpu_kernel void @from_table(i32 %i) {
  %slot = getelementptr [2 x ptr], ptr addrspace(4) @table, i32 0, i32 %i
  %f = load ptr, ptr addrspace(4) %slot
  call void %f()
  ret void
}
