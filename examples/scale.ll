; In the shape that AMDGPU.jl writes, for this kernel in scale.jl:
;   function scale!(out, x)
;       @inbounds out[1] = Int32(x)
;       return
;   end
target triple = "amdgcn-amd-amdhsa"

@alloc_special___malloc_hostcall = external addrspace(3) global [1 x i64], align 32

define internal fastcc void @ijl_box_float32(ptr %state, float %value) {
  store i64 1, ptr addrspace(3) @alloc_special___malloc_hostcall
  store volatile float %value, ptr %state
  ret void
}

define amdgpu_kernel void @_Z6scale_14ROCDeviceArrayI5Int32Li1ELi1EE7Float32(ptr %state, ptr addrspace(1) %out, float %x) #0 !dbg !5 {
  %fits = fcmp olt float %x, 0x41E0000000000000, !dbg !8
  br i1 %fits, label %pass, label %fail, !dbg !8
fail:
  call fastcc void @ijl_box_float32(ptr %state, float %x), !dbg !8
  call void @llvm.amdgcn.endpgm(), !dbg !8
  unreachable, !dbg !8
pass:
  %whole = fptosi float %x to i32, !dbg !8
  store i32 %whole, ptr addrspace(1) %out, !dbg !7
  ret void, !dbg !7
}

declare void @llvm.amdgcn.endpgm()

attributes #0 = { "target-cpu"="gfx90a" }

!llvm.module.flags = !{!0, !1}
!llvm.dbg.cu = !{!2}
!0 = !{i32 2, !"Dwarf Version", i32 4}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = distinct !DICompileUnit(language: DW_LANG_Julia, file: !3, producer: "julia", isOptimized: true, emissionKind: LineTablesOnly)
!3 = !DIFile(filename: "julia", directory: ".")
!4 = !DIFile(filename: "scale.jl", directory: ".")
!5 = distinct !DISubprogram(name: "scale!", linkageName: "julia_scale!_101", file: !4, line: 1, type: !6, spFlags: DISPFlagDefinition, unit: !2)
!6 = !DISubroutineType(types: !{})
!7 = !DILocation(line: 2, scope: !5)
!8 = !DILocation(line: 923, scope: !9, inlinedAt: !7)
!9 = distinct !DISubprogram(name: "Int32;", linkageName: "Int32", scope: !10, file: !10, type: !6, spFlags: DISPFlagDefinition, unit: !2)
!10 = !DIFile(filename: "float.jl", directory: ".")
