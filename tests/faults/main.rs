//! Dying workers, interrupted runs, full disks, huge call graphs and files as people save them.

#[path = "../support/mod.rs"]
mod support;

mod depth;
mod garbled;
mod leaks;
mod ordinary;
mod output;
mod processes;
mod silence;

use std::collections::BTreeSet;
use std::process::Command;

use support::{Folder, SCRATCHLINT};

/// `kernels` kernels above a chain of `functions` functions, whose last calls `last_callee`.
fn chain(functions: usize, kernels: usize, last_callee: Option<&str>) -> String {
    let call = |callee: &str| format!("  call void @{callee}()\n");
    let function = |index: usize| {
        let next = format!("f{}", index + 1);
        let call = if index + 1 < functions { Some(next.as_str()) } else { last_callee }.map(call);
        format!("define hidden void @f{index}() noinline {{\n{}  ret void\n}}\n", call.unwrap_or_default())
    };
    let kernel = |index| format!("define amdgpu_kernel void @k{index}() {{\n{}  ret void\n}}\n", call("f0"));
    let definitions: String = (0..functions).map(function).chain((0..kernels).map(kernel)).collect();
    format!("target triple = \"amdgcn-amd-amdhsa\"\n{definitions}")
}

/// Runs a shell line in which `$0` is scratchlint, with temporary files kept in the folder.
fn shell(folder: &Folder, line: &str) -> Command {
    let mut command = folder.command("bash");
    command.args(["-c", line, SCRATCHLINT]).env("TMPDIR", folder.path(""));
    command
}

fn names_in(folder: &Folder) -> BTreeSet<String> {
    let entries = folder.path("").read_dir().unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}
