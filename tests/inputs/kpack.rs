//! No released tool writes kpack archives, so these are made from the format's description.

use serde_json::json;

use crate::fixtures::*;
use crate::support::Folder;

/// `tree/lib/libk.so`, with an empty `.hip_fatbin` and a reference to archives.
fn library(search_path: &str) -> Folder {
    let folder = project();
    let reference = json!({"kernel_name": "lib/libk.so", "kpack_search_paths": [search_path]});
    folder.write("reference", rmp_serde::to_vec(&reference).unwrap());
    folder.write("tree/lib/k.s", ".section .hip_fatbin,\"a\",@nobits\n.zero 4096\n.section .rocm_kpack_ref,\"a\"\n.incbin \"reference\"\n");
    folder.run("clang-22 -shared -nostdlib tree/lib/k.s -o tree/lib/libk.so");
    folder
}

#[test]
fn archives_plain_and_compressed() {
    let folder = project();
    folder.write("plain", kpack(&["bin/a", "lib/b#0"], false));
    folder.write("small", kpack(&["bin/a", "lib/b#0"], true));
    let sources =
        ["plain(bin/a, gfx90a)", "plain(lib/b#0, gfx90a)", "small(bin/a, gfx90a)", "small(lib/b#0, gfx90a)"];
    holds(&folder, "plain small", &sources);
}

#[test]
fn a_library_has_its_own_kernels_from_the_archives() {
    let folder = library("../.kpack/k_@GFXARCH@.kpack");
    folder.write(
        "tree/.kpack/k_gfx90a.kpack",
        kpack(&["lib/libk.so#0", "lib/libk.so#1", "lib/libk.so.other#0"], true),
    );
    let source = |number| format!("tree/lib/libk.so(../.kpack/k_gfx90a.kpack, lib/libk.so#{number}, gfx90a)");
    holds(&folder, "tree/lib/libk.so", &[&source(0), &source(1)]);
}

#[test]
fn a_tree_with_both_counts_each_kernel_once() {
    let folder = library("../.kpack/k.kpack");
    folder.write("tree/.kpack/k.kpack", kpack(&["lib/libk.so"], false));
    holds(&folder, "tree", &["tree/.kpack/k.kpack(lib/libk.so, gfx90a)"]);
    folder.run("zip -qr tree.whl tree");
    holds(&folder, "tree.whl", &["tree.whl(tree/.kpack/k.kpack, lib/libk.so, gfx90a)"]);
}

#[test]
fn missing_archives_are_an_error() {
    let folder = library("../.kpack/k.kpack");
    refuses(&folder, "tree", "tree/lib/libk.so", "not here or do not list it (../.kpack/k.kpack)");
    folder.write("tree/.kpack/k.kpack", kpack(&["lib/other.so"], false));
    refuses(&folder, "tree/lib/libk.so", "tree/lib/libk.so", "do not list it");
}

#[test]
fn the_archives_can_be_in_another_wheel() {
    let folder = library("../.kpack/k.kpack");
    folder.run("zip -qr host.whl tree");
    folder.write("tree/.kpack/k.kpack", kpack(&["lib/libk.so"], false));
    folder.run("zip -qr device.whl tree/.kpack");
    holds(&folder, "host.whl device.whl", &["device.whl(tree/.kpack/k.kpack, lib/libk.so, gfx90a)"]);
    refuses(&folder, "host.whl", "host.whl(tree/lib/libk.so)", "not here");
}
