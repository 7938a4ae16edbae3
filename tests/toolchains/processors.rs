//! Processors that are newer than the built-in LLVM, or than this program.

use crate::support::Folder;
use crate::{corpus, report};

/// Where an ELF header has `EF_AMDGPU_MACH`.
const MACHINE_AT: usize = 0x30;

#[test]
fn a_triple_names_a_variant_and_module_flags_name_features() {
    let folder = Folder::new();
    folder.copy("corpus/rocm/gfx1250-strict.ll");
    folder.copy("corpus/rocm/xnack-module-flag.ll");
    assert_eq!(report(&folder, "gfx1250-strict.ll")["kernels"][0]["target"], "gfx1250-strict");
    folder.scratchlint("lint gfx1250-strict.ll").exits(0);
    let flagged = report(&folder, "xnack-module-flag.ll --target gfx90a:xnack+");
    assert_eq!(flagged["kernels"][0]["target"], "gfx90a:sramecc-:xnack+");
}

#[test]
fn a_target_is_the_processor_of_ir_that_names_none() {
    let folder = Folder::new();
    folder
        .write("k.ll", "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @k() { ret void }");
    assert_eq!(report(&folder, "k.ll --target gfx1010")["kernels"][0]["target"], "gfx1010");
}

#[test]
fn no_error_rests_on_a_guessed_processor() {
    let folder = Folder::new();
    folder.write("k.ll", corpus("rocm/gfx1250-strict.ll").replace("amdgpu12.50s", "amdgcn"));
    folder.scratchlint("lint k.ll --cpu gfx1201").exits(1);
    let guessed = folder.scratchlint("lint k.ll --cpu gfx1209 --format json").exits(0).json();
    let finding = &guessed["findings"][0];
    assert_eq!((&finding["rule"], &finding["level"]), (&"lds-limit".into(), &"warning".into()));
}

#[test]
fn an_unknown_processor_does_not_cost_the_rest_of_a_fat_binary() {
    let folder = Folder::new();
    folder.copy("corpus/probes/frame_nonleaf.ll");
    folder.run("llc-22 -mcpu=gfx942 -filetype=obj frame_nonleaf.ll -o known.o");
    let mut future = folder.read("known.o");
    future[MACHINE_AT] = 0xfe;
    let name_at = future.windows(6).position(|bytes| bytes == b"gfx942").unwrap();
    future[name_at..][..6].copy_from_slice(b"gfx999");
    folder.write("future.o", future);
    folder.run(
        "clang-offload-bundler-22 --type=o --input=/dev/null --input=known.o --input=future.o --output=k.hipfb \
         --targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx942,hip-amdgcn-amd-amdhsa--",
    );
    let count = |arguments: &str| report(&folder, arguments)["kernels"].as_array().unwrap().len();
    assert_eq!(count("k.hipfb --target gfx942"), count("known.o"));
    assert_eq!(count("k.hipfb"), 2 * count("known.o"));
}
