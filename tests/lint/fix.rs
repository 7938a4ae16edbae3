//! `fix`, checked by what `llc-22` makes of its output.

use crate::support::{Folder, Outcome, SCRATCHLINT};
use crate::{TRIPLE, finding, numbers_after, text, verdicts, with_example};

const DYNAMIC: &str = ".amdhsa_uses_dynamic_stack";
const FIXED: &str = ".amdhsa_private_segment_fixed_size";

fn compiled(folder: &Folder, arguments: &str, directive: &str) -> Vec<u64> {
    numbers_after(&folder.run(&format!("llc-22 -mcpu=gfx90a -o - {arguments}")), directive)
}

fn marked(folder: &Folder, arguments: &str) -> Vec<String> {
    let document = folder.scratchlint(&format!("fix --format json -o out.ll {arguments}")).exits(0).json();
    let names = document["marked"].as_array().unwrap().iter().map(|name| text(name).to_owned());
    names.filter(|name| !name.starts_with('k')).collect()
}

#[test]
fn a_cold_call_to_an_unmarked_helper_is_named_and_mended() {
    let folder = with_example("needless-dynamic-stack");
    assert!(text(&finding(&folder, "bad.ll", "needless-dynamic-stack")["summary"]).contains("`report`"));
    let original = folder.read("bad.ll");
    let document = folder.scratchlint("fix bad.ll -o fixed.bc --format json").exits(0).json();
    let kernel = &document["kernels"][0];
    assert_eq!(
        (&kernel["before"]["dynamic_stack"], &kernel["after"]["dynamic_stack"]),
        (&true.into(), &false.into())
    );
    assert_eq!(kernel["after"]["origin"], "measured");
    assert_eq!(folder.read("bad.ll"), original);
    assert!(folder.read("fixed.bc").starts_with(b"BC"));
    assert_eq!(
        (compiled(&folder, "bad.ll", DYNAMIC), compiled(&folder, "fixed.bc", DYNAMIC)),
        (vec![1], vec![0])
    );
    let version_4 = |file| compiled(&folder, &format!("--amdhsa-code-object-version=4 {file}"), FIXED);
    assert_eq!((version_4("bad.ll"), version_4("fixed.bc")), (vec![16384], vec![0]));
    assert!(verdicts(&folder, "fixed.bc").is_empty());
}

#[test]
fn it_goes_beyond_llvm_and_leaves_real_recursion() {
    let folder = Folder::new();
    folder.copy("corpus/probes/norecurse_top_down.ll");
    assert!(!marked(&folder, "norecurse_top_down.ll").contains(&"recursive".into()));
    // The last two kernels reach real recursion and a declaration.
    assert_eq!(compiled(&folder, "out.ll", DYNAMIC), [0, 0, 0, 0, 0, 1, 1]);
    folder.run("opt-22 -passes=rpo-function-attrs norecurse_top_down.ll -o llvm.bc");
    assert_eq!(compiled(&folder, "llvm.bc", DYNAMIC), [0, 1, 1, 1, 1, 1, 1]);
}

#[test]
fn what_another_module_could_re_enter_needs_the_whole_program() {
    let folder = Folder::new();
    let functions = "
        @slot = addrspace(1) global ptr @callback
        @other_name = alias void (), ptr @aliased
        declare void @outside()
        define void @exported() { call void @outside() ret void }
        define internal void @callback() { call void @outside() ret void }
        define internal void @aliased() { call void @outside() ret void }
        define internal void @hidden() { call void @outside() ret void }
        define weak void @replaceable() { ret void }
        define amdgpu_kernel void @k() {
          call void @exported() call void @callback() call void @aliased()
          call void @hidden() call void @replaceable()
          ret void
        }";
    folder.write("in.ll", format!("{TRIPLE}{functions}"));
    assert_eq!(marked(&folder, "in.ll"), ["hidden"]);
    let whole = marked(&folder, "in.ll --whole-program");
    assert!(whole.contains(&"exported".into()) && whole.contains(&"replaceable".into()), "{whole:?}");
    assert!(!whole.contains(&"callback".into()));
}

#[test]
fn it_never_overwrites_its_input() {
    let folder = with_example("needless-dynamic-stack");
    let original = folder.read("bad.ll");
    std::os::unix::fs::symlink("bad.ll", folder.path("link.ll")).unwrap();
    for output in ["bad.ll", "./bad.ll", "link.ll"] {
        assert!(
            folder
                .scratchlint(&format!("fix bad.ll -o {output}"))
                .exits(2)
                .stderr
                .contains("never overwrites")
        );
    }
    assert_eq!(folder.read("bad.ll"), original);
}

#[test]
fn it_works_in_a_pipe_and_refuses_compiled_code() {
    let folder = with_example("needless-dynamic-stack");
    let input = std::fs::File::open(folder.path("bad.ll")).unwrap();
    let piped = Outcome::of(folder.command(SCRATCHLINT).args(["fix", "-", "-o", "-"]).stdin(input)).exits(0);
    folder.write("piped.ll", piped.stdout);
    assert_eq!(compiled(&folder, "piped.ll", DYNAMIC), [0]);
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj bad.ll -o bad.o");
    assert!(folder.scratchlint("fix bad.o -o out.ll").exits(2).stderr.contains("compiled code"));
    assert!(!folder.path("out.ll").exists());
}

#[test]
fn for_another_release_it_says_what_was_checked_and_what_was_written() {
    let folder = with_example("needless-dynamic-stack");
    // With no llc-16 to be found.
    let arguments = "fix bad.ll -o out.bc --llvm 16 --cov 4".split(' ');
    let predicted = Outcome::of(folder.command(SCRATCHLINT).args(arguments).env("PATH", "")).exits(0).stdout;
    for words in ["16384 → 0", "the figures are predicted", "which LLVM 16 may not read"] {
        assert!(predicted.contains(words), "{predicted}");
    }
    let measured = folder.scratchlint("fix bad.ll -o out.ll --llc llc-19").exits(0).stdout;
    assert!(measured.contains("yes → no") && measured.contains("measured for LLVM 19"), "{measured}");
}

#[test]
fn text_gains_the_attribute_and_changes_in_no_other_way() {
    let folder = Folder::new();
    // The built-in LLVM has neither this triple nor this attribute, and drops debug information that lacks a `!dbg`.
    let module = r#"target triple = "amdgpu9.42-amd-amdhsa"
define internal void @f() #0 !dbg !4 { ret void } ; a comment
define amdgpu_kernel void @k() #0 !dbg !5 {
  call void @f()
  ret void
}
attributes #0 = { noinline denormal_fpenv(float: preservesign) }
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!5 = distinct !DISubprogram(name: "k", file: !1, unit: !0, spFlags: DISPFlagDefinition)
"#;
    folder.write("in.ll", module);
    assert_eq!(marked(&folder, "in.ll"), ["f"]);
    assert_eq!(String::from_utf8(folder.read("out.ll")).unwrap().replace(" norecurse", ""), module);
    assert!(folder.scratchlint("fix in.ll -o out.bc").exits(2).stderr.contains(".ll"));
    assert!(!folder.path("out.bc").exists());
}

#[test]
fn a_cycle_that_the_back_end_closes_is_left() {
    let folder = Folder::new();
    let functions = r#"
        define void @f() noinline "instrument-function-entry-inlined"="__cyg_profile_func_enter" { ret void }
        define void @__cyg_profile_func_enter(ptr %a, ptr %b) noinline { call void @f() ret void }
        define amdgpu_kernel void @k() { call void @f() ret void }"#;
    folder.write("in.ll", format!("{TRIPLE}{functions}"));
    assert_eq!(marked(&folder, "in.ll"), [""; 0]);
}

#[test]
fn an_unoptimized_kernel_does_not_vouch_for_an_optimized_inline_function() {
    let folder = Folder::new();
    let functions = "
        define linkonce_odr void @sum() noinline { ret void }
        define amdgpu_kernel void @k() noinline optnone { call void @sum() ret void }";
    folder.write("in.ll", format!("{TRIPLE}{functions}"));
    assert_eq!(marked(&folder, "in.ll"), [""; 0]);
}
