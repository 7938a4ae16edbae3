//! Which kernel is which.

use crate::builds::*;
use crate::support::Folder;

/// One code object for each size, all with a kernel named `k`.
fn copies(folder: &Folder, name: &str, sizes: &[u32]) {
    for (index, &bytes) in sizes.iter().enumerate() {
        compile(folder, &format!("{name}/{index}.o"), &[kernel("k", bytes)]);
    }
}

#[test]
fn copies_of_a_name_are_each_held_to_their_own_figures() {
    let folder = Folder::new();
    copies(&folder, "old", &[0, 0, 60, 500]);
    folder.scratchlint("baseline old -o old.txt").exits(0);
    let cases: [(&[u32], i32, &[&str]); 5] = [
        (&[500, 0, 60, 0], 0, &[]),
        (&[0, 60, 60, 500], 1, &["regression k scratch_bytes 0 64"]),
        (&[0, 0, 400], 0, &["improvement k scratch_bytes 504 404", "removed k scratch_bytes 64 null"]),
        (&[0, 0, 60, 60, 500], 0, &["added k scratch_bytes null 64"]),
        (&[0, 0, 60, 500, 900], 1, &["regression k scratch_bytes 504 904", "added k scratch_bytes null 904"]),
    ];
    for (index, (sizes, code, expected)) in cases.into_iter().enumerate() {
        copies(&folder, &format!("new{index}"), sizes);
        assert_eq!(changes(&gate(&folder, &format!("new{index} --against old.txt")).exits(code)), expected);
    }
}

#[test]
fn a_rename_is_announced_and_hides_no_growth() {
    let folder = two_builds(
        &[kernel("_Z1aPf", 8), kernel("_Z1bPf", 8), kernel("_Z1bPi", 40)],
        &[kernel("_Z1aPd", 80), kernel("_Z1bPd", 8), kernel("_Z1bPi", 40)],
    );
    let outcome = gate(&folder, "new.o --against old.txt").exits(1);
    assert_eq!(changes(&outcome), ["regression _Z1aPd scratch_bytes 12 84"]);
    let renames = &outcome.json()["renames"];
    assert_eq!([&renames[1]["old_name"], &renames[1]["name"]], ["_Z1bPf", "_Z1bPd"]);
    assert_has(
        folder.scratchlint("gate new.o --against old.txt").stdout,
        "`b(double*)` is matched with `b(float*)`",
    );
}

#[test]
fn an_ambiguous_rename_is_not_guessed() {
    let folder = two_builds(
        &[kernel("_Z1kPf", 8), kernel("_Z1kPi", 40)],
        &[kernel("_Z1kPd", 40), kernel("_Z1kPl", 8)],
    );
    let outcome = gate(&folder, "new.o --against old.txt").exits(0);
    assert_eq!(outcome.json()["renames"].as_array().unwrap().len(), 0);
    assert_eq!(changes(&outcome).len(), 4);
    assert_has(&outcome.json()["notes"], "held against the largest old one");
    // Worse than either candidate, so worse whichever it was.
    compile(&folder, "new.o", &[kernel("_Z1kPd", 400), kernel("_Z1kPl", 8)]);
    assert_eq!(
        changes(&gate(&folder, "new.o --against old.txt").exits(1))[0],
        "regression _Z1kPd scratch_bytes 44 404"
    );
}

#[test]
fn the_one_instance_of_a_template_is_followed_to_its_new_argument() {
    let folder = two_builds(&[kernel("_Z1kIfEvPT_", 8)], &[kernel("_Z1kIdEvPT_", 80)]);
    assert_eq!(
        changes(&gate(&folder, "new.o --against old.txt").exits(1)),
        ["regression _Z1kIdEvPT_ scratch_bytes 12 84"]
    );
}

#[test]
fn unique_ids_from_clang_do_not_count() {
    let folder = Folder::new();
    let kernels = "static __attribute__((global)) void local(int *out) { *out = 1; }\n\
                   namespace { __attribute__((global)) void hidden(int *out) { *out = 2; } }\n\
                   void *used[] = {(void *)local, (void *)hidden};";
    folder.write("k.hip", kernels);
    for build in ["old", "new"] {
        hip(&folder, &format!("clang-22 -fgpu-rdc -cuid={build}"), "k.hip", &format!("{build}.bc"));
        folder.run(&format!("llc-22 -mcpu=gfx90a -filetype=obj {build}.bc -o {build}.o"));
    }
    let outcome = gate(&folder, "new.o --against old.o").exits(0);
    assert_eq!(changes(&outcome), NO_CHANGES);
    assert_eq!(outcome.json()["renames"].as_array().unwrap().len(), 2);
}

#[test]
fn openmp_regions_keep_their_order_when_lines_shift_onto_each_other() {
    let region =
        |file: &str, line: u32, bytes| kernel(&format!("__omp_offloading_801_{file}_main_l{line}"), bytes);
    let folder = two_builds(
        &[region("a1", 9, 400), region("a1", 19, 0)],
        &[region("a1", 19, 400), region("a1", 29, 0)],
    );
    assert_eq!(changes(&gate(&folder, "new.o --against old.txt").exits(0)), NO_CHANGES);
    compile(&folder, "new.o", &[region("b2", 19, 400), region("b2", 29, 40)]);
    assert_eq!(
        changes(&gate(&folder, "new.o --against old.txt").exits(1)),
        ["regression __omp_offloading_801_b2_main_l29 scratch_bytes 0 44"]
    );
    compile(&folder, "new.o", &[region("b2", 9, 400), region("b2", 19, 0), region("b2", 29, 40)]);
    assert_eq!(
        changes(&gate(&folder, "new.o --against old.txt --deny-new-scratch=false").exits(0)),
        ["added __omp_offloading_801_b2_main_l29 scratch_bytes null 44"]
    );
}

#[test]
fn openmp_names_from_clang_survive_a_move_and_an_edit() {
    let folder = Folder::new();
    let source = "void fill(int *v) {\n#pragma omp target map(v[:1])\nv[0] = 1;\n#pragma omp target map(v[:1])\nv[0] = 2;\n}";
    for (build, heading) in [("old", ""), ("new", "\n\n")] {
        folder.write(&format!("{build}.c"), format!("{heading}{source}"));
        let options = "-O2 -fopenmp --offload-arch=gfx90a -nogpulib --offload-device-only -c -emit-llvm";
        folder.run(&format!("clang-22 {options} {build}.c -o {build}.bc"));
        folder.run(&format!("llc-22 -mcpu=gfx90a -filetype=obj {build}.bc -o {build}.o"));
    }
    let outcome = gate(&folder, "new.o --against old.o").exits(0);
    assert_eq!(changes(&outcome), NO_CHANGES);
    assert_eq!(outcome.json()["renames"].as_array().unwrap().len(), 2);
}

#[test]
fn a_target_that_spells_out_a_feature_is_the_same_target() {
    let folder = Folder::new();
    compile_with(&folder, "llc-22 -mcpu=gfx90a", "any.o", &[kernel("k", 8)]);
    compile_with(&folder, "llc-22 -mcpu=gfx90a -mattr=-xnack", "off.o", &[kernel("k", 8)]);
    compile_with(&folder, "llc-22 -mcpu=gfx90a -mattr=+xnack", "on.o", &[kernel("k", 80)]);
    assert_has(
        gate(&folder, "off.o --against any.o").exits(0).stdout,
        "gfx90a:xnack- is compared with gfx90a",
    );
    let outcome = gate(&folder, "off.o on.o --against any.o").exits(1);
    assert_eq!(outcome.json()["changes"][0]["target"], "gfx90a:xnack+");
    assert_has(gate(&folder, "off.o --against off.o --against on.o").exits(2).stderr, "gfx90a:xnack+");
}

#[test]
fn regions_that_come_or_go_do_not_shift_the_blame() {
    let region = |line: u32, bytes| kernel(&format!("__omp_offloading_801_a1_main_l{line}"), bytes);
    let folder = two_builds(&[region(5, 0), region(7, 400)], &[region(5, 400)]);
    let outcome = gate(&folder, "new.o --against old.txt").exits(0);
    assert_eq!(changes(&outcome), ["removed __omp_offloading_801_a1_main_l5 scratch_bytes 0 null"]);
    assert_has(&outcome.json()["notes"], "matched by order and figures");
    compile(&folder, "new.o", &[region(6, 0), region(8, 4000), region(10, 0)]);
    assert_eq!(
        changes(&gate(&folder, "new.o --against old.txt").exits(1))[0],
        "regression __omp_offloading_801_a1_main_l8 scratch_bytes 404 4004"
    );
}

#[test]
fn lambdas_keep_their_order_when_one_is_inserted() {
    const ON_HOST: u32 = 1;
    let folder = Folder::new();
    let build = |output: &str, sizes: &[u32]| {
        let launch = |&size: &u32| {
            let body =
                if size > 0 { format!("volatile int a[{size}]; a[*p] = 1;") } else { "*p = 1;".into() };
            match size {
                ON_HOST => "[=] { *p = 1; }();".into(),
                _ => format!("*out++ = launch([=] __attribute__((device)) {{ {body} }});"),
            }
        };
        let source = format!(
            "template <class F> __attribute__((global)) void forall(F f) {{ f(); }}
            template <class F> void *launch(F) {{ return (void *)forall<F>; }}
            void step(int *p, void **out) {{ {} }}",
            sizes.iter().map(launch).collect::<String>()
        );
        folder.write("k.hip", source);
        hip(&folder, "clang-22", "k.hip", output);
    };
    build("old.o", &[400, 100]);
    build("inserted.o", &[50, 400, 100]);
    build("grown.o", &[50, 400, 1000]);
    let kinds = |new: &str, code| {
        let found =
            changes(&gate(&folder, &format!("{new} --against old.o --deny-new-scratch=false")).exits(code));
        Vec::from_iter(found.iter().map(|change| change.split(' ').next().unwrap().to_owned()))
    };
    assert_eq!(kinds("inserted.o", 0), ["added"]);
    assert_eq!(kinds("grown.o", 1), ["regression", "added"]);
    build("shifted.o", &[ON_HOST, 400, 100]);
    assert_eq!(kinds("shifted.o", 0), NO_CHANGES);
    // Whether one was put in front or the first grew cannot be told.
    build("old.o", &[0]);
    build("tied.o", &[400, 0]);
    assert_eq!(kinds("tied.o", 1), ["regression", "added"]);
}

#[test]
fn a_kernel_that_alone_changes_a_feature_is_still_compared() {
    let folder = Folder::new();
    compile_with(&folder, "llc-22 -mcpu=gfx90a", "a.o", &[kernel("a", 0)]);
    compile_with(&folder, "llc-22 -mcpu=gfx90a", "b.o", &[kernel("b", 8)]);
    compile_with(&folder, "llc-22 -mcpu=gfx90a -mattr=-xnack", "off.o", &[kernel("b", 80)]);
    folder.scratchlint("baseline a.o b.o -o old.txt").exits(0);
    for arguments in [
        "a.o off.o --against old.txt",
        "off.o --against old.txt --target gfx90a:xnack- --kernel b",
        "off.o --against b.o --target gfx90a:xnack-",
    ] {
        assert_eq!(changes(&gate(&folder, arguments).exits(1)), ["regression b scratch_bytes 12 84"]);
    }
    folder.scratchlint("baseline b.o -o b.txt").exits(0);
    gate(&folder, "off.o --against b.txt --target gfx90a:xnack- --update").exits(0);
    gate(&folder, "off.o --against b.txt").exits(0);
}

#[test]
fn another_copy_of_an_accepted_dynamic_stack_passes() {
    let folder = two_builds(&[recursing("k")], &[recursing("k"), recursing("other")]);
    std::fs::copy(folder.path("old.o"), folder.path("copy.o")).unwrap();
    gate(&folder, "old.o copy.o --against old.txt").exits(0);
    gate(&folder, "new.o --against old.txt").exits(1);
}
