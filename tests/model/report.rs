//! `report` for people: layout, width and colour.

use crate::support::{Folder, Outcome, SCRATCHLINT};

fn many_kernels(folder: &Folder) {
    let kernel = |number: usize| {
        format!(
            "define amdgpu_kernel void @a_kernel_with_a_name_that_goes_on_for_much_longer_than_any_terminal_is_wide_{number}() {{\n  \
             %a = alloca [{number}00 x i8], align 4, addrspace(5)\n  call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %a)\n  ret void\n}}\n"
        )
    };
    folder.write(
        "many.ll",
        format!("target triple = \"amdgcn-amd-amdhsa\"\n{}", (1..=30).map(kernel).collect::<String>()),
    );
}

#[test]
fn the_table_with_functions() {
    let folder = Folder::new();
    folder.copy("corpus/probes/call_indirect_beside_direct.ll");
    insta::assert_snapshot!(
        folder.scratchlint("report --functions call_indirect_beside_direct.ll").exits(0).stdout
    );
}

#[test]
fn the_worst_come_first_and_the_rest_on_request() {
    let folder = Folder::new();
    many_kernels(&folder);
    let rows = |options| {
        folder
            .scratchlint(options)
            .exits(0)
            .stdout
            .lines()
            .filter(|line| line.starts_with("a_kernel"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let top = rows("report many.ll");
    assert!(top.len() == 20 && top[0].contains("wide_30 "), "{top:#?}");
    assert_eq!(rows("report many.ll --all").len(), 30);
}

#[test]
fn tables_fit_the_terminal() {
    let folder = Folder::new();
    many_kernels(&folder);
    folder.run("llc-22 -mcpu=gfx942 -filetype=obj many.ll");
    for (arguments, columns) in
        [("report many.ll many.o", 80), ("report many.o", 60), ("compare many.ll many.o", 70)]
    {
        let shown = Outcome::of(
            folder.command(SCRATCHLINT).env("COLUMNS", columns.to_string()).args(arguments.split(' ')),
        )
        .exits(0)
        .stdout;
        assert!(shown.lines().all(|line| line.chars().count() <= columns), "{shown}");
    }
}

#[test]
fn colour_follows_the_environment_and_never_the_input() {
    let folder = Folder::new();
    folder.write("module.ll", "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @\"k\\1B]0;title\\07\"() {\n  ret void\n}\n");
    let shown = |variables: &[&str]| {
        let mut command = folder.command(SCRATCHLINT);
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        Outcome::of(command.args(["report", "--functions", "module.ll"])).exits(0).stdout
    };
    let coloured = shown(&["CLICOLOR_FORCE"]);
    assert!(coloured.contains("\x1b[1m") && !coloured.contains("\x1b]"), "{coloured:?}");
    assert!(!shown(&["CLICOLOR_FORCE", "NO_COLOR"]).contains('\x1b'));
}

#[test]
fn a_figure_that_llc_refuses_is_shown_with_a_note() {
    let folder = Folder::new();
    folder.copy("corpus/probes/frame_over_limit.ll");
    for options in ["", "--measure"] {
        assert!(
            folder
                .scratchlint(&format!("report frame_over_limit.ll {options}"))
                .exits(0)
                .stdout
                .contains("llc refuses it")
        );
    }
}
