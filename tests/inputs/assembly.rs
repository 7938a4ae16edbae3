use std::collections::BTreeMap;

use serde_json::Value;

use crate::fixtures::*;
use crate::support::{Folder, named};

const PROBES: [&str; 7] = [
    "alloca_outside_entry",
    "call_chain_and_diamond",
    "call_external",
    "call_indirect",
    "frame_nonleaf",
    "recursion_mutual",
    "tail_call_basic",
];

/// Writes `k.s`, and `k.o` with each function's frame size.
fn compile(llc: &str, probe: &str) -> Folder {
    let folder = Folder::new();
    folder.write(
        "k.ll",
        std::fs::read(crate::support::repository(&format!("corpus/probes/{probe}.ll"))).unwrap(),
    );
    folder.run(&format!("{llc} k.ll -o k.s"));
    folder.run(&format!("{llc} k.ll -filetype=obj -stack-size-section -o k.o"));
    folder
}

fn descriptors(folder: &Folder, file: &str) -> Vec<Value> {
    let keys = ["target", "private_segment_enabled", "flat_scratch_init", "occupancy", "granted_bytes"];
    let found = kernels(folder, file);
    let rest = found.iter().map(|kernel| keys.iter().map(|key| kernel[key].clone()).collect());
    figures(&found).into_iter().chain(rest).collect()
}

fn real_frames(folder: &Folder) -> BTreeMap<String, u64> {
    let text = folder.run("llvm-readelf-22 --stack-sizes k.o");
    let row = |line: &str| {
        line.trim().split_once(' ').and_then(|(size, name)| Some((name.trim().into(), size.parse().ok()?)))
    };
    text.lines().filter_map(row).collect()
}

#[test]
fn text_gives_the_objects_figures_and_frames() {
    let compilers =
        ["llc-15 -mcpu=gfx900", "llc-19 -mcpu=gfx1030", "llc-22 -mcpu=gfx90a -O0", "llc-22 -mcpu=gfx1250"];
    for (llc, probe) in compilers.iter().flat_map(|llc| PROBES.map(|probe| (llc, probe))) {
        let folder = compile(llc, &format!("typed/{probe}"));
        assert_eq!(descriptors(&folder, "k.s"), descriptors(&folder, "k.o"), "{llc} {probe}");
        let document = folder.scratchlint("report --functions --format json k.s").exits(0).json();
        for (name, size) in real_frames(&folder) {
            assert_eq!(named(&document["functions"], &name)["frame_bytes"], size, "{llc} {probe} {name}");
        }
    }
}

#[test]
fn versions_2_and_3() {
    for version in [2, 3] {
        let folder = compile(
            &format!("llc-15 -mcpu=gfx906 --amdhsa-code-object-version={version}"),
            "typed/recursion_self",
        );
        assert_eq!(descriptors(&folder, "k.s"), descriptors(&folder, "k.o"));
    }
}

#[test]
fn expressions_resolve_through_later_lines() {
    let folder = compile("llc-22 -mcpu=gfx90a", "call_alias_defined_later");
    let text = String::from_utf8(folder.read("k.s")).unwrap();
    assert!(text.contains(".amdhsa_private_segment_fixed_size k.private_seg_size"));
    assert_eq!(descriptors(&folder, "k.s"), descriptors(&folder, "k.o"));
}

fn by_hand(size: &str, definitions: &str) -> String {
    format!(
        "/* by hand */\n.amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.text\n.globl k\nk: s_endpgm\n{definitions}\n.rodata\n\
         .amdhsa_kernel k\n.amdhsa_private_segment_fixed_size {size} // bytes\n\
         .amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n"
    )
}

#[test]
fn operators_work_as_in_the_assembler() {
    let folder = Folder::new();
    for size in [
        "2+a&4",
        "1+2*3<<2",
        "100-(a>1)",
        "alignto(max(a,0x11,010),16)|or(1,2)",
        "(a&&0)||!0",
        "~-a%4",
        "-1>>40",
    ] {
        folder.write("k.s", by_hand(size, "a = 7"));
        folder.run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj k.s -o k.o");
        assert_eq!(descriptors(&folder, "k.s"), descriptors(&folder, "k.o"), "{size}");
    }
}

#[test]
fn a_size_that_cannot_be_worked_out_is_an_error() {
    let folder = Folder::new();
    let deep = format!("{}1", "(".repeat(100_000));
    let cases = [
        ("a", "", "`a` is not defined"),
        ("a", ".set a, b\n.set b, a+1", "in terms of itself"),
        ("a", ".if 0\n.set a, 1\n.endif", "under a condition"),
        ("1/0", "", "has no value"),
        ("-4", "", "out of range"),
        (&deep, "", "limit"),
        ("4", ".macro kernel", "assemble the file first"),
    ];
    for (size, definitions, cause) in cases {
        folder.write("k.s", by_hand(size, definitions));
        refuses(&folder, "k.s", "k.s", cause);
    }
}

#[test]
fn a_long_chain_of_symbols() {
    let folder = Folder::new();
    let chain: String = (0..30_000).map(|link| format!(".set f{link}, 4+max(f{})\n", link + 1)).collect();
    folder.write("k.s", by_hand("f0", &(chain + ".set f30000, 0")));
    assert_eq!(kernels(&folder, "k.s")[0]["scratch_bytes"], 120_000);
}

#[test]
fn calls_are_followed_whatever_the_code_does_with_their_addresses() {
    // Long branches, and addresses parked in vector registers at -O0.
    for llc in [
        "llc-15 -mcpu=gfx900 -amdgpu-s-branch-bits=4",
        "llc-22 -mcpu=gfx900 -amdgpu-s-branch-bits=4",
        "llc-22 -mcpu=gfx900 -O0",
    ] {
        let folder = compile(llc, "typed/recursion_self");
        let document = folder.scratchlint("why --format json k.s").exits(0).json();
        let causes = named(&document["kernels"], "k_bare")["causes"].to_string();
        assert!(causes.contains("\"recursion\"") && !causes.contains("indirect_call"), "{llc}: {causes}");
    }
    for (probe, kernel, kind) in [
        ("call_indirect", "k", "indirect_call"),
        ("call_external", "k_plain", "external_call"),
        ("alloca_outside_entry", "k_callee", "dynamic_alloca"),
    ] {
        let document =
            compile("llc-19 -mcpu=gfx90a", probe).scratchlint("why --format json k.s").exits(0).json();
        assert!(named(&document["kernels"], kernel)["causes"].to_string().contains(kind), "{document:#}");
    }
}

#[test]
fn text_as_windows_saves_it() {
    let folder = project();
    hip(&folder, "-S -o bundle.s");
    hip(&folder, "-S --offload-device-only -o k.s");
    for file in ["bundle.s", "k.s"] {
        let text = String::from_utf8(folder.read(file)).unwrap();
        folder
            .write(&format!("windows/{file}"), format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")));
    }
    holds(
        &folder,
        "bundle.s k.s windows",
        &["bundle.s(gfx90a)", "k.s", "windows/bundle.s(gfx90a)", "windows/k.s"],
    );
}

#[test]
fn odd_names() {
    let folder = Folder::new();
    let names = ["true", "123", "with space", "café"];
    folder.write(
        "k.ll",
        names.map(|name| format!("define amdgpu_kernel void @\"{name}\"() {{ ret void }}\n")).concat(),
    );
    folder.run("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 k.ll -o k.s");
    let found = kernels(&folder, "k.s");
    assert_eq!(distinct(&found, "name"), names);
    assert!(found.iter().all(|kernel| kernel["vgprs"].is_u64()), "{found:#?}");
}

#[test]
fn text_that_is_cut_short_is_an_error() {
    let folder = compile("llc-22 -mcpu=gfx900", "recursion_self");
    let text = folder.read("k.s");
    for marker in [".amdhsa_next_free_vgpr", "; Kernel info", ".end_amdgpu_metadata"] {
        folder.write("cut.s", &text[..position(&text, marker.as_bytes())]);
        refuses(&folder, "cut.s", "cut.s", "cut short");
    }
}

#[test]
#[cfg(feature = "llvm")]
fn it_shows_the_same_stack_as_the_object_that_it_assembles_to() {
    let folder = Folder::new();
    for probe in ["alloca_outside_entry", "call_hidden_in_asm", "tail_recursion"] {
        folder.copy(&format!("corpus/probes/{probe}.ll"));
        folder.run(&format!("llc-22 -mcpu=gfx90a -stack-size-section {probe}.ll"));
        folder.run(&format!(
            "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj {probe}.s -o {probe}.o"
        ));
        let [text, object] = ["s", "o"].map(|ending| {
            let report =
                folder.scratchlint(&format!("report {probe}.{ending} --format json")).exits(0).json();
            Vec::from_iter(
                report["kernels"].as_array().unwrap().iter().map(|kernel| kernel["needed"].clone()),
            )
        });
        assert_eq!(text, object, "{probe}");
    }
}
