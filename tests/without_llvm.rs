//! The build without LLVM. `make test` runs this with `--no-default-features`.
#![cfg(not(feature = "llvm"))]

mod support;

use support::{Folder, Outcome, SCRATCHLINT};

fn alone(folder: &Folder, arguments: &str) -> Outcome {
    // A copy, so that no worker of another build lies beside it.
    folder.run(&format!("cp {SCRATCHLINT} ."));
    Outcome::of(folder.command(folder.path("scratchlint")).env("PATH", "").args(arguments.split(' ')))
}

#[test]
fn compiled_code_is_read() {
    let folder = Folder::new();
    folder.copy("corpus/probes/frame_layout.ll");
    let listing = folder.run("llc-22 -mcpu=gfx90a frame_layout.ll -o -");
    let sizes = listing.split(".amdhsa_private_segment_fixed_size ").skip(1);
    let sizes: Vec<u64> = sizes.map(|rest| rest.lines().next().unwrap().parse().unwrap()).collect();
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj frame_layout.ll -o k.o");

    let report = alone(&folder, "report k.o --format json").exits(0).json();
    let kernels = report["kernels"].as_array().unwrap();
    assert!(sizes.iter().any(|&bytes| bytes > 0));
    assert_eq!(Vec::from_iter(kernels.iter().map(|kernel| kernel["scratch_bytes"].as_u64().unwrap())), sizes);
}

#[test]
fn ir_names_the_missing_worker() {
    let folder = Folder::new();
    folder.copy("corpus/probes/frame_layout.ll");
    assert!(alone(&folder, "report frame_layout.ll").exits(2).stderr.contains("scratchlint-llvm"));
}
