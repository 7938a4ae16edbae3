//! A frame is the compiler's, or a range that holds it.

use serde_json::Value;

use crate::compiler::{TRIPLE, build, entries, frames, report, text};
use crate::support::{Folder, named};

/// Probes with no cycle and no unknown callee, so that a kernel's total is a sum of frames.
const PROBES: [&str; 6] = [
    "alloca_overaligned",
    "call_chain_and_diamond",
    "frame_large_offsets",
    "frame_nonleaf",
    "frame_register_spills",
    "frame_stack_arguments",
];

fn range(function: &Value) -> (u64, u64) {
    match function["frame_bytes"].as_u64() {
        Some(bytes) => (bytes, bytes),
        None => {
            let most = function["frame_most_bytes"].as_u64().unwrap_or(u64::MAX);
            (function["frame_least_bytes"].as_u64().unwrap(), most)
        }
    }
}

fn longest_sum(functions: &Value, name: &str) -> u64 {
    let function = named(functions, name);
    let deepest = entries(&function["calls"]).map(|callee| longest_sum(functions, &text(callee))).max();
    function["frame_bytes"].as_u64().unwrap_or_else(|| panic!("no frame: {function}")) + deepest.unwrap_or(0)
}

#[test]
fn with_stack_sizes_the_frames_add_up_to_every_kernels_scratch() {
    let compilers = [
        "llc-22 -mcpu=gfx90a",
        "llc-22 -mcpu=gfx1200 -function-sections",
        "llc-22 -mcpu=gfx900 -mattr=+enable-flat-scratch",
        "llc-19 -mcpu=gfx1030 -mattr=+wavefrontsize64",
        "llc-15 -mcpu=gfx900 -O0 --amdhsa-code-object-version=5",
    ];
    let folder = Folder::new();
    for (probe, llc) in PROBES.iter().flat_map(|probe| compilers.map(|llc| (probe, llc))) {
        folder.copy(&format!("corpus/probes/{probe}.ll"));
        build(&folder, &format!("{llc} -stack-size-section"), probe);
        for file in [format!("{probe}.o"), format!("{probe}.so")] {
            let report = report(&folder, &file);
            for kernel in entries(&report["kernels"]) {
                let sum = longest_sum(&report["functions"], &text(&kernel["name"]));
                assert_eq!(sum, kernel["scratch_bytes"], "{} in {file} from {llc}", kernel["name"]);
            }
        }
    }
}

#[test]
fn without_them_every_range_holds_the_compilers_frame() {
    let folder = Folder::new();
    let (mut exact, mut ranges) = (0, 0);
    for probe in PROBES.into_iter().chain(["recursion_mutual", "tail_call_arguments", "call_indirect"]) {
        folder.copy(&format!("corpus/probes/{probe}.ll"));
        for llc in ["llc-22 -mcpu=gfx90a", "llc-22 -mcpu=gfx1100 -O0"] {
            build(&folder, llc, probe);
            let report = report(&folder, &format!("{probe}.so"));
            for (name, frame) in frames(&folder, llc, probe) {
                let (least, most) = range(named(&report["functions"], &name));
                assert!(
                    (least..=most).contains(&frame),
                    "{name} from {llc}: {frame} is not in {least}..={most}"
                );
                *(if least == most { &mut exact } else { &mut ranges }) += 1;
            }
        }
    }
    assert!(exact > ranges && ranges > 0, "{exact} exact frames and {ranges} ranges");
}

fn leaf(name: &str, words: u32) -> String {
    format!(
        "define void @{name}() noinline norecurse {{
           %a = alloca [{words} x i32], align 4, addrspace(5)
           call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %a)
           ret void
         }}\n"
    )
}

#[test]
fn a_kernels_total_bounds_two_hidden_frames_and_gives_away_one() {
    let folder = Folder::new();
    let kernels = "
        define amdgpu_kernel void @two() { call void @small()\n call void @large()\n ret void }
        define amdgpu_kernel void @one() { call void @alone()\n ret void }";
    folder.write(
        "m.ll",
        [TRIPLE, &leaf("small", 10), &leaf("large", 100), &leaf("alone", 50), kernels].concat(),
    );
    let llc = "llc-22 -mcpu=gfx90a";
    build(&folder, llc, "m");
    let (report, frames) = (report(&folder, "m.so"), frames(&folder, llc, "m"));
    let found = |name| range(named(&report["functions"], name));
    assert_eq!(found("small"), (0, frames["large"]));
    assert_eq!(found("large"), (0, frames["large"]));
    assert_eq!(found("alone"), (frames["alone"], frames["alone"]));
    assert_eq!(named(&report["kernels"], "two")["needed"]["bytes"], frames["large"]);
}
