//! Every call site has the target that the compiler gave it.

use crate::compiler::{TRIPLE, build, entries, kinds, recovered_calls, text, why};
use crate::support::{Folder, named};

fn shapes() -> Folder {
    let clobbers: Vec<_> = (4..30).chain(34..96).map(|register| format!("~{{s{register}}}")).collect();
    let source = include_str!("shapes.ll").replace("CLOBBERS", &clobbers.join(","));
    let folder = Folder::new();
    folder.write("shapes.ll", source);
    folder
}

fn calls_match(llc: &str) {
    let folder = shapes();
    let mut expected = build(&folder, llc, "shapes");
    assert_eq!(expected["direct"].len(), 6);
    expected.retain(|_, calls| !calls.is_empty());
    folder.run("llvm-strip-22 shapes.so -o stripped.so");
    folder.run("llvm-strip-22 --strip-sections shapes.so -o bare.so");
    for file in ["shapes.o", "shapes.so", "stripped.so", "bare.so"] {
        let mut found = recovered_calls(&folder, file, "shapes.so");
        found.retain(|_, calls| !calls.is_empty());
        assert_eq!(found, expected, "{file} from {llc}");
    }
}

#[test]
fn on_every_generation() {
    for processor in ["gfx803", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"] {
        calls_match(&format!("llc-22 -mcpu={processor}"));
    }
}

#[test]
fn unoptimized() {
    for processor in ["gfx90a", "gfx1100"] {
        calls_match(&format!("llc-22 -O0 -mcpu={processor}"));
    }
}

#[test]
fn in_other_modes() {
    calls_match("llc-22 -mcpu=gfx1030 -mattr=+wavefrontsize64");
    calls_match("llc-22 -mcpu=gfx900 -mattr=+enable-flat-scratch");
    calls_match("llc-22 -mcpu=gfx11-generic -function-sections");
}

#[test]
fn from_older_compilers() {
    calls_match("llc-19 -mcpu=gfx1200");
    calls_match("llc-19 -mcpu=gfx90a -O0");
    calls_match("llc-15 -mcpu=gfx1030");
    calls_match("llc-15 -mcpu=gfx900 -O0 --amdhsa-code-object-version=2");
}

#[test]
fn the_shapes_hold_what_they_claim() {
    let folder = shapes();
    let assembly = folder.run("llc-22 -mcpu=gfx90a shapes.ll -o -");
    assert!(assembly.contains("post_getpc"), "no long branch");
    let parks = assembly.split("\nparks:").nth(1).unwrap().split("Lfunc_end").next().unwrap();
    assert_eq!((parks.matches("s_getpc").count(), parks.matches("s_swappc").count()), (1, 2));
}

#[test]
fn a_constant_table_names_its_targets() {
    let folder = shapes();
    for processor in ["gfx90a", "gfx1250"] {
        build(&folder, &format!("llc-22 -mcpu={processor}"), "shapes");
        for file in ["shapes.o", "shapes.so"] {
            let why = why(&folder, file);
            let (table, either) = (named(&why["kernels"], "from_table"), named(&why["kernels"], "either"));
            assert_eq!(kinds(table), ["indirect_call"]);
            let cause = &table["causes"][0];
            assert_eq!(entries(&cause["targets"]).map(text).collect::<Vec<_>>(), ["first", "second"]);
            assert_eq!(cause["targets_from"], "table");
            // The other call chooses between the same two constants.
            assert_eq!(either["causes"][0]["targets"], cause["targets"]);
            assert_eq!(either["causes"][0]["targets_from"], cause["targets_from"]);
        }
    }
}

#[test]
fn lanes_that_call_different_functions_make_an_indirect_call() {
    let folder = Folder::new();
    let source = "
        define internal void @a() noinline { ret void }
        define internal void @b() noinline { ret void }
        define void @picks(i1 %which) noinline {
        entry:
          br i1 %which, label %other, label %join
        other:
          call void asm sideeffect \"\", \"\"()
          br label %join
        join:
          %f = phi ptr [ @a, %entry ], [ @b, %other ]
          call void %f()
          ret void
        }
        define amdgpu_kernel void @k(i1 %which) { call void @picks(i1 %which)\n ret void }";
    folder.write("lanes.ll", format!("{TRIPLE}{source}"));
    build(&folder, "llc-22 -mcpu=gfx90a", "lanes");
    assert_eq!(recovered_calls(&folder, "lanes.so", "lanes.so")["picks"], [None]);
}
