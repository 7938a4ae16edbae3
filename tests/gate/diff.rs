//! `diff`. The figures that it must show are those of the compiler's own assembly and symbols.

use serde_json::Value;

use crate::builds::{compile, kernel};
use crate::support::{Folder, list, named, number};

fn two_builds() -> Folder {
    let folder = Folder::new();
    let old = [
        kernel("same", 32),
        kernel("grows", 16),
        kernel("shrinks", 800),
        kernel("gone", 0),
        kernel("most", 0),
    ];
    let new = [
        kernel("same", 32),
        kernel("grows", 64),
        kernel("shrinks", 8),
        kernel("came", 4),
        kernel("most", 400),
    ];
    compile(&folder, "old.o", &old);
    compile(&folder, "new.o", &new);
    folder
}

fn names(document: &Value) -> Vec<&str> {
    list(&document["kernels"]).iter().map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
fn changed_kernels_are_listed_worst_first_and_nothing_fails() {
    let folder = two_builds();
    let document = folder.json("diff old.o new.o");
    assert_eq!(names(&document), ["most", "grows", "shrinks", "came", "gone"]);
    let row = |name| named(&document["kernels"], name);
    assert_eq!([&row("grows")["old"]["scratch_bytes"], &row("grows")["new"]["scratch_bytes"]], [20, 68]);
    assert!(
        row("came")["old"].is_null() && row("came")["old_name"].is_null() && row("gone")["new"].is_null()
    );

    let symbols = folder.run("llvm-nm-22 --print-size --radix=d new.o");
    let size = symbols.lines().find(|line| line.ends_with(" most")).unwrap().split(' ').nth(1).unwrap();
    assert_eq!(number(&row("most")["new"]["code_bytes"]), size.parse::<u64>().unwrap());
    insta::assert_snapshot!(folder.scratchlint("diff old.o new.o").exits(0).stdout);
}

#[test]
fn either_side_can_be_a_baseline() {
    let folder = two_builds();
    folder.scratchlint("baseline old.o -o old.baseline").exits(0);
    folder.scratchlint("baseline new.o -o new.baseline").exits(0);
    for sides in ["old.baseline new.o", "old.o new.baseline", "old.baseline new.baseline"] {
        let document = folder.json(&format!("diff {sides}"));
        assert_eq!(names(&document), ["most", "grows", "shrinks", "came", "gone"], "{sides}");
        assert_eq!(named(&document["kernels"], "shrinks")["old"]["scratch_bytes"], 804, "{sides}");
    }
    assert_eq!(list(&folder.json("diff new.baseline new.o")["kernels"]).len(), 0);
}

#[test]
fn a_chosen_kernel_is_opened_up() {
    let document = two_builds().json("diff old.o new.o --kernel grows");
    let frame =
        list(&document["kernels"][0]["inside"]).iter().find(|change| change["part"] == "frame").unwrap();
    assert_eq!([&frame["old"], &frame["new"]], [20, 68]);
}

#[test]
fn every_format_has_the_change_and_an_unreadable_side_is_an_error() {
    let folder = two_builds();
    for (format, change) in [("csv", ",20,68,"), ("markdown", "20 → 68"), ("html", "20 → 68")] {
        let outcome = folder.scratchlint(&format!("diff old.o new.o --format {format}")).exits(0);
        assert!(outcome.stdout.contains(change), "{format}");
    }
    assert!(folder.scratchlint("diff missing.o new.o").exits(2).stderr.contains("missing.o"));
    assert!(folder.scratchlint("compare old.o new.o").exits(2).stderr.contains("scratchlint diff"));
}
