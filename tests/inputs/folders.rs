use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use crate::fixtures::*;
use crate::support::{Outcome, SCRATCHLINT};

#[test]
fn files_that_only_mention_amdgpu_are_unrelated() {
    let folder = project();
    folder.write("tree/k.co", object());
    let quoted =
        "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @k() {\n.amdhsa_kernel k\n";
    folder.write("tree/jit.cpp", format!("#include <string>\nconst char *ir = R\"(\n{quoted})\";\n"));
    folder.write("tree/README.md", format!("# Kernels\n\nFor example:\n\n{quoted}"));
    folder.write("tree/empty", "");
    folder.write("tree/MZ.txt", "MZ is not always a program");
    hip(&folder, "-S --offload-host-only -o tree/host.s");
    hip(&folder, "-S --offload-host-only -emit-llvm -o tree/host.ll");
    hip(&folder, "-c --offload-host-only -o tree/host.o");
    folder.run("mkfifo tree/pipe");
    holds(&folder, "tree", &["tree/k.co"]);
    assert!(said(&folder, "tree").contains("passed over 7 unrelated files"));
    refuses(&folder, "tree/MZ.txt", "tree/MZ.txt", "not LLVM IR, AMDGPU assembly or a code object");
}

#[test]
fn a_damaged_file_is_an_error_and_the_rest_is_reported() {
    for (name, content) in [("cut.o", &object()[..3000]), ("stub.o", &object()[..10]), ("empty.hsaco", b"")] {
        let folder = project();
        folder.write(name, content);
        let document = refuses(
            &folder,
            ".",
            &format!("./{name}"),
            if content.is_empty() { "empty" } else { "cut short" },
        );
        assert_eq!(distinct(document["kernels"].as_array().unwrap(), "source"), ["./k.co"]);
    }
}

#[test]
fn links_are_followed_to_each_file_once() {
    let folder = project();
    folder.write("tree/lib/real.co", object());
    folder.write("elsewhere/far.co", object());
    let links = [
        ("real.co", "lib/alias.co"),
        ("..", "lib/up"),
        ("..", "out"),
        ("self", "self"),
        ("gone", "dangling"),
        ("../elsewhere", "x"),
        ("../elsewhere", "y"),
        ("../k.co", "z.co"),
    ];
    for (target, link) in links {
        symlink(target, folder.path("tree").join(link)).unwrap();
    }
    holds(&folder, "tree", &["tree/lib/real.co", "tree/x/far.co", "tree/z.co"]);
    symlink("tree/lib", folder.path("current")).unwrap();
    holds(&folder, "current/", &["current/real.co"]);
}

#[test]
fn any_file_name_will_do() {
    let folder = project();
    folder.write("tree/dé jà/[k].co", object());
    std::fs::write(folder.path("tree").join(OsStr::from_bytes(b"latin\xe9.co")), object()).unwrap();
    holds(&folder, "tree", &["tree/dé jà/[k].co", "tree/latin\u{fffd}.co"]);
}

#[test]
fn only_the_last_stage_of_save_temps_is_read() {
    let folder = project();
    hip(&folder, "-c -save-temps --offload-device-only --no-gpu-bundle-output -o k.co");
    let stage = "./k-hip-amdgcn-amd-amdhsa-gfx90a";
    holds(&folder, ".", &[&format!("{stage}.o"), "./k.co"]);
    std::fs::remove_file(folder.path(&format!("{stage}.o"))).unwrap();
    holds(&folder, ".", &[&format!("{stage}.s"), "./k.co"]);
}

#[test]
fn newer_names_of_save_temps_are_stages_too() {
    let folder = project();
    hip(&folder, "-c -save-temps --offload-device-only --no-gpu-bundle-output -o k.co");
    folder.shell("for file in k-hip-*; do mv $file ${file/amdgcn/amdgpu9.0a}; done").exits(0);
    holds(&folder, ".", &["./k-hip-amdgpu9.0a-amd-amdhsa-gfx90a.o", "./k.co"]);
}

#[test]
fn the_new_drivers_save_temps_give_no_ir() {
    let folder = project();
    hip(&folder, "-c -save-temps --offload-new-driver -o k.o");
    let fat = "./k.hip-hip-amdgcn-amd-amdhsa.hipfb";
    let (bundle, image) = (format!("{fat}(gfx90a)"), format!("{fat}.amdgcn.gfx90a.img"));
    let host = "./k-host-x86_64-pc-linux-gnu.bc(gfx90a)";
    let found = kernels(&folder, ".");
    assert_eq!(distinct(&found, "source"), [host, "./k.co", &bundle, &image, "./k.o(gfx90a)"]);
    assert_eq!(distinct(&found, "origin"), ["compiled"]);
}

#[test]
fn a_file_that_is_only_named_like_a_stage_is_read() {
    let folder = project();
    let stem = "out/k-hip-amdgcn-amd-amdhsa-gfx90a";
    folder.write(&format!("{stem}.o"), object());
    folder.write(&format!("{stem}.hsaco"), object());
    holds(&folder, "out", &[&format!("{stem}.hsaco"), &format!("{stem}.o")]);
}

#[test]
fn only_the_last_stage_of_tritons_cache_is_read() {
    let folder = project();
    folder.write("cache/A1/add.hsaco", object());
    hip(&folder, "-S --offload-device-only -o cache/A1/add.amdgcn");
    hip(&folder, "-S --offload-device-only -emit-llvm -o cache/A1/add.llir");
    folder.write("cache/B2/add.amdgcn", folder.read("cache/A1/add.amdgcn"));
    holds(&folder, "cache", &["cache/A1/add.hsaco", "cache/B2/add.amdgcn"]);
    assert!(said(&folder, "cache").contains("2 intermediate files"));
}

#[test]
fn missing_and_empty_inputs_get_one_message_each() {
    let folder = project();
    refuses(&folder, "absent k.co", "absent", "no such file");
    folder.write("empty", "");
    refuses(&folder, "empty k.co", "empty", "empty");
    std::fs::create_dir(folder.path("nothing")).unwrap();
    refuses(&folder, "nothing k.co", "nothing", "no AMDGPU device code");
}

#[test]
fn long_work_shows_a_progress_bar_on_a_terminal_only() {
    let folder = project();
    let slow = format!("(sleep 2; cat k.co) | '{SCRATCHLINT}' report -");
    let on_terminal =
        Outcome::of(folder.command("script").env("TERM", "xterm").args(["-qec", &slow, "/dev/null"]));
    assert!(on_terminal.exits(0).stdout.contains("Reading"));
    let piped = Outcome::of(folder.command("sh").args(["-c", &slow])).exits(0);
    assert!(!(piped.stdout + &piped.stderr).contains("Reading"));
}
