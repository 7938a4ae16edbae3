use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{Folder, named};

/// A kernel that calls a recursive function with a 16-byte frame is `k_bare`.
fn recursion() -> Folder {
    let folder = Folder::new();
    folder.copy("corpus/probes/typed/recursion_self.ll");
    folder
}

fn compile(folder: &Folder, llc: &str) -> Value {
    folder.run(&format!("{llc} -filetype=obj recursion_self.ll -o k.o"));
    kernels(folder, "k.o").into()
}

/// The offset of the first descriptor, which starts the read-only data.
fn descriptor_offset(folder: &Folder, file: &str) -> usize {
    let sections = folder.run(&format!("llvm-readelf-22 -SW {file}"));
    let offset = sections.split(".rodata").nth(1).unwrap().split_whitespace().nth(2).unwrap();
    usize::from_str_radix(offset, 16).unwrap()
}

#[test]
fn figures_equal_readelf_for_each_family() {
    let folder = Folder::new();
    folder.copy("corpus/probes/frame_register_spills.ll");
    for cpu in ["gfx803", "gfx908", "gfx942", "gfx1030", "gfx11-generic", "gfx1250"] {
        folder.run(&format!("llc-22 -mcpu={cpu} -filetype=obj frame_register_spills.ll -o k.o"));
        let found = kernels(&folder, "k.o");
        assert_eq!(figures(&found), readelf(&folder, "k.o"), "{cpu}");
        assert_eq!(distinct(&found, "target"), [cpu]);
        assert_eq!(distinct(&found, "origin"), ["compiled"]);
    }
}

#[test]
fn dynamic_stack_is_null_only_where_it_is_not_recorded() {
    let folder = recursion();
    for (llc, version, size) in
        [(15, 2, 16400), (15, 3, 16400), (15, 4, 16400), (22, 4, 16400), (19, 5, 16), (22, 6, 16)]
    {
        let found =
            compile(&folder, &format!("llc-{llc} -mcpu=gfx900 --amdhsa-code-object-version={version}"));
        let kernel = named(&found, "k_bare");
        assert_eq!(
            (&kernel["scratch_bytes"], &kernel["dynamic_stack"]),
            (&json!(size), &json!(true)),
            "{llc} {version}"
        );
        assert_eq!(kernel["target"], "gfx900");
        assert_eq!(kernel["private_segment_enabled"], true);
        assert_eq!(
            kernel["notes"].to_string().contains("16384 of its 16400 bytes"),
            size == 16400,
            "{kernel}"
        );
    }
    let folder = project();
    hip(&folder, "-c -mcode-object-version=4 -o k.o");
    assert!(kernels(&folder, "k.o").iter().all(|kernel| kernel["dynamic_stack"].is_null()));
    assert!(kernels(&folder, "k.co").iter().all(|kernel| kernel["dynamic_stack"] == false));
}

#[test]
fn version_2_has_the_figures_of_version_4() {
    let folder = recursion();
    let old = compile(&folder, "llc-15 -mcpu=gfx803 --amdhsa-code-object-version=2");
    compile(&folder, "llc-15 -mcpu=gfx803 --amdhsa-code-object-version=4");
    assert_eq!(figures(old.as_array().unwrap()), readelf(&folder, "k.o"));
}

#[test]
fn features_have_one_spelling() {
    let folder = recursion();
    assert_eq!(
        compile(&folder, "llc-22 -mcpu=gfx90a -mattr=-xnack,+sramecc")[0]["target"],
        "gfx90a:sramecc+:xnack-"
    );
    // Version 3 sets the bits for "any" too.
    assert_eq!(compile(&folder, "llc-15 -mcpu=gfx90a --amdhsa-code-object-version=3")[0]["target"], "gfx90a");
    let ids = ["hip-amdgcn-amd-amdhsa-gfx90a:xnack+", "hip-amdgcn-amd-amdhsa-gfx90a:xnack-"];
    folder.write("k.hipfb", bundle(&[(ids[0], &folder.read("k.o")), (ids[1], &folder.read("k.o"))]));
    assert_eq!(distinct(&kernels(&folder, "k.hipfb"), "target"), ["gfx90a:xnack+", "gfx90a:xnack-"]);
}

#[test]
fn stripped_and_without_section_headers() {
    let folder = project();
    folder.run("llvm-strip-22 k.co -o stripped.co");
    folder.run("llvm-strip-22 --strip-sections k.co -o bare.co");
    holds(&folder, "k.co stripped.co bare.co", &["k.co", "stripped.co", "bare.co"]);
}

#[test]
fn an_object_stripped_of_all_symbols_still_has_its_metadata() {
    let folder = Folder::new();
    folder.copy("corpus/probes/lds_direct.ll");
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj lds_direct.ll -o k.o");
    folder.run("llvm-objcopy-22 --remove-section=.rela* --strip-all k.o");
    let found = kernels(&folder, "k.o");
    assert_eq!(figures(&found), readelf(&folder, "k.o"));
    assert!(found[0]["notes"].to_string().contains("no symbol leads to its descriptor"));
}

#[test]
fn linked_objects_have_several_notes_and_share_templates() {
    let folder = project();
    hip(&folder, "-S --offload-device-only -emit-llvm -o k.ll");
    folder.copy("corpus/probes/recursion_self.ll");
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj k.ll -o k.o");
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj recursion_self.ll -o r.o");
    folder.run("ld.lld-22 -shared --allow-multiple-definition k.o r.o k.o -o all.co");
    let expected = [readelf(&folder, "k.o"), readelf(&folder, "r.o")].concat();
    assert_eq!(figures(&kernels(&folder, "all.co")), expected);
}

#[test]
fn a_descriptor_that_disagrees_with_the_note_wins_and_is_pointed_out() {
    let folder = project();
    let mut bytes = object().to_vec();
    let at = descriptor_offset(&folder, "k.co");
    bytes[at + 4..at + 8].copy_from_slice(&77u32.to_le_bytes());
    bytes[at + 57] |= 1 << 3;
    folder.write("k.co", bytes);
    let found = kernels(&folder, "k.co").into();
    let kernel = named(&found, ROOMY);
    assert_eq!((&kernel["scratch_bytes"], &kernel["dynamic_stack"]), (&json!(77), &json!(true)));
    let notes = kernel["notes"].to_string();
    assert!(
        notes.contains("77 in the descriptor") && notes.contains("only the descriptor sets it"),
        "{notes}"
    );
}

#[test]
fn no_processor_is_read_with_a_note() {
    let folder = recursion();
    let found = compile(&folder, "llc-22");
    assert_eq!(figures(found.as_array().unwrap()), readelf(&folder, "k.o"));
    assert!(said(&folder, "k.o").contains("without -mcpu"));
}

#[test]
fn a_later_llvm_with_a_new_processor_triple_and_keys() {
    let folder = project();
    let mut bytes = object().to_vec();
    bytes[48] = 0xf0;
    for (old, new) in [
        ("amdgcn-amd-amdhsa--gfx90a", "amdgpu9.9-amd-hsa--gfx99f"),
        (".kernarg_segment_align", ".a_key_of_some_future_"),
    ] {
        let at = position(&bytes, old.as_bytes());
        bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
    }
    folder.write("new.co", bytes);
    holds(&folder, "new.co", &["new.co"]);
    assert_eq!(distinct(&kernels(&folder, "new.co"), "target"), ["gfx99f"]);
    assert!(said(&folder, "new.co").contains("gfx99f is not a processor that this version knows"));
}

#[test]
fn graphics_code_is_refused_by_name() {
    let folder = Folder::new();
    folder.write("shader.ll", "define amdgpu_cs void @main() { ret void }");
    for (os, kind) in [("amdpal", "obj"), ("mesa3d", "obj"), ("amdpal", "asm")] {
        folder
            .run(&format!("llc-22 -mtriple=amdgcn--{os} -mcpu=gfx1030 -filetype={kind} shader.ll -o shader"));
        refuses(&folder, "shader", "shader", os);
    }
}

#[test]
fn compiled_code_needs_no_llvm() {
    let folder = project();
    let mut command = folder.command(crate::support::SCRATCHLINT);
    command.args(["report", "--format", "json", "k.co"]).env("SCRATCHLINT_WORKER", folder.path("absent"));
    let document = crate::support::Outcome::of(&mut command).exits(0).json();
    assert_eq!(figures(document["kernels"].as_array().unwrap()), readelf(&folder, "k.co"));
}
