//! Other compilers than the built-in one: what they write, running them, and starting from source.
#![cfg(feature = "llvm")]

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod forks;
mod linking;
mod lone;
mod measuring;
mod processors;
mod reading;
mod sources;
mod verdicts;

use serde_json::Value;
use support::Folder;

const HIP: &str =
    "-x hip -nogpuinc -nogpulib --offload-arch=gfx90a --offload-device-only --no-gpu-bundle-output";
const FIGURES: [&str; 9] = [
    "name",
    "target",
    "scratch_bytes",
    "dynamic_stack",
    "lds_bytes",
    "vgprs",
    "sgprs",
    "vgpr_spills",
    "sgpr_spills",
];

/// What ROCm 6.4 calls itself.
const AMD_IDENT: &str = "AMD clang version 19.0.0git (https://github.com/RadeonOpenCompute/llvm-project roc-6.4.4 25224 d366fa84)";

/// A release that `make conformance` does not install either.
const ABSENT_IDENT: &str =
    "AMD clang version 17.0.0 (https://github.com/RadeonOpenCompute/llvm-project roc-6.1.2 24193 669db884)";

/// Keeps N by N sums in registers, as far as they fit.
const TILE: &str = "__attribute__((global)) void k(const float *a, const float *b, float *out, int depth) {
  unsigned t = __builtin_amdgcn_workitem_id_x();
  float s[N][N] = {};
  for (int d = 0; d < depth; d++) {
    const float *x = a + (d * 256 + t) * N, *y = b + (d * 256 + t) * N;
#pragma unroll
    for (int i = 0; i < N * N; i++) s[i / N][i % N] += x[i / N] * y[i % N];
  }
#pragma unroll
  for (int i = 0; i < N * N; i++) out[i * 256 + t] = s[i / N][i % N];
}
";

/// What the host's side of a kernel needs from HIP's headers.
const LAUNCH_STUBS: &str = "struct dim3 { unsigned x, y, z; };
    extern \"C\" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);\n";

/// The largest value of a comment such as `; ScratchSize: 16` in the assembly that an `llc` command gives.
#[track_caller]
fn llc_figure(folder: &Folder, command: &str, name: &str) -> u64 {
    let assembly = folder.run(&format!("{command} -o -"));
    let prefix = format!("; {name}: ");
    assembly.lines().filter_map(|line| line.strip_prefix(&prefix)?.parse().ok()).max().unwrap()
}

#[track_caller]
fn report(folder: &Folder, arguments: &str) -> Value {
    folder.scratchlint(&format!("report --format json {arguments}")).exits(0).json()
}

/// Each kernel's [`FIGURES`], in order of name and target.
#[track_caller]
fn figures(folder: &Folder, arguments: &str) -> Vec<[String; FIGURES.len()]> {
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
