; One array for each kind of use that some releases can promote to registers or LDS and others cannot.
target triple = "amdgcn-amd-amdhsa"

declare void @llvm.lifetime.start.p5(i64, ptr addrspace(5))
declare void @llvm.lifetime.end.p5(i64, ptr addrspace(5))
declare void @llvm.memset.p5.i32(ptr addrspace(5), i8, i32, i1)
declare void @llvm.memcpy.p5.p5.i32(ptr addrspace(5), ptr addrspace(5), i32, i1)
declare void @llvm.memcpy.p5.p1.i32(ptr addrspace(5), ptr addrspace(1), i32, i1)

define amdgpu_kernel void @k_element(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_unbounded(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_unbounded_large(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [40 x i32], align 16, addrspace(5)
  %w = getelementptr [40 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr [40 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_vector(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca <8 x i32>, align 16, addrspace(5)
  %w = getelementptr inbounds <8 x i32>, ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds <8 x i32>, ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_markers(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  call void @llvm.lifetime.start.p5(i64 32, ptr addrspace(5) %a)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  call void @llvm.lifetime.end.p5(i64 32, ptr addrspace(5) %a)
  ret void
}

define amdgpu_kernel void @k_other_type(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %u = load float, ptr addrspace(5) %r, align 4
  store volatile float %u, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_element_offset(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %g = getelementptr inbounds i32, ptr addrspace(5) %a, i32 %j
  %u = load i32, ptr addrspace(5) %g, align 4
  store volatile i32 %u, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_byte_offset(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %g = getelementptr inbounds i8, ptr addrspace(5) %a, i32 8
  %u = load i32, ptr addrspace(5) %g, align 4
  store volatile i32 %u, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_shifted_index(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %s = shl i32 %j, 2
  %g = getelementptr inbounds i8, ptr addrspace(5) %a, i32 %s
  %u = load i32, ptr addrspace(5) %g, align 4
  store volatile i32 %u, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_aggregate(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  store [8 x i32] zeroinitializer, ptr addrspace(5) %a, align 4
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_whole(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  store <8 x i32> zeroinitializer, ptr addrspace(5) %a, align 32
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_memset(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %a, i8 0, i32 32, i1 false)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_memset_part(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %a, i8 0, i32 16, i1 false)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_memcpy_within(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %g = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 4
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %a, ptr addrspace(5) %g, i32 16, i1 false)
  %u = load i32, ptr addrspace(5) %w, align 4
  store volatile i32 %u, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_memcpy_in(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) %a, ptr addrspace(1) %p, i32 32, i1 false)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_subvector(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %u = load <2 x i32>, ptr addrspace(5) %r, align 8
  store volatile <2 x i32> %u, ptr addrspace(1) undef, align 8
  ret void
}

define amdgpu_kernel void @k_wider(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %u = load i64, ptr addrspace(5) %r, align 8
  store volatile i64 %u, ptr addrspace(1) undef, align 8
  ret void
}

define amdgpu_kernel void @k_narrower(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %u = load i8, ptr addrspace(5) %r, align 1
  store volatile i8 %u, ptr addrspace(1) undef, align 1
  ret void
}

define amdgpu_kernel void @k_nested(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [2 x [4 x i32]], align 16, addrspace(5)
  %w = getelementptr inbounds [2 x [4 x i32]], ptr addrspace(5) %a, i32 0, i32 1, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [2 x [4 x i32]], ptr addrspace(5) %a, i32 0, i32 1, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_nested_two_indices(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [2 x [4 x i32]], align 16, addrspace(5)
  %w = getelementptr inbounds [2 x [4 x i32]], ptr addrspace(5) %a, i32 0, i32 %j, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [2 x [4 x i32]], ptr addrspace(5) %a, i32 0, i32 %j, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_array_of_vectors(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [2 x <4 x i32>], align 16, addrspace(5)
  %w = getelementptr inbounds [2 x <4 x i32>], ptr addrspace(5) %a, i32 0, i32 1, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [2 x <4 x i32>], ptr addrspace(5) %a, i32 0, i32 1, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_chained_offset(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %g = getelementptr inbounds i32, ptr addrspace(5) %r, i32 1
  %u = load i32, ptr addrspace(5) %g, align 4
  store volatile i32 %u, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_chained_constants(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %c = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 2
  %g = getelementptr inbounds i32, ptr addrspace(5) %c, i32 1
  %u = load i32, ptr addrspace(5) %g, align 4
  store volatile i32 %u, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_struct(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca { i32, i32, i32, i32 }, align 16, addrspace(5)
  %w = getelementptr inbounds i32, ptr addrspace(5) %a, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds i32, ptr addrspace(5) %a, i32 %j
  %u = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %u, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_i24(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [4 x i24], align 16, addrspace(5)
  %w = getelementptr inbounds [4 x i24], ptr addrspace(5) %a, i32 0, i32 %i
  store i24 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [4 x i24], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i24, ptr addrspace(5) %r, align 4
  store volatile i24 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_doubles(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [4 x double], align 16, addrspace(5)
  %w = getelementptr inbounds [4 x double], ptr addrspace(5) %a, i32 0, i32 %i
  store double 1.000000e+00, ptr addrspace(5) %w, align 8
  %r = getelementptr inbounds [4 x double], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load double, ptr addrspace(5) %r, align 8
  store volatile double %v, ptr addrspace(1) undef, align 8
  ret void
}

define amdgpu_kernel void @k_pointers(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [4 x ptr], align 16, addrspace(5)
  %w = getelementptr inbounds [4 x ptr], ptr addrspace(5) %a, i32 0, i32 %i
  store ptr null, ptr addrspace(5) %w, align 8
  %r = getelementptr inbounds [4 x ptr], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load ptr, ptr addrspace(5) %r, align 8
  store volatile ptr %v, ptr addrspace(1) undef, align 8
  ret void
}

define amdgpu_kernel void @k_sixteen_i64(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [16 x i64], align 16, addrspace(5)
  %w = getelementptr inbounds [16 x i64], ptr addrspace(5) %a, i32 0, i32 %i
  store i64 1, ptr addrspace(5) %w, align 8
  %r = getelementptr inbounds [16 x i64], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i64, ptr addrspace(5) %r, align 8
  store volatile i64 %v, ptr addrspace(1) undef, align 8
  ret void
}

define amdgpu_kernel void @k_thirty_three_bytes(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [33 x i8], align 16, addrspace(5)
  %w = getelementptr inbounds [33 x i8], ptr addrspace(5) %a, i32 0, i32 %i
  store i8 1, ptr addrspace(5) %w, align 1
  %r = getelementptr inbounds [33 x i8], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i8, ptr addrspace(5) %r, align 1
  store volatile i8 %v, ptr addrspace(1) undef, align 1
  ret void
}

define amdgpu_kernel void @k_i32x24(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [24 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [24 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [24 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_i32x33(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [33 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [33 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [33 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_volatile(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load volatile i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_flat(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %x = addrspacecast ptr addrspace(5) %a to ptr
  %w = getelementptr inbounds [8 x i32], ptr %x, i32 0, i32 %i
  store i32 1, ptr %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr %x, i32 0, i32 %j
  %v = load i32, ptr %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_select(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  %r = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %j
  %v = load i32, ptr addrspace(5) %r, align 4
  store volatile i32 %v, ptr addrspace(1) undef, align 4
  %c = icmp eq i32 %i, 1
  %s = select i1 %c, ptr addrspace(5) %w, ptr addrspace(5) %r
  %u = load i32, ptr addrspace(5) %s, align 4
  store volatile i32 %u, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_store_only(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca [8 x i32], align 16, addrspace(5)
  %w = getelementptr inbounds [8 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %w, align 4
  ret void
}

define amdgpu_kernel void @k_scalar(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca i32, align 16, addrspace(5)
  store i32 %i, ptr addrspace(5) %a, align 4
  call void asm sideeffect "", ""()
  %u = load i32, ptr addrspace(5) %a, align 4
  store volatile i32 %u, ptr addrspace(1) undef, align 4
  ret void
}

define amdgpu_kernel void @k_scalar_forwarded(i32 %i, i32 %j, ptr addrspace(1) %p) #0 {
  %a = alloca i32, align 16, addrspace(5)
  store i32 %i, ptr addrspace(5) %a, align 4
  %u = load i32, ptr addrspace(5) %a, align 4
  store volatile i32 %u, ptr addrspace(1) undef, align 4
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }
