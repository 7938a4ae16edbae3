//! Output that cannot be written: a closed pipe, a full disk, a limit on file size.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Folder, Outcome};
use crate::{chain, names_in, shell};

const COMMANDS: [&str; 14] = [
    "report k.s",
    "report k.s --format json",
    "report k.s --format csv",
    "report k.s --format html",
    "why k.s",
    "lint k.s",
    "lint k.s --format sarif",
    "baseline k.s",
    "gate k.s --against k.s",
    "fix k.ll -o -",
    "compare k.ll",
    "rules",
    "completions bash",
    "man",
];

fn project(kernels: usize) -> Folder {
    let folder = Folder::new();
    folder.write("k.ll", chain(1, kernels, Some("f0")));
    folder.run("llc-22 -mcpu=gfx90a k.ll -o k.s");
    folder
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = project(1);
    for arguments in COMMANDS {
        // The shell makes the pipe, so that no process of another test can inherit its reading end.
        let outcome = folder.shell(&format!("exec 3> >(:); wait $!; scratchlint {arguments} >&3")).exits(2);
        assert!(
            !["panicked", "error"].iter().any(|word| outcome.stderr.contains(word)),
            "{arguments}: {outcome:#?}"
        );
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let folder = project(1);
    for arguments in COMMANDS.into_iter().chain(["baseline k.s -o /dev/full", "fix k.ll -o /dev/full"]) {
        let outcome = Outcome::of(&mut shell(&folder, &format!("\"$0\" {arguments} >/dev/full")));
        assert!(outcome.code == 2 && outcome.stderr.contains("No space left"), "{arguments}: {outcome:#?}");
    }
    Outcome::of(&mut shell(&folder, "\"$0\" report k.s absent >/dev/full 2>&1")).exits(2);
}

#[test]
fn a_write_that_stops_halfway_leaves_the_old_file() {
    let folder = project(40);
    folder.write("few.ll", chain(1, 1, None));
    folder.scratchlint("baseline few.ll --cpu gfx90a -o kept").exits(0);
    let (names, kept) = (names_in(&folder), folder.read("kept"));
    for arguments in [
        "baseline k.s -o kept",
        "baseline k.s -o new",
        "gate k.ll --cpu gfx90a --against kept --update",
        "fix k.ll -o kept",
    ] {
        // Past the limit the process is killed in mid-write, or with the signal ignored the write fails.
        for (trap, is_killed) in [("", true), ("trap '' XFSZ;", false)] {
            let line = format!("{trap} ulimit -c 0 -f 1; exec \"$0\" {arguments}");
            let outcome = Outcome::of(&mut shell(&folder, &line)).exits(if is_killed { -1 } else { 2 });
            assert!(is_killed || outcome.stderr.contains("File too large"), "{line}: {outcome:#?}");
            assert_eq!((&names_in(&folder), &folder.read("kept")), (&names, &kept), "{line}");
        }
    }
}

#[test]
fn a_replaced_file_keeps_its_links_and_permissions() {
    let folder = project(1);
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    Outcome::of(&mut shell(&folder, "umask 027; \"$0\" baseline k.s -o new")).exits(0);
    assert_eq!(mode("new"), 0o640);
    std::fs::set_permissions(folder.write("old", "scratchlint-baseline 1"), PermissionsExt::from_mode(0o604))
        .unwrap();
    symlink("old", folder.path("link")).unwrap();
    folder.scratchlint("baseline k.s -o link").exits(0);
    assert_eq!((mode("old"), folder.read("old")), (0o604, folder.read("new")));
}
