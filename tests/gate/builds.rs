//! Builds to gate, made by the real compilers.

use serde_json::Value;

use crate::support::{Folder, Outcome};

pub const FUNCTIONS: &str = r#"
define void @recursive(i32 %n) {
  call void @recursive(i32 %n)
  call void asm sideeffect "", ""()
  ret void
}
declare void @external()
"#;

/// A kernel with an array of `bytes` that stays in scratch. Its frame is 4 bytes larger.
pub fn kernel(name: &str, bytes: u32) -> String {
    kernel_with(name, &array(bytes))
}

pub fn array(bytes: u32) -> String {
    match bytes {
        0 => String::new(),
        _ => format!(
            "%array = alloca [{bytes} x i8], align 4, addrspace(5)\n\
             call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %array)"
        ),
    }
}

pub fn recursing(name: &str) -> String {
    kernel_with(name, "call void @recursive(i32 1)")
}

/// `name` may hold any character.
pub fn kernel_with(name: &str, body: &str) -> String {
    let escaped: String = name.bytes().map(|byte| format!("\\{byte:02X}")).collect();
    format!("define amdgpu_kernel void @\"{escaped}\"(ptr addrspace(1) %out) {{\n{body}\nret void\n}}\n")
}

/// Writes `output`.ll and compiles it to `output`; `llc` is the program with its options.
pub fn compile_with(folder: &Folder, llc: &str, output: &str, kernels: &[String]) {
    let source = format!("{}.ll", output.replace('/', "-"));
    folder.write(&source, format!("target triple = \"amdgcn-amd-amdhsa\"\n{FUNCTIONS}{}", kernels.concat()));
    folder.write(output, "");
    folder.run(&format!("{llc} -filetype=obj {source} -o {output}"));
}

pub fn compile(folder: &Folder, output: &str, kernels: &[String]) {
    compile_with(folder, "llc-22 -mcpu=gfx900", output, kernels);
}

/// `old.o` and `new.o`, and the baseline `old.txt`.
pub fn two_builds(old: &[String], new: &[String]) -> Folder {
    let folder = Folder::new();
    compile(&folder, "old.o", old);
    compile(&folder, "new.o", new);
    folder.scratchlint("baseline old.o -o old.txt").exits(0);
    folder
}

/// Compiles HIP for the device; `clang` is the program with its options.
pub fn hip(folder: &Folder, clang: &str, source: &str, output: &str) {
    let options =
        "-x hip -nogpuinc -nogpulib -O2 --offload-arch=gfx90a --offload-device-only --no-gpu-bundle-output";
    folder.run(&format!("{clang} {options} -c {source} -o {output}"));
}

pub fn gate(folder: &Folder, arguments: &str) -> Outcome {
    folder.scratchlint(&format!("gate {arguments} --format json"))
}

/// Each change as `kind name metric old new`.
pub fn changes(outcome: &Outcome) -> Vec<String> {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let line =
        |change: &Value| ["kind", "name", "metric", "old", "new"].map(|key| word(&change[key])).join(" ");
    outcome.json()["changes"].as_array().unwrap().iter().map(line).collect()
}

pub const NO_CHANGES: [&str; 0] = [];

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected `{part}` in:\n{text}");
}

pub fn text(folder: &Folder, file: &str) -> String {
    String::from_utf8(folder.read(file)).unwrap()
}
