//! Modules in the shape that AMDGPU.jl writes. `llc` gives the figures.

use serde_json::Value;

use crate::support::{Folder, list};
use crate::{TRIPLE, buffer, number_after, text, verdicts};

const SCALE: &str = "_Z6scale_14ROCDeviceArrayI5Int32Li1ELi1EE7Float32";

/// `out[1] = Int32(x)` on line 2 of `/src/user.jl`. The ident is that of the device libraries.
fn conversion(kernel: &str) -> String {
    format!(
        r#"{TRIPLE}
define internal fastcc void @ijl_box_float32(ptr %state, float %value) {{
  store volatile float %value, ptr %state
  ret void
}}
define amdgpu_kernel void @{kernel}(ptr %state, ptr addrspace(1) %out, float %x) "target-cpu"="gfx90a" !dbg !5 {{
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
}}
!llvm.module.flags = !{{!0, !1}}
!llvm.dbg.cu = !{{!2}}
!llvm.ident = !{{!11}}
!0 = !{{i32 2, !"Dwarf Version", i32 4}}
!1 = !{{i32 2, !"Debug Info Version", i32 3}}
!2 = distinct !DICompileUnit(language: DW_LANG_Julia, file: !3, producer: "julia", emissionKind: LineTablesOnly)
!3 = !DIFile(filename: "julia", directory: ".")
!4 = !DIFile(filename: "/src/user.jl", directory: ".")
!5 = distinct !DISubprogram(name: "scale!", file: !4, line: 1, scopeLine: 1, type: !6, spFlags: DISPFlagDefinition, unit: !2)
!6 = !DISubroutineType(types: !{{}})
!7 = !DILocation(line: 2, scope: !5)
!8 = !DILocation(line: 923, scope: !9, inlinedAt: !7)
!9 = distinct !DISubprogram(name: "Int32;", scope: !10, file: !10, type: !6, spFlags: DISPFlagDefinition, unit: !2)
!10 = !DIFile(filename: "float.jl", directory: ".")
!11 = !{{!"Debian clang version 15.0.5"}}
"#
    )
}

/// The kernel is `k.ll`, `k.s` and `k.o`.
fn compiled(module: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.ll", module);
    folder.run("llc-22 -mcpu=gfx90a k.ll -o k.s");
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj k.ll -o k.o");
    folder
}

fn has_dynamic_stack(folder: &Folder) -> bool {
    number_after(&String::from_utf8_lossy(&folder.read("k.s")), ".amdhsa_uses_dynamic_stack") == 1
}

#[test]
fn the_device_libraries_do_not_name_the_back_end() {
    for kernel in [SCALE, "named_by_the_user"] {
        let folder = compiled(&conversion(kernel));
        assert!(has_dynamic_stack(&folder));
        for file in ["k.ll", "k.s", "k.o"] {
            let report = folder.json(&format!("report {file}"));
            assert_eq!(report["inputs"][0]["producer"], "Julia", "{kernel} {file}");
            assert_eq!(report["kernels"][0]["dynamic_stack"], true, "{kernel} {file}");
            assert_eq!(report["kernels"][0]["runtime"], "AMDGPU.jl", "{kernel} {file}");
        }
        assert_eq!(verdicts(&folder, "k.ll --deny-warnings", 1), ["warning needless-dynamic-stack"]);
    }
}

#[test]
fn an_assumed_back_end_gives_no_exact_size() {
    let folder = compiled(&conversion(SCALE).replace("  %fits =", &(buffer(400) + "%fits =")));
    for (options, is_assumed) in [("", true), ("--measure", true), ("--measure --llvm 22", false)] {
        let report = folder.json(&format!("report k.ll {options}"));
        assert_eq!(report["inputs"][0]["assumed"]["llvm"]["from"] == "default", is_assumed, "{options}");
        assert_eq!(report["kernels"][0]["scratch_exact"], !is_assumed, "{options}");
    }
}

#[test]
fn a_throw_is_shown_at_the_users_line_with_its_remedy() {
    let folder = compiled(&conversion(SCALE));
    for file in ["k.ll", "k.s"] {
        let lints = folder.json(&format!("lint {file} --notes"));
        let finding = &lints["findings"][0];
        assert_eq!(finding["location"]["file"], "/src/user.jl", "{file}");
        assert_eq!(finding["location"]["line"], 2, "{file}");
        let remedy = text(&finding["remedy"]);
        assert!(remedy.contains("conversion at user.jl:2") && remedy.contains("unsafe_trunc"), "{remedy}");
        assert!(!remedy.contains("ijl_") && !remedy.contains("@inbounds"), "{remedy}");
    }
}

#[test]
fn a_folder_of_stages_is_one_kernel() {
    let folder = compiled(&conversion(SCALE));
    let unoptimized =
        conversion(SCALE).replace("  %fits =", "  call void @julia.gpu.state_getter()\n  %fits =");
    folder.write("dump/scale!_1.unopt.ll", unoptimized + "declare void @julia.gpu.state_getter()");
    folder.write("dump/scale!_1.opt.ll", folder.read("k.ll"));
    assert_eq!(verdicts(&folder, "dump", 0), ["warning needless-dynamic-stack"]);
    folder.write("dump/scale!_1.asm", folder.read("k.s"));
    let report = folder.json("report dump");
    assert_eq!(report["kernels"].as_array().unwrap().len(), 1);
    assert_eq!(report["kernels"][0]["origin"], "compiled");
    assert!(folder.scratchlint("lint dump/scale!_1.unopt.ll").exits(2).stderr.contains(".opt.ll"));
}

#[test]
fn a_dump_of_one_function_is_refused() {
    let kernel =
        format!("define amdgpu_kernel void @{SCALE}() {{\n call void @julia_helper_102()\n ret void\n}}\n");
    let folder = compiled(&format!("{TRIPLE}{kernel}declare void @julia_helper_102()"));
    folder.write("one.ll", kernel);
    for file in ["one.ll", "k.s"] {
        let error = folder.scratchlint(&format!("report {file}")).exits(2).stderr;
        assert!(error.contains("dump_module=true"), "{error}");
    }
}

/// A kernel that calls `outer!`, which hands an array to `inner`. `attribute` is that of both.
fn two_calls(attribute: &str) -> String {
    format!(
        r#"{TRIPLE}
define internal fastcc float @julia_inner_4712(ptr addrspace(5) %v, i32 %k) {attribute} {{
  %p = getelementptr float, ptr addrspace(5) %v, i32 %k
  %x = load float, ptr addrspace(5) %p
  ret float %x
}}
define internal fastcc float @julia_outer__4711(float %x, i32 %j, i32 %k) {attribute} {{
  %buffer = alloca [400 x float], addrspace(5)
  %p = getelementptr float, ptr addrspace(5) %buffer, i32 %j
  store float %x, ptr addrspace(5) %p
  %y = call fastcc float @julia_inner_4712(ptr addrspace(5) %buffer, i32 %k)
  ret float %y
}}
define amdgpu_kernel void @{SCALE}(ptr addrspace(1) %out, float %x, i32 %j, i32 %k) "target-cpu"="gfx90a" {{
  %y = call fastcc float @julia_outer__4711(float %x, i32 %j, i32 %k)
  store float %y, ptr addrspace(1) %out
  ret void
}}"#
    )
}

#[test]
fn names_are_those_of_the_source() {
    let folder = compiled(&two_calls("noinline"));
    assert!(has_dynamic_stack(&folder));
    assert!(!has_dynamic_stack(&compiled(&two_calls("alwaysinline"))));
    for name in ["scale!", "scale_"] {
        let lints = folder.json(&format!("lint k.ll --kernel {name}"));
        let remedy = text(&lints["findings"][0]["remedy"]);
        assert!(remedy.contains("`@inline` on `outer!` and `inner`"), "{remedy}");
    }
    assert_eq!(folder.json("report k.s")["kernels"][0]["label"], "scale!");
}

#[test]
fn advice_inlines_every_callee() {
    let advice = compiled(&two_calls("noinline")).json("advise k.ll");
    let best = &advice["kernels"][0]["options"][0];
    assert!(text(&best["how"]).contains("`outer!` and `inner`"), "{best}");
    assert_eq!(best["after"]["dynamic_stack"], false);
}

/// The line of the user's that `file` is blamed at, and the remedy.
fn first_finding(folder: &Folder, file: &str) -> (Value, String) {
    let lints = folder.json(&format!("lint {file}"));
    let finding = &lints["findings"][0];
    (finding["location"]["line"].clone(), text(&finding["remedy"]).to_owned())
}

/// [`conversion`], where the call is to `callee`, and `file` of Base is what was inlined, if any.
fn calling(callee: &str, file: Option<&str>) -> String {
    let module = conversion(SCALE).replace("ijl_box_float32", callee);
    match file {
        Some(file) => module.replace("float.jl", file),
        None => module.replace("!dbg !8", "!dbg !7"),
    }
}

#[test]
fn each_call_into_base_has_the_remedy_for_its_cause() {
    for (callee, file, expected) in [
        ("ijl_box_float32", None, "at user.jl:2 with `throw(nothing)`"),
        ("julia_ArgumentError_3368", None, "at user.jl:2 with `throw(nothing)`"),
        ("julia_error_3354", None, "at user.jl:2 with `throw(nothing)`"),
        ("julia_ArgumentError_3391", Some("range.jl"), "`while` loop"),
        ("julia_throw_overflowerr_binaryop_3308", Some("checked.jl"), "arithmetic at user.jl:2"),
        ("julia_throw_inexacterror_3321", Some("int.jl"), "conversion at user.jl:2"),
    ] {
        let folder = compiled(&calling(callee, file));
        assert!(has_dynamic_stack(&folder));
        for form in ["k.ll", "k.s", "k.o"] {
            let (line, remedy) = first_finding(&folder, form);
            assert!(remedy.contains(expected) && !remedy.contains("@inline"), "{callee} {form}: {remedy}");
            assert_eq!(line, 2, "{callee} {form}");
        }
    }
}

#[test]
fn a_function_that_is_defined_in_base_is_not_the_users_to_inline() {
    let module = calling("julia_overflow_case_3390", Some("range.jl"))
        .replace("float %value) {", "float %value) !dbg !12 {")
        .replace("ptr %state\n  ret void", "ptr %state, !dbg !13\n  ret void, !dbg !13")
        + r#"!12 = distinct !DISubprogram(name: "f", file: !10, line: 9, scopeLine: 9, type: !6, spFlags: DISPFlagDefinition, unit: !2)
        !13 = !DILocation(line: 9, scope: !12)"#;
    let folder = compiled(&module);
    for file in ["k.ll", "k.s", "k.o"] {
        let (_, remedy) = first_finding(&folder, file);
        assert!(remedy.contains("`while` loop") && !remedy.contains("@inline"), "{file}: {remedy}");
    }
    let advice = &folder.json("advise k.ll")["kernels"][0];
    assert!(!advice["options"].to_string().contains("@inline"), "{advice}");
    assert!(advice["notes"].to_string().contains("scratchlint lint"), "{advice}");
}

#[test]
fn kernels_that_throw_at_different_lines_are_shown_apart() {
    let folder = compiled(&conversion(SCALE));
    folder.write("other.ll", conversion(&SCALE.replace("scale", "shift")).replace("line: 2,", "line: 40,"));
    let shown = folder.scratchlint("lint k.ll other.ll --notes").exits(0).stdout;
    assert_eq!(shown.matches("--> /src/user.jl:2\n").count(), 2, "{shown}");
    assert_eq!(shown.matches("--> /src/user.jl:40\n").count(), 2, "{shown}");
}

#[test]
fn assembly_without_the_inlining_chain_blames_no_line_of_a_library() {
    for library in ["float.jl", "/depot/packages/LLVM/Ab1cD/src/interop/base.jl"] {
        let module = conversion(SCALE).replace("float.jl", library) + "declare void @llvm.amdgcn.endpgm()";
        let folder = compiled(&module);
        folder.run("llc-15 -opaque-pointers -mcpu=gfx90a --amdhsa-code-object-version=5 k.ll -o old.s");
        let lints = folder.json("lint old.s");
        let finding = &lints["findings"][0];
        assert_eq!(finding["location"]["file"], "/src/user.jl", "{finding}");
        assert!(text(&finding["remedy"]).contains("(the `.opt.ll` has its line)"), "{finding}");
    }
}

#[test]
fn spills_are_shown_at_the_users_line_in_every_form() {
    let clobbers = Vec::from_iter((0..60).map(|number| format!("~{{v{number}}}"))).join(",");
    let spilling = format!(
        r#"%held = load volatile <16 x float>, ptr addrspace(1) %out, !dbg !8
        call void asm sideeffect "", "{clobbers}"(), !dbg !8
        store volatile <16 x float> %held, ptr addrspace(1) %out, !dbg !8
        %fits ="#
    );
    let folder = Folder::new();
    folder.write("k.ll", conversion(SCALE).replace("%fits =", &spilling).replace("gfx90a", "gfx906"));
    folder.run("llc-22 -mcpu=gfx906 -filetype=obj k.ll -o k.o");
    for file in ["k.ll --measure", "k.o"] {
        let lints = folder.json(&format!("lint {file}"));
        let spill =
            list(&lints["findings"]).iter().find(|finding| finding["rule"] == "register-spill").unwrap();
        assert_eq!(spill["location"]["file"], "/src/user.jl", "{file}");
    }
}

#[test]
fn inlining_is_not_predicted_where_julia_would_then_allocate_nothing() {
    let allocation = "%buffer = alloca [400 x float], addrspace(5)\n call void @gpu_gc_pool_alloc()";
    let module = two_calls("noinline").replace("%buffer = alloca [400 x float], addrspace(5)", allocation)
        + "define weak void @gpu_gc_pool_alloc() noinline {\n fence seq_cst\n ret void }";
    let folder = compiled(&module);
    assert!(first_finding(&folder, "k.s").1.contains("mutable object"));
    assert_eq!(folder.json("report k.s")["kernels"][0]["needed"]["bound"], "exact");
    let advice = &folder.json("advise k.ll")["kernels"][0];
    assert!(!advice["options"].to_string().contains("@inline"), "{advice}");
    assert!(advice["notes"].to_string().contains("it allocates"), "{advice}");
}

#[test]
fn a_kernel_of_kernel_abstractions_has_the_users_name() {
    let folder = compiled(&conversion("_Z10gpu_scale_16CompilerMetadata"));
    for name in ["scale!", "gpu_scale!", "gpu_scale_"] {
        assert_eq!(folder.json(&format!("report k.s --kernel {name}"))["kernels"][0]["label"], "scale!");
    }
}
