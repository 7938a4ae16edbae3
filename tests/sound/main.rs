//! What is broken never passes, and what is stated is true. Real compilers give the right answers.
#![cfg(feature = "llvm")]

#[path = "../support/mod.rs"]
mod support;

mod certain_overflows;
mod certainty;
mod containers;
mod forms;
mod gate;
mod generate;
mod hip;
mod hosts;
mod julia;
mod meanings;
mod occupancy;
mod runtimes;
mod tight;
mod traces;
mod triton;
mod unknown;

use serde_json::Value;
use support::{Folder, named};

const TRIPLE: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";
const HIP: &str = "clang-22 -x hip -nogpuinc -nogpulib -O2 --offload-arch=gfx90a --offload-device-only --no-gpu-bundle-output";

/// A folder with `k.ll`.
fn with_module(body: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.ll", [TRIPLE, body].concat());
    folder
}

/// A stack object of this size, whose last byte is written.
fn buffer(bytes: u64) -> String {
    format!(
        "%buffer = alloca [{bytes} x i8], align 4, addrspace(5)
        %last = getelementptr i8, ptr addrspace(5) %buffer, i32 {}
        store volatile i8 0, ptr addrspace(5) %last
        call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %buffer)\n",
        bytes - 1
    )
}

fn kernel(folder: &Folder, arguments: &str, name: &str) -> Value {
    named(&folder.scratchlint(&format!("why --format json {arguments}")).exits(0).json()["kernels"], name)
        .clone()
}

/// The errors and warnings, each as `level rule`, where `lint` exits with `code`.
#[track_caller]
fn verdicts(folder: &Folder, arguments: &str, code: i32) -> Vec<String> {
    let lint = folder.scratchlint(&format!("lint --format json {arguments}")).exits(code).json();
    let grave = lint["findings"].as_array().unwrap().iter().filter(|finding| finding["level"] != "note");
    grave.map(|finding| format!("{} {}", text(&finding["level"]), text(&finding["rule"]))).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The number after the first `marker`.
#[track_caller]
fn number_after(listing: &str, marker: &str) -> u64 {
    let rest = listing.split_once(marker).unwrap_or_else(|| panic!("no {marker}")).1.trim_start();
    rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
}

/// A function's own frame, from the assembly of LLVM 22.
#[track_caller]
fn frame(listing: &str, function: &str) -> u64 {
    number_after(listing, &format!("{function}.private_seg_size,"))
}
