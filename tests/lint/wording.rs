//! What people read.

use std::fmt::Write;

use crate::support::{Folder, repository};
use crate::{TRIPLE, buffer, findings, with_example};

#[test]
fn each_lint_on_its_bad_example() {
    let entries = std::fs::read_dir(repository("rules/lints")).unwrap();
    let mut rules: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    rules.sort();
    let mut shown = String::new();
    for rule in rules {
        let folder = with_example(&rule);
        let code = String::from_utf8(folder.read("bad.ll")).unwrap();
        let options = code.lines().next().unwrap().trim_start_matches("; options:");
        let output = if rule == "unexplained-dynamic-stack" {
            // It speaks only of compiled code whose calls could not be read.
            folder.run("llc-22 -mcpu=gfx942 -filetype=obj bad.ll");
            folder.shell("SCRATCHLINT_WORKER=missing scratchlint lint bad.o --notes").stdout
        } else {
            folder.scratchlint(&format!("lint bad.ll --notes {options}")).stdout
        };
        let own = Vec::from_iter(
            output.split("\n\n").filter(|diagnostic| diagnostic.contains(&format!("[{rule}]"))),
        );
        assert!(!own.is_empty(), "{rule} says nothing of its example");
        own.iter().for_each(|diagnostic| writeln!(shown, "{diagnostic}\n").unwrap());
    }
    insta::assert_snapshot!(shown);
}

#[test]
fn fix_tells_what_it_did() {
    let folder = Folder::new();
    folder.copy("corpus/probes/norecurse_top_down.ll");
    insta::assert_snapshot!(folder.scratchlint("fix norecurse_top_down.ll -o fixed.ll").exits(0).stdout);
}

#[test]
fn the_call_graph_for_graphviz() {
    insta::assert_snapshot!(
        with_example("stack-overflow").scratchlint("why bad.ll --format dot").exits(0).stdout
    );
}

#[test]
fn five_hundred_instantiations_print_once() {
    let mut code = String::from(TRIPLE);
    for size in 1..=500 {
        let (helper, kernel) = (format!("@_Z6helperILi{size}EEvv"), format!("@_Z4gemmILi{size}EEvv"));
        writeln!(code, "define void {helper}() noinline {{ {} ret void }}", buffer(size)).unwrap();
        writeln!(code, "define amdgpu_kernel void {kernel}() {{ call void {helper}() ret void }}").unwrap();
    }
    let folder = Folder::new();
    folder.write("k.ll", code);
    let shown = folder.scratchlint("lint k.ll").exits(0).stdout;
    assert_eq!(shown.matches("warning[").count(), 1, "{shown}");
    assert!(shown.contains("500 kernels") && shown.contains("500 needless-flat-scratch-init"), "{shown}");
    assert_eq!(findings(&folder, "k.ll --cpu gfx942 --allow performance").len(), 500);
}

#[test]
fn names_stay_text() {
    let folder = Folder::new();
    let name = r#"@"a\1B[31m\22\0Ab""#;
    let functions = format!(
        "declare void {name}()\ndefine amdgpu_kernel void @\"k\\1B]0;\"() {{ call void {name}() ret void }}"
    );
    folder.write("k.ll", format!("{TRIPLE}{functions}"));
    for command in ["lint k.ll", "why k.ll", "why k.ll --format dot", "fix k.ll -o out.ll"] {
        let shown = folder.scratchlint(command).exits(0).stdout;
        assert!(shown.contains("u{1b}") && !shown.contains('\u{1b}'), "{command}: {shown}");
    }
}
