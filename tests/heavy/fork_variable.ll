; Two variables in scratch, described as AMD's fork describes them.
target triple = "amdgcn-amd-amdhsa"

define void @callee(i32 %n) noinline norecurse !dbg !10 {
  %inner = alloca [50 x i32], align 4, addrspace(5)
  call void @llvm.dbg.declare(metadata ptr addrspace(5) %inner, metadata !11, metadata !DIExpression(DIOpArg(0, ptr addrspace(5)), DIOpDeref([50 x i32]))), !dbg !12
  store volatile i32 %n, ptr addrspace(5) %inner, !dbg !12
  ret void, !dbg !12
}

define amdgpu_kernel void @k(i32 %n) !dbg !4 {
  %other = alloca [5 x i32], align 4, addrspace(5)
  %outer = alloca [50 x i32], align 4, addrspace(5)
  call void @llvm.dbg.declare(metadata ptr addrspace(5) %outer, metadata !7, metadata !DIExpression(DIOpArg(0, ptr addrspace(5)), DIOpDeref([50 x i32]))), !dbg !9
  store volatile i32 %n, ptr addrspace(5) %other, !dbg !9
  store volatile i32 %n, ptr addrspace(5) %outer, !dbg !9
  call void @callee(i32 %n), !dbg !9
  ret void, !dbg !9
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "k.hip", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = distinct !DISubprogram(name: "k", file: !1, line: 5, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{null})
!7 = !DILocalVariable(name: "outer", scope: !4, file: !1, line: 6, type: !8)
!8 = !DICompositeType(tag: DW_TAG_array_type, baseType: !3, size: 1600, elements: !{!DISubrange(count: 50)})
!9 = !DILocation(line: 6, column: 3, scope: !4)
!10 = distinct !DISubprogram(name: "callee", file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!11 = !DILocalVariable(name: "inner", scope: !10, file: !1, line: 2, type: !8)
!12 = !DILocation(line: 2, column: 3, scope: !10)
