//! Other compilers than the built-in one: what they write, running them, and starting from source.
#![cfg(feature = "llvm")]

#[path = "../support/mod.rs"]
mod support;

mod forks;
mod linking;
mod measuring;
mod processors;
mod reading;
mod sources;

use serde_json::Value;
use support::Folder;

const HIP: &str =
    "-x hip -nogpuinc -nogpulib --offload-arch=gfx90a --offload-device-only --no-gpu-bundle-output";
const FIGURES: [&str; 6] = ["name", "target", "scratch_bytes", "dynamic_stack", "lds_bytes", "vgprs"];

/// What ROCm 6.4 calls itself.
const AMD_IDENT: &str = "AMD clang version 19.0.0git (https://github.com/RadeonOpenCompute/llvm-project roc-6.4.4 25224 d366fa84)";

/// A release that `make conformance` does not install either.
const ABSENT_IDENT: &str =
    "AMD clang version 17.0.0 (https://github.com/RadeonOpenCompute/llvm-project roc-6.1.2 24193 669db884)";

#[track_caller]
fn report(folder: &Folder, arguments: &str) -> Value {
    folder.scratchlint(&format!("report --format json {arguments}")).exits(0).json()
}

/// Each kernel's [`FIGURES`], in order of name and target.
#[track_caller]
fn figures(folder: &Folder, arguments: &str) -> Vec<[String; 6]> {
    let document = report(folder, arguments);
    let kernels = document["kernels"].as_array().unwrap().iter();
    let mut rows: Vec<_> = kernels.map(|kernel| FIGURES.map(|key| kernel[key].to_string())).collect();
    rows.sort();
    assert!(!rows.is_empty());
    rows
}

fn with_ident(text: &str, ident: &str) -> String {
    format!("{text}!llvm.ident = !{{!900}}\n!900 = !{{!\"{ident}\"}}\n")
}

fn corpus(path: &str) -> String {
    std::fs::read_to_string(support::repository(&format!("corpus/{path}"))).unwrap()
}
