//! Which settings file is read, how options combine, and the forms for editors and logs.

use crate::support::Folder;

const BUDGET: &str = "[[budget]]\nscratch = 0";

fn with_demo() -> Folder {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.ll");
    folder
}

#[test]
fn the_last_level_wins() {
    let folder = with_demo();
    folder.scratchlint("lint demo.ll --allow recursion --deny recursion").exits(1);
    folder.scratchlint("lint demo.ll --deny recursion --allow recursion").exits(0);
}

#[test]
fn settings_are_found_beside_the_sources_and_named() {
    let folder = Folder::new();
    folder.write(
        "src/k.cl",
        "kernel void k(global int *p, int i) { volatile int a[500]; a[i] = 1; *p = a[0]; }",
    );
    folder.write("src/scratchlint.toml", BUDGET);
    let command = "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 -c k.cl";
    let entry = serde_json::json!([{ "directory": folder.path("src"), "file": "k.cl", "command": command }]);
    folder.write("build/compile_commands.json", entry.to_string());
    for sources in ["", "../src/k.cl"] {
        let output = folder.shell(&format!("cd build; scratchlint lint -p . {sources}")).exits(1).stdout;
        assert!(output.contains("src/scratchlint.toml"), "{output}");
    }
}

#[test]
fn settings_above_the_repository_are_not_read() {
    let folder = with_demo();
    folder.write("scratchlint.toml", BUDGET);
    folder.write("project/src/empty", "");
    let lint = "cd project/src; scratchlint lint ../../demo.ll";
    folder.shell(lint).exits(1);
    folder.write("project/.git/HEAD", "");
    folder.shell(lint).exits(0);
}

#[test]
fn every_command_points_out_an_idle_option() {
    let folder = with_demo();
    for command in ["report", "why", "lint", "advise", "compare", "baseline", "gate --against demo.ll"] {
        let outcome =
            folder.scratchlint(&format!("{command} demo.ll --kernel saxpy --kernel absent")).exits(0);
        let output = outcome.stdout + &outcome.stderr;
        assert!(output.contains("`absent` matches no kernel"), "{command}: {output}");
    }
}

#[test]
fn a_page_says_what_lint_could_not_check() {
    let folder = with_demo();
    folder.write("scratchlint.toml", "[[budget]]\nvgprs = 8");
    for command in ["report", "why"] {
        let page = folder.scratchlint(&format!("{command} demo.ll --format html")).exits(0).stdout;
        assert!(page.contains("Incomplete: ") && page.contains("has a budget for VGPRs"));
    }
}

#[test]
fn the_short_form_is_a_compilers() {
    let folder = Folder::new();
    folder.copy("examples/walk.hip");
    folder.run(&format!(
        "{} -O2 -g --offload-arch=gfx942 -S -emit-llvm walk.hip -o walk.ll",
        crate::support::HIP
    ));
    let source = String::from_utf8(folder.read("walk.hip")).unwrap();
    let line = source.lines().position(|line| line.contains("samples[750]")).unwrap() + 1;
    let short = folder.scratchlint("lint walk.ll --format short").exits(1).stdout;
    let first = short.lines().next().unwrap();
    assert!(first.starts_with(&format!("walk.hip:{line}:1: error: shade")), "{short}");
    assert!(first.ends_with(" [stack-overflow]") && !short.contains(": note: "), "{short}");
    folder.write("scratchlint.toml", "[lint.levels]\nstack-overflow = \"note\"\n");
    let has_note = |arguments| folder.scratchlint(arguments).exits(0).stdout.contains(": note: ");
    assert!(has_note("lint walk.ll --format short --notes") && !has_note("lint walk.ll --format short"));
}

#[test]
fn the_log_names_the_settings_and_the_programs() {
    let folder = with_demo();
    folder.write("scratchlint.toml", "");
    let arguments = "report demo.ll --llc llc-22 --measure --format json";
    let quiet = folder.scratchlint(arguments).exits(0);
    let verbose = folder.scratchlint(&format!("{arguments} -v")).exits(0);
    assert_eq!((quiet.stderr.as_str(), &quiet.stdout), ("", &verbose.stdout));
    for part in ["scratchlint.toml", "llc-22", "-mcpu=gfx90a", "analysing took"] {
        assert!(verbose.stderr.contains(part), "{part} is not in:\n{}", verbose.stderr);
    }
}
