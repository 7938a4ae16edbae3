//! An input cannot make scratchlint show a file from outside the project, stale text, or a command to the CI runner.

use crate::support::{Folder, HIP};

const KERNEL: &str = "__attribute__((device)) int far(int);
__attribute__((global)) void k(int *p, int first) {
  volatile int a[400]; a[first] = 1; /* LATIN */ *p = first + far(a[0]); // MARKER
}
";
const FORMS: [&str; 3] = ["-S -emit-llvm -o k.ll", "-S -o k.s", "-c -emit-llvm -o k.bc"];

/// Compiles in `project`, to IR, assembly and an object.
fn compile(folder: &Folder, source: &str) {
    let clang = FORMS.map(|form| format!("{HIP} --offload-arch=gfx942 -O2 -g {source} {form}")).join("\n");
    folder
        .shell(&format!("mkdir -p project; cd project\n{clang}\nllc-22 -mcpu=gfx942 -filetype=obj k.bc"))
        .exits(0);
}

/// All that the commands which show source say about each form, run in `place`.
fn outputs(folder: &Folder, place: &str, project: &str, options: &str) -> Vec<String> {
    let commands = [
        "lint k.ll --measure=false",
        "lint k.s",
        "lint k.o",
        "why k.o --pressure",
        "report k.o --format html",
    ];
    let run = |command: &str| {
        let command = command.replace(" k.", &format!(" {project}/k."));
        folder.shell(&format!("cd {place}; scratchlint {command} {options}")).stdout
    };
    commands.map(run).into()
}

fn count_with(outputs: &[String], text: &str) -> usize {
    outputs.iter().filter(|output| output.contains(text)).count()
}

#[test]
fn text_comes_only_from_the_project() {
    let folder = Folder::new();
    folder.write("outside/k.hip", KERNEL);
    folder.shell("mkdir -p project/sub; ln -s ../outside/k.hip project/k.hip").exits(0);
    compile(&folder, "k.hip");
    assert_eq!(count_with(&outputs(&folder, "project", ".", ""), "MARKER"), 0);
    assert_eq!(count_with(&outputs(&folder, "project", ".", "--source-root ../outside"), "MARKER"), 5);
    folder.write(".git/HEAD", "");
    assert_eq!(count_with(&outputs(&folder, "project/sub", "..", ""), "MARKER"), 5);
}

#[test]
fn hidden_files_of_the_project_are_not_shown() {
    let folder = Folder::new();
    folder.write("project/.git/planted", "SECRET\n".repeat(9));
    folder.write("project/k.hip", format!("#line 1 \".git/planted\"\n{KERNEL}"));
    compile(&folder, "k.hip");
    let outputs = outputs(&folder, "project", ".", "");
    assert_eq!([count_with(&outputs, "planted"), count_with(&outputs, "SECRET")], [5, 0]);
}

#[test]
fn a_source_that_was_built_is_shown_from_anywhere() {
    let folder = Folder::new();
    let source = folder.write("outside/k.hip", KERNEL);
    let command = format!("{HIP} --offload-arch=gfx942 -O2 -g -fgpu-rdc -c k.hip");
    let entry = serde_json::json!([{"directory": source.parent(), "file": "k.hip", "command": command}]);
    folder.write("build/compile_commands.json", entry.to_string());
    assert!(folder.shell("cd build; scratchlint report -p . --format html").stdout.contains("MARKER"));
}

#[test]
fn a_file_that_has_changed_is_not_shown() {
    let folder = Folder::new();
    folder.write("project/k.hip", KERNEL);
    compile(&folder, "k.hip");
    assert_eq!(count_with(&outputs(&folder, "project", ".", ""), "MARKER"), 5);
    folder.write("project/k.hip", format!("{KERNEL}// more\n"));
    let outputs = outputs(&folder, "project", ".", "");
    assert_eq!([count_with(&outputs, "MARKER"), count_with(&outputs, "has changed")], [0, 5]);
}

#[test]
fn columns_count_the_bytes_of_the_file() {
    let folder = Folder::new();
    let (before, after) = KERNEL.split_once("LATIN").unwrap();
    folder.write("project/k.hip", [before.as_bytes(), b"\xe9\xe8\xe0\xfc", after.as_bytes()].concat());
    compile(&folder, "k.hip -Xclang -gsrc-hash=sha256");
    let output = folder.scratchlint("lint project/k.ll --measure=false").stdout;
    let mut lines = output.lines().skip_while(|line| !line.contains("MARKER"));
    let column = |line: Option<&str>, text| line.unwrap().split(text).next().unwrap().chars().count();
    assert_eq!(column(lines.next(), "far("), column(lines.next(), "^^^ "), "{output}");
}

#[test]
fn no_format_prints_a_command_to_the_runner() {
    let folder = Folder::new();
    folder.write("k.ll", "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @\"##[error]planted\"() { ret void }");
    for format in ["table", "json", "csv", "markdown", "html"] {
        let output = folder.scratchlint(&format!("report k.ll --format {format}")).exits(0).stdout;
        assert!(output.contains("planted") && !output.contains("##["), "{format}");
    }
    assert_eq!(folder.json("report k.ll")["kernels"][0]["name"], "##[error]planted");
    assert!(!folder.scratchlint("report ##[error]absent").exits(2).stderr.contains("##["));
}
