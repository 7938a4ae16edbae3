//! The same sources through different compilers.

use crate::builds::*;
use crate::support::Folder;

const LLVM_22: &str = "llc-22 -mcpu=gfx900";
const LLVM_22_V4: &str = "llc-22 -mcpu=gfx900 --amdhsa-code-object-version=4";
const LLVM_19_V5: &str = "llc-19 -mcpu=gfx900 --amdhsa-code-object-version=5";

/// Through assembly, which loses version 4's dynamic-stack bit, as LLVM 16 to 18 never set it.
fn compile_unrecorded(folder: &Folder, output: &str, kernels: &[String]) {
    compile(folder, output, kernels);
    folder.run(&format!("{LLVM_22_V4} {output}.ll -o {output}.s"));
    folder.run(&format!(
        "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj {output}.s -o {output}"
    ));
}

fn every_cause() -> Vec<String> {
    let late_alloca = format!("br label %late\nlate:\n{}", array(64));
    vec![
        kernel("plain", 0),
        kernel("array", 400),
        kernel("large_array", 20000),
        recursing("recursion"),
        kernel_with("outside", &format!("{}\ncall void @external()", array(5000))),
        kernel_with("alloca", &late_alloca),
        kernel_with("both", &format!("{late_alloca}\ncall void @recursive(i32 1)")),
    ]
}

#[test]
fn a_guess_that_becomes_a_flag_is_no_change_in_either_direction() {
    let folder = Folder::new();
    for (llc, output) in [(LLVM_22, "v6.o"), (LLVM_22_V4, "v4.o"), (LLVM_19_V5, "v5.o")] {
        compile_with(&folder, llc, output, &every_cause());
    }
    compile_unrecorded(&folder, "unrecorded.o", &every_cause());
    let builds = ["v4.o", "v5.o", "v6.o", "unrecorded.o"];
    for old in builds {
        folder.scratchlint(&format!("baseline {old} -o old.txt")).exits(0);
        for new in builds {
            let outcome = gate(&folder, &format!("{new} --against old.txt --ratchet"));
            assert_eq!(changes(&outcome), NO_CHANGES, "{old} to {new}");
            assert_eq!(outcome.json()["notes"][0].is_null(), old == new, "{old} to {new}");
        }
    }
    let said = folder.scratchlint("gate v5.o --against v4.o").exits(0).stdout;
    assert_has(&said, "the code object version changed from 4 to 5");
    assert_has(&said, "for 4 kernels, one side adds a guess");
}

#[test]
fn an_old_front_end_does_not_make_version_5_a_guess() {
    let folder = Folder::new();
    let module = [recursing("k"), "!llvm.ident = !{!0}\n!0 = !{!\"clang version 15.0.6\"}\n".into()];
    compile_with(&folder, LLVM_22_V4, "v4.o", &module);
    compile_with(&folder, LLVM_19_V5, "v5.o", &module);
    for sides in ["v4.o --against v5.o", "v5.o --against v4.o"] {
        assert_eq!(changes(&gate(&folder, sides).exits(0)), NO_CHANGES);
    }
}

#[test]
fn real_changes_show_through_a_change_of_version() {
    let folder = Folder::new();
    let old = [kernel("gains", 0), recursing("loses"), kernel("grows", 40), recursing("deepens")];
    let deeper = kernel_with("deepens", &format!("{}\ncall void @recursive(i32 1)", array(30000)));
    let new = [recursing("gains"), kernel("loses", 0), kernel("grows", 80), deeper];
    compile_with(&folder, LLVM_22_V4, "old4.o", &old);
    compile_with(&folder, LLVM_22_V4, "new4.o", &new);
    compile(&folder, "old6.o", &old);
    compile(&folder, "new6.o", &new);
    for (old, new) in [("old4.o", "new6.o"), ("old6.o", "new4.o"), ("old4.o", "new4.o")] {
        let found = changes(&gate(&folder, &format!("{new} --against {old}")).exits(1)).join("\n");
        for part in [
            "regression gains dynamic_stack",
            "regression grows scratch_bytes 44 84",
            "improvement loses scratch_bytes",
        ] {
            assert_has(&found, part);
        }
        assert_has(&found, "regression deepens scratch_bytes");
    }
}

#[test]
fn an_unrecorded_flag_is_not_no() {
    let folder = Folder::new();
    compile(&folder, "old.o", &[kernel("k", 0)]);
    compile_unrecorded(&folder, "new.o", &[kernel("k", 0), recursing("arrives")]);
    let outcome = gate(&folder, "new.o --against old.o").exits(1);
    assert_eq!(changes(&outcome)[0], "regression arrives dynamic_stack null null");
    assert_has(&outcome.json()["notes"], "does not record whether there is a dynamic stack");
    assert_has(
        folder.scratchlint("baseline new.o").stdout,
        "kernel k all scratch=0 dynamic-stack=unrecorded",
    );
}

#[test]
fn hip_built_by_two_releases_lists_what_llvm_readelf_shows() {
    let folder = Folder::new();
    folder.copy("examples/cmake/kernels.hip");
    // 22 keeps this array in registers, and 19 does not.
    let lookup = "__attribute__((global)) void lookup(int *v) {\n\
                  int t[24]; for (int i = 0; i < 24; i++) t[i] = v[i] * i; t[v[30]] = 1; v[0] = t[v[31]]; }";
    folder.write("all.hip", format!("#define RECURSIVE\n#include \"kernels.hip\"\n{lookup}"));
    let sizes = ["19", "22"].map(|release| {
        // The release's own llc follows, so that no linker of that release is needed.
        hip(&folder, &format!("clang-{release} -emit-llvm"), "all.hip", "all.bc");
        folder.run(&format!("llc-{release} -mcpu=gfx90a -filetype=obj all.bc -o {release}.o"));
        let notes = folder.run(&format!("llvm-readelf-22 --notes {release}.o"));
        let values = |key: &str| -> Vec<String> {
            notes
                .lines()
                .filter_map(|line| line.strip_prefix(key))
                .map(|value| value.trim().to_owned())
                .collect()
        };
        Vec::from_iter(values("    .name:").into_iter().zip(values("    .private_segment_fixed_size:")))
    });
    let differing = sizes[0].iter().zip(&sizes[1]).filter(|(old, new)| old != new);
    let mut expected: Vec<String> =
        differing.map(|((name, old), (_, new))| format!("{name} scratch_bytes {old} {new}")).collect();
    let outcome = gate(&folder, "22.o --against 19.o");
    let mut found: Vec<String> =
        changes(&outcome).iter().map(|line| line.split_once(' ').unwrap().1.to_owned()).collect();
    expected.sort();
    found.sort();
    assert!(!expected.is_empty());
    assert_eq!(found, expected);
    let note = outcome.json()["notes"][0].to_string();
    assert!(note.contains("the producer changed") && note.contains("19.") && note.contains("22."), "{note}");
}

#[cfg(feature = "llvm")]
#[test]
fn an_estimate_against_a_compiled_figure_is_announced() {
    let folder = two_builds(&[recursing("k"), kernel("a", 40)], &[recursing("k"), kernel("a", 4000)]);
    let outcome = gate(&folder, "old.o --against old.o.ll --cpu gfx900").exits(0);
    assert_eq!(changes(&outcome), NO_CHANGES);
    assert_has(&outcome.json()["notes"], "changed from predicted (estimates from IR) to compiled");
    assert_eq!(
        changes(&gate(&folder, "new.o.ll --against old.txt --cpu gfx900").exits(1)),
        ["regression a scratch_bytes 44 4004"]
    );
    assert_has(
        gate(&folder, "old.o.ll --against old.o --cpu gfx900 --also vgprs --measure=false").exits(2).stderr,
        "cannot gate vgprs",
    );
}

#[cfg(feature = "llvm")]
#[test]
fn a_regression_names_the_call_that_brought_it() {
    let folder = Folder::new();
    folder.copy("examples/cmake/kernels.hip");
    for (form, extension) in [("-emit-llvm", "bc"), ("", "co")] {
        hip(&folder, &format!("clang-22 -g {form}"), "kernels.hip", &format!("old.{extension}"));
        hip(&folder, &format!("clang-22 -g {form} -DRECURSIVE"), "kernels.hip", &format!("new.{extension}"));
        let change = &gate(&folder, &format!("new.{extension} --against old.{extension}")).exits(1).json()["changes"]
            [0];
        assert_eq!([&change["metric"], &change["cause"]["kind"]], ["dynamic_stack", "recursion"]);
        assert_eq!(
            change["cause"]["path"],
            serde_json::json!(["_Z9sum_treesPK4NodePi", "_Z7subtreePK4Nodei"])
        );
    }
    let line =
        text(&folder, "kernels.hip").lines().position(|line| line.contains("return subtree(")).unwrap() + 1;
    let annotations = folder.scratchlint("gate new.bc --against old.bc --format github").stdout;
    assert!(annotations.starts_with(&format!("::error file=kernels.hip,line={line},")), "{annotations}");
}
