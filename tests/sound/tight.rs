//! Low limits, endless files and odd destinations.

use std::os::unix::fs::PermissionsExt;

use crate::support::Folder;
use crate::{HIP, with_module};

fn small() -> Folder {
    with_module("define amdgpu_kernel void @k() { ret void }")
}

#[test]
fn under_a_low_limit_it_works_or_names_the_limit() {
    let folder = small();
    folder.shell("mkdir many; for n in 1 2 3 4 5 6; do cp k.ll many/$n.ll; done").exits(0);
    for limit in ["-n 16", "-v 1000000", "-d 300000", "-u 2000"] {
        folder.shell(&format!("ulimit {limit}; scratchlint lint many")).exits(0);
    }
    // The limit on processes does not bind the superuser.
    for limit in ["-n 6", "-v 150000", "-d 9000", "-u 1"] {
        let outcome = folder.shell(&format!("ulimit {limit}; exec scratchlint lint many"));
        let names_it = outcome.code == 2 && outcome.stderr.contains(&format!("`ulimit {}` is", &limit[..2]));
        assert!(
            (outcome.code == 0 || names_it) && !outcome.stderr.contains("install"),
            "{limit}: {outcome:#?}"
        );
    }
}

#[test]
fn a_small_file_cannot_ask_for_much_memory() {
    let folder = small();
    let line = "kernel k all scratch=0 dynamic-stack=no copies=10000000";
    folder.write("kept", format!("scratchlint-baseline 1\ntarget gfx90a compiled cov=6\n{line}\nend\n"));
    for (arguments, cause) in [
        ("gate k.ll --against kept", "at most"),
        ("gate k.ll --against /dev/zero", "/dev/zero"),
        ("report k.ll --config /dev/zero", "too large"),
    ] {
        let outcome = folder.shell(&format!("ulimit -d 400000; scratchlint {arguments}")).exits(2);
        assert!(outcome.stderr.contains(cause), "{outcome:#?}");
    }
}

#[test]
fn output_follows_links_and_appends_to_descriptors() {
    let folder = small();
    let script = "umask 022; ln -s real link; TMPDIR= scratchlint baseline k.ll -o link
        echo first > log; scratchlint baseline k.ll -o /dev/stdout >> log";
    folder.shell(script).exits(0);
    assert!(folder.path("link").is_symlink());
    assert_eq!(folder.path("real").metadata().unwrap().permissions().mode() & 0o777, 0o644);
    assert!(folder.read("log").starts_with(&[&b"first\n"[..], &folder.read("real")].concat()));
}

#[test]
fn a_fraction_of_a_byte_is_ambiguous() {
    let folder = small();
    assert!(folder.scratchlint("lint k.ll --stack-limit 8.192").exits(2).stderr.contains("ambiguous"));
    folder.write("scratchlint.toml", "[launch]\nstack-limit = 8.192");
    folder.scratchlint("lint k.ll").exits(2);
}

#[test]
fn an_excerpt_cannot_act_on_the_terminal() {
    let folder = Folder::new();
    let call = "/* \u{1b}]0;x\u{7} \u{9b} */ f();";
    folder.write(
        "k.hip",
        format!("__attribute__((device)) void f();\n__attribute__((global)) void k() {{ {call} }}"),
    );
    folder.run(&format!("{HIP} -g -S -emit-llvm k.hip -o k.ll"));
    let shown = folder.shell("CLICOLOR_FORCE=1 scratchlint lint k.ll").exits(0).stdout;
    assert!(shown.contains("u{1b}]0;x") && !shown.contains(['\u{7}', '\u{9b}']), "{shown}");
}
