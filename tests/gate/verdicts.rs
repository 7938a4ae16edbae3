//! What fails, what passes, and the settings that move the line.

use crate::builds::*;
use crate::support::{Folder, Outcome, SCRATCHLINT};

/// Keeps `count` values alive at once, where a block of 1024 threads leaves a lane few registers.
fn under_pressure(name: &str, count: usize) -> String {
    let loads = (0..count).map(|n| format!("%v{n} = load volatile i32, ptr addrspace(1) %out\n"));
    let stores = (0..count).map(|n| format!("store volatile i32 %v{n}, ptr addrspace(1) %out\n"));
    kernel_with(name, &loads.chain(stores).collect::<String>())
}

fn using_lds(name: &str, bytes: u32) -> String {
    let variable = format!("@{name}.tile = internal addrspace(3) global [{bytes} x i8] poison, align 4\n");
    variable
        + &kernel_with(name, &format!("call void asm sideeffect \"\", \"v\"(ptr addrspace(3) @{name}.tile)"))
}

#[test]
fn each_kind_of_change_against_a_baseline_or_a_build() {
    let folder = two_builds(
        &[
            kernel("grows", 96),
            kernel("starts", 0),
            kernel("shrinks", 96),
            kernel("leaves", 32),
            kernel("same", 32),
        ],
        &[
            kernel("grows", 100),
            kernel("starts", 12),
            kernel("shrinks", 0),
            kernel("comes", 32),
            kernel("same", 32),
        ],
    );
    for old in ["old.txt", "old.o"] {
        assert_eq!(
            changes(&gate(&folder, &format!("new.o --against {old}")).exits(1)),
            [
                "regression comes scratch_bytes null 36",
                "regression grows scratch_bytes 100 104",
                "regression starts scratch_bytes 0 16",
                "improvement shrinks scratch_bytes 100 0",
                "added comes scratch_bytes null 36",
                "removed leaves scratch_bytes 36 null",
            ]
        );
    }
    insta::assert_snapshot!(folder.scratchlint("gate new.o --against old.txt").exits(1).stdout);
}

#[test]
fn a_dynamic_stack_fails_whether_gained_or_new() {
    let calls_out = |name| kernel_with(name, "call void @external()");
    let folder = two_builds(
        &[kernel("gains", 0), calls_out("has")],
        &[calls_out("gains"), calls_out("has"), calls_out("new")],
    );
    assert_eq!(
        changes(&gate(&folder, "new.o --against old.txt").exits(1)),
        [
            "regression gains dynamic_stack false true",
            "regression new dynamic_stack null true",
            "added new scratch_bytes null 0"
        ]
    );
    gate(&folder, "new.o --against old.txt --ignore dynamic-stack").exits(0);
    assert_has(
        changes(&gate(&folder, "old.o --against new.o").exits(0)).join("\n"),
        "improvement gains dynamic_stack true false",
    );
}

#[test]
fn spills_fail_only_when_they_reach_memory() {
    // Less scratch than before, but now it is spills.
    let folder = two_builds(&[kernel("k", 2000)], &[under_pressure("k", 100)]);
    let found = changes(&gate(&folder, "new.o --against old.txt").exits(1));
    assert!(found[0].starts_with("regression k vgpr_spills 0 "), "{found:?}");
    assert!(found[1].starts_with("improvement k scratch_bytes 2004 "), "{found:?}");

    compile_with(&folder, "llc-22 -mcpu=gfx908", "calm.o", &[kernel("k", 0)]);
    compile_with(&folder, "llc-22 -mcpu=gfx908 -O0", "agprs.o", &[under_pressure("k", 80)]);
    let notes = folder.run("llvm-readelf-22 --notes agprs.o").replace(' ', "");
    assert!(
        notes.contains(".private_segment_fixed_size:0") && !notes.contains(".vgpr_spill_count:0"),
        "{notes}"
    );
    let listed = changes(&gate(&folder, "agprs.o --against calm.o").exits(0));
    assert!(matches!(&listed[..], [only] if only.starts_with("growth k vgpr_spills 0 ")), "{listed:?}");
}

#[test]
fn tolerances() {
    let folder = two_builds(&[kernel("k", 196), kernel("idle", 0)], &[kernel("k", 216), kernel("idle", 0)]);
    for (tolerance, code) in
        [("19", 1), ("20", 0), ("9%", 1), ("10%", 0), ("scratch=1KiB", 0), ("dynamic-stack=1", 2)]
    {
        gate(&folder, &format!("new.o --against old.txt --tolerance {tolerance}")).exits(code);
    }
    folder.write("scratchlint.toml", "[gate]\ntolerance = \"10%\"\n");
    assert_has(gate(&folder, "new.o --against old.txt").exits(0).stdout, "within the tolerance of 10%");
    gate(&folder, "new.o --against old.txt --tolerance 0").exits(1);
    compile(&folder, "new.o", &[kernel("k", 196), kernel("idle", 4)]);
    gate(&folder, "new.o --against old.txt --tolerance 500%").exits(1);
    folder.write("scratchlint.toml", "[gate]\ntolerence = 4\n");
    assert_has(gate(&folder, "new.o --against old.txt").exits(2).stderr, "tolerence");
}

#[test]
fn budgets_hold_for_new_kernels_and_outlast_an_update() {
    let folder =
        two_builds(&[kernel("fft", 500)], &[kernel("fft", 500), kernel("gemm_a", 100), kernel("gemm_b", 60)]);
    folder.write("scratchlint.toml", "[[budget]]\nkernel = \"gemm_*\"\nscratch = 64\n");
    let outcome = gate(&folder, "new.o --against old.txt --update").exits(1);
    assert_eq!(changes(&outcome)[0], "regression gemm_a scratch_bytes null 104");
    assert_eq!(outcome.json()["changes"][0]["budget"], 64);
    assert_eq!(
        changes(&gate(&folder, "new.o --against old.txt").exits(1)),
        ["regression gemm_a scratch_bytes 104 104"]
    );
}

#[test]
fn a_budget_that_covers_nothing_is_pointed_out() {
    let folder = two_builds(&[kernel("gemm", 100)], &[kernel("gemm", 100)]);
    folder.write("scratchlint.toml", "[[budget]]\nkernel = \"gem_*\"\nscratch = 64\n");
    assert_has(
        folder.scratchlint("gate new.o --against old.txt").exits(0).stdout,
        "number 1 of the configuration",
    );
}

#[test]
fn other_metrics_are_gated_on_request_and_never_skipped_quietly() {
    let folder =
        two_builds(&[using_lds("k", 1024), kernel("r", 0)], &[using_lds("k", 2048), under_pressure("r", 50)]);
    assert_eq!(changes(&gate(&folder, "new.o --against old.txt").exits(0)), NO_CHANGES);
    assert_eq!(
        changes(&gate(&folder, "new.o --against old.o --also lds").exits(1)),
        ["regression k lds_bytes 1024 2048"]
    );
    gate(&folder, "new.o --against old.o --tolerance lds=100%").exits(0);
    let found = changes(&gate(&folder, "new.o --against old.o --kernel r --also vgprs,occupancy").exits(1));
    assert!(
        found[0].starts_with("regression r vgprs") && found[1].starts_with("regression r occupancy"),
        "{found:?}"
    );

    gate(&folder, "new.o --against old.txt --also lds").exits(1);
    let without_lds = "target gfx900 compiled cov=6\nkernel k all scratch=0 dynamic-stack=no\nend";
    folder.write("old.txt", format!("scratchlint-baseline 1\n{without_lds}"));
    assert_has(gate(&folder, "new.o --against old.txt --also lds").exits(2).stderr, "cannot gate lds");
    gate(&folder, "old.o --against old.txt --also lds --update").exits(0);
    // Recorded now, and so gated without being named again.
    gate(&folder, "new.o --against old.txt").exits(1);
    gate(&folder, "new.o --against old.txt --ignore lds").exits(0);
}

#[test]
fn the_ratchet_fails_until_an_improvement_is_recorded() {
    let folder = two_builds(&[kernel("k", 100)], &[kernel("k", 20)]);
    gate(&folder, "new.o --against old.txt").exits(0);
    assert_has(folder.scratchlint("gate new.o --against old.txt --ratchet").exits(1).stdout, "--update");
    gate(&folder, "new.o --against old.txt --ratchet --update").exits(0);
    gate(&folder, "new.o --against old.txt --ratchet").exits(0);
    gate(&folder, "old.o --against old.txt").exits(1);
}

#[test]
fn an_update_writes_what_baseline_would_and_keeps_what_a_filter_hid() {
    let folder = two_builds(&[kernel("a", 8), kernel("b", 8)], &[kernel("a", 80), kernel("b", 80)]);
    compile_with(&folder, "llc-22 -mcpu=gfx1100", "rdna.o", &[kernel("a", 8)]);
    gate(&folder, "rdna.o --against old.txt --target gfx1100").exits(2);
    gate(&folder, "rdna.o --against old.txt --target gfx1100 --update").exits(0);
    gate(&folder, "new.o --against old.txt --target gfx900 --kernel a --update").exits(0);
    assert_eq!(
        changes(&gate(&folder, "new.o rdna.o --against old.txt").exits(1)),
        ["regression b scratch_bytes 12 84"]
    );
    gate(&folder, "new.o rdna.o --against old.txt --update").exits(0);
    assert_eq!(text(&folder, "old.txt"), folder.scratchlint("baseline rdna.o new.o").exits(0).stdout);
    assert_has(gate(&folder, "new.o --against old.o --update").exits(2).stderr, "needs a baseline");
}

#[test]
fn an_incomplete_job_never_passes_and_writes_nothing() {
    let folder = two_builds(&[kernel("k", 8)], &[kernel("k", 80)]);
    compile(&folder, "none.o", &[]);
    compile_with(&folder, "llc-22 -mcpu=gfx1100", "rdna.o", &[kernel("k", 8)]);
    folder.write("cut.o", &folder.read("new.o")[..200]);
    let recorded = folder.read("old.txt");
    for inputs in ["none.o", "new.o cut.o", "new.o missing.o", "new.o --kernel absent", "rdna.o"] {
        for update in ["", "--update"] {
            let outcome = gate(&folder, &format!("{inputs} --against old.txt {update}")).exits(2);
            assert_eq!(outcome.json()["passed"], false);
            assert_eq!(folder.read("old.txt"), recorded, "{inputs}");
        }
    }
    for inputs in ["none.o", "new.o cut.o"] {
        folder.scratchlint(&format!("baseline {inputs} -o old.txt")).exits(2);
        assert_eq!(folder.read("old.txt"), recorded);
    }
    for old in ["none.o", "cut.o", "missing.txt"] {
        assert_has(gate(&folder, &format!("old.o --against {old}")).exits(2).stderr, old);
    }
    assert_has(gate(&folder, "rdna.o --against old.txt").stderr, "no kernel for gfx900");
    assert_eq!(
        changes(&gate(&folder, "new.o cut.o --against old.txt")),
        ["regression k scratch_bytes 12 84"]
    );
    folder.scratchlint("baseline new.o -o ./new.o").exits(2);
}

#[test]
fn baselines_of_separate_jobs_go_together() {
    let folder = Folder::new();
    compile(&folder, "fft.o", &[kernel("fft", 8), kernel("copy", 0)]);
    compile(&folder, "blas.o", &[kernel("gemm", 8), kernel("copy", 40)]);
    compile_with(&folder, "llc-22 -mcpu=gfx1100", "rdna.o", &[kernel("fft", 24)]);
    let parts =
        ["fft", "blas", "rdna"].map(|job| folder.scratchlint(&format!("baseline {job}.o")).exits(0).stdout);
    for (index, part) in parts.iter().enumerate() {
        folder.write(&format!("jobs/{index}"), part);
    }
    folder.write("joined", parts.concat());
    for old in ["jobs/0 --against jobs/1 --against jobs/2", "jobs", "joined"] {
        assert_eq!(
            changes(&gate(&folder, &format!("fft.o blas.o rdna.o --against {old}")).exits(0)),
            NO_CHANGES
        );
        gate(&folder, &format!("fft.o blas.o --against {old}")).exits(2);
    }
    assert_has(gate(&folder, "fft.o --against jobs/0 jobs/1").exits(2).stderr, "its own --against");
}

#[test]
fn either_side_can_come_through_a_pipe() {
    let folder = two_builds(&[kernel("k", 8)], &[kernel("k", 80)]);
    for line in [
        "new.o --against <(cat old.txt)",
        "new.o --against <(cat old.o)",
        "new.o --against - <old.txt",
        "- --against old.txt <new.o",
    ] {
        let outcome =
            Outcome::of(folder.command("bash").args(["-c", &format!("\"$0\" gate {line}"), SCRATCHLINT]));
        assert_has(outcome.exits(1).stdout, "from 12 to 84");
    }
}
