//! The baseline as a file that people commit, edit and merge.

use crate::builds::*;
use crate::support::Folder;

fn recorded() -> (Folder, String) {
    let folder = two_builds(
        &[kernel("b", 8), recursing("c"), kernel("a", 0)],
        &[kernel("b", 80), recursing("c"), kernel("a", 0)],
    );
    let baseline = text(&folder, "old.txt");
    (folder, baseline)
}

#[test]
fn version_1_is_read_for_ever() {
    let folder = Folder::new();
    folder.copy("tests/gate/version1.baseline");
    compile_with(
        &folder,
        "llc-22 -mcpu=gfx1100",
        "new.o",
        &[kernel("_Z4axpyPf", 0), kernel("with \"quotes\" ; and spaces", 12), kernel("tile", 80)],
    );
    let ignored = "--ignore lds,vgprs,agprs,sgprs,occupancy";
    assert_eq!(
        changes(
            &gate(&folder, &format!("new.o --against version1.baseline --target gfx1100 {ignored}")).exits(1)
        ),
        [
            "regression tile scratch_bytes 44 84",
            "improvement with \"quotes\" ; and spaces dynamic_stack true false",
            "improvement with \"quotes\" ; and spaces vgpr_spills 3 0",
            "removed tile scratch_bytes 44 null",
        ]
    );
    // An update that selects none of it must write its figures back as they were.
    let original = text(&folder, "version1.baseline");
    compile_with(&folder, "llc-22 -mcpu=gfx942", "other.o", &[kernel("other", 0)]);
    gate(&folder, "other.o --against version1.baseline --target gfx942 --update").exits(0);
    let updated = text(&folder, "version1.baseline").replace(" version=1", "");
    let respelled = ["scratchlint-baseline", "#", "target gfx1100", "kernel _Z4axpyPf all"];
    for line in original.lines().filter(|line| !respelled.iter().any(|start| line.starts_with(start))) {
        assert_has(&updated, line);
    }
}

#[cfg(feature = "llvm")]
#[test]
fn version_2_is_read_for_ever_and_corrected_counts_are_announced() {
    let folder = Folder::new();
    folder.copy("tests/gate/version2.baseline");
    folder.copy("tests/gate/released.ll");
    folder.run("llc-22 -mcpu=gfx942 -filetype=obj released.ll -o k.o");
    let arguments = "k.o --against version2.baseline --ratchet";
    gate(&folder, &format!("{arguments} --ignore occupancy")).exits(0);

    // Only one block of 16 waves fits, so each SIMD has 4.
    let outcome = gate(&folder, &format!("{arguments} --block-size 1024 --kernel wide")).exits(1);
    assert_eq!(changes(&outcome), ["regression wide occupancy 5 4"]);
    assert_has(&outcome.json()["notes"], "corrected");
    gate(&folder, &format!("{arguments} --update")).exits(0);
    assert_has(text(&folder, "version2.baseline"), "gated lds vgprs agprs sgprs occupancy sgpr-spills\n");
    assert_has(text(&folder, "version2.baseline"), " vgprs=140 agprs=100 ");
    assert_eq!(gate(&folder, arguments).exits(0).json()["notes"], serde_json::json!([]));
}

#[test]
fn recording_again_keeps_the_gated_metrics_and_replaces_only_a_baseline() {
    let (folder, _) = recorded();
    folder.scratchlint("baseline old.o -o old.txt --also lds").exits(0);
    folder.write("conflict.txt", format!("<<<<<<< HEAD\n{}", text(&folder, "old.txt")));
    folder.copy("tests/gate/version1.baseline");
    for file in ["old.txt", "conflict.txt", "version1.baseline"] {
        folder.scratchlint(&format!("baseline old.o -o {file}")).exits(0);
        assert_has(text(&folder, file), "gated lds");
    }
    folder.write("k.cl", "kernel void k() {}");
    folder.write("k.h", "#pragma once");
    folder.write("newer.txt", "scratchlint-baseline 99");
    for file in ["new.o", "old.o", "k.cl", "k.h", "newer.txt"] {
        let before = folder.read(file);
        assert_has(folder.scratchlint(&format!("baseline old.o -o {file}")).exits(2).stderr, file);
        assert_eq!(folder.read(file), before);
    }
}

#[test]
fn it_is_sorted_folded_and_free_of_paths() {
    let folder = Folder::new();
    compile(&folder, "one/x.o", &[kernel("b", 8), kernel("a", 0)]);
    compile_with(&folder, "llc-22 -mcpu=gfx1100", "two/y.o", &[kernel("a", 0), kernel("b", 40)]);
    let expected = folder.scratchlint("baseline one two").exits(0).stdout;
    let starts = Vec::from_iter(expected.lines().map(|line| line.split(" dynamic-stack").next().unwrap()));
    assert_eq!(
        starts,
        [
            "scratchlint-baseline 3",
            "target gfx1100 compiled cov=6",
            "target gfx900 compiled cov=6",
            "kernel a gfx1100 scratch=0",
            "kernel b gfx1100 scratch=44",
            "end"
        ]
    );
    assert_has(&expected, " ; gfx900 scratch=12 ");
    for inputs in ["two one", "two/y.o one/x.o -o -"] {
        assert_eq!(folder.scratchlint(&format!("baseline {inputs}")).exits(0).stdout, expected);
    }
}

#[test]
fn it_reads_the_same_however_it_was_saved() {
    let (folder, clean) = recorded();
    let expected = gate(&folder, "new.o --against old.txt").exits(1).stdout;
    for saved in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.trim_end().to_owned(),
        format!("# reviewed\n\n{}", clean.replace('\n', " \n\n").replace(" all ", "\tall  ")),
    ] {
        folder.write("old.txt", &saved);
        assert_eq!(gate(&folder, "new.o --against old.txt").exits(1).stdout, expected, "{saved:?}");
    }
}

#[test]
fn damage_is_refused_with_its_line() {
    let (folder, clean) = recorded();
    for (damaged, cause) in [
        (clean.replace("kernel b", "<<<<<<< HEAD\nkernel b"), "line 4: a merge-conflict marker"),
        (format!("<<<<<<< HEAD\n{clean}"), "line 1: a merge-conflict marker"),
        (clean.replace("baseline 3", "baseline 4"), "format version 4"),
        (clean.replace("kernel c", "kernel b"), "line 5: this kernel is already on line 4"),
        (clean.replace("scratch=12", "scratch=twelve"), "line 4: `twelve`"),
        (clean.replace("kernel a all", "kernel a gfx90a"), "line 3: `gfx90a`"),
        (
            clean.replace("sgpr-spills=0\nend", "copies=99999999999\nend"),
            "line 5: a baseline of this size may hold at most",
        ),
        (clean.replace("scratchlint-baseline 3\n", ""), "line 1: expected `scratchlint-baseline 3`"),
        (
            clean.lines().filter(|line| !line.starts_with("kernel")).collect::<Vec<_>>().join("\n"),
            "lists no kernel",
        ),
        (String::new(), "empty"),
    ] {
        folder.write("old.txt", damaged);
        assert_has(gate(&folder, "old.o --against old.txt").exits(2).stderr, cause);
    }
}

#[test]
fn no_truncation_passes() {
    let (folder, clean) = recorded();
    for length in
        (0..clean.trim_end().len()).filter(|&length| length % 7 == 0 || clean[..length].ends_with('\n'))
    {
        folder.write("old.txt", &clean[..length]);
        gate(&folder, "old.o --against old.txt").exits(2);
    }
}

#[test]
fn branches_that_change_different_kernels_merge_cleanly() {
    let folder = Folder::new();
    let record = |file: &str, kernels: &[(&str, u32)]| {
        compile(
            &folder,
            "build.o",
            &Vec::from_iter(kernels.iter().map(|&(name, bytes)| kernel(name, bytes))),
        );
        folder.scratchlint(&format!("baseline build.o -o {file}")).exits(0);
    };
    record("base", &[("a", 8), ("m", 0), ("x", 8)]);
    record("ours", &[("a", 80), ("b", 0), ("m", 0), ("x", 8)]);
    record("theirs", &[("a", 8), ("m", 0), ("x", 40), ("z", 0)]);
    record("both", &[("a", 80), ("b", 0), ("m", 0), ("x", 40), ("z", 0)]);
    assert_eq!(folder.run("diff3 --merge ours base theirs"), text(&folder, "both"));
}
