//! `-p`: no source of a build is lost, nothing is written, and a header, an object or a kernel leads to its sources.

use serde_json::{Value, json};

use crate::sources::write_commands;
use crate::support::{Folder, HIP, Outcome, list};
use crate::{TILE, figures};

const OPENCL: &str = "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib";

fn two_kernels() -> Folder {
    let folder = Folder::new();
    folder.write("build/good.cl", "kernel void good(global int *p) { *p = 1; }");
    folder.write(
        "build/bad.cl",
        "kernel void bad(global int *p, int i) { volatile int a[500]; a[i] = 1; *p = a[0]; }",
    );
    std::fs::create_dir(folder.path("tmp")).unwrap();
    folder
}

/// Runs `line`, and checks that it leaves the folder, which holds the temporary one, as it was.
#[track_caller]
fn untouched(folder: &Folder, line: &str) -> Outcome {
    let listing = || folder.shell("find . -type d; find . -type f -exec cksum {} +").exits(0).stdout;
    let before = listing();
    let outcome = folder.shell(&format!("export TMPDIR=$PWD/tmp; {line}"));
    assert_eq!(listing(), before, "{line}");
    outcome
}

fn beside_a_good_one(folder: &Folder, entry: Value) {
    write_commands(folder, json!([{"file": "good.cl", "command": format!("{OPENCL} -c good.cl")}, entry]));
}

#[test]
fn a_command_that_yields_no_device_job_is_an_error() {
    let folder = two_kernels();
    folder.script(
        "build/picky",
        "for word; do shift; [ \"$word\" = '-###' ] || set -- \"$@\" \"$word\"; done\nexec \"$@\"",
    );
    folder.write("build/k.ll", "define amdgpu_kernel void @k() { ret void }");
    folder.write("build/k.s", "s_endpgm");
    folder.write("build/k.hip", "__attribute__((global)) void k() {}");
    let spirv = "clang-22 -x hip -nogpuinc -nogpulib --offload-arch=amdgcnspirv -c k.hip";
    for (file, command) in [
        ("bad.cl", format!("sh -c '{OPENCL} -c bad.cl -o bad.o'")),
        ("bad.cl", format!("./picky {OPENCL} -c bad.cl -o bad.o -MD -MF bad.d")),
        ("bad.cl", format!("./picky {OPENCL} -c bad.cl -MMD -save-temps")),
        ("k.ll", format!("{OPENCL} -c k.ll")),
        ("k.s", format!("{OPENCL} -c k.s")),
        ("k.hip", spirv.to_owned()),
    ] {
        beside_a_good_one(&folder, json!({"file": file, "command": command}));
        let document = untouched(&folder, "scratchlint report -p build --format json").exits(2).json();
        assert_eq!(document["errors"][0]["source"], format!("build/{file}"), "{command}");
        assert_eq!(document["kernels"][0]["name"], "good", "{command}");
    }
}

#[test]
fn other_shapes_of_a_command_give_its_objects_figures() {
    let folder = two_kernels();
    folder.run(&format!("{OPENCL} -c build/good.cl build/bad.cl"));
    for command in [
        format!("{OPENCL} -c -- bad.cl"),
        format!("{OPENCL} -c bad.cl -obad.o"),
        format!("env A=1 /no/such/ccache {OPENCL} -c bad.cl"),
        format!(": && cd ../build && {OPENCL} -c bad.cl > log && :"),
        format!("{OPENCL} -c good.cl bad.cl"),
    ] {
        beside_a_good_one(&folder, json!({"file": "bad.cl", "command": command}));
        untouched(&folder, "scratchlint report -p build").exits(0);
        assert_eq!(figures(&folder, "-p build"), figures(&folder, "good.o bad.o"), "{command}");
    }
}

#[test]
fn link_lines_and_a_builds_own_steps_are_not_run() {
    let folder = two_kernels();
    folder.script("build/generate", "touch generated");
    for entry in [
        json!({"file": "good.o", "command": ": && clang++-22 --offload-arch=gfx942 --hip-link good.o -o app && :"}),
        json!({"file": "table.txt", "command": "cd . && ./generate table.txt"}),
    ] {
        beside_a_good_one(&folder, entry);
        untouched(&folder, "scratchlint lint -p build").exits(0);
    }
}

#[test]
fn a_signal_during_a_dry_run_leaves_no_folder() {
    let folder = two_kernels();
    folder.script("build/slow", "touch $TMPDIR/started; sleep 60");
    beside_a_good_one(&folder, json!({"file": "bad.cl", "command": format!("./slow {OPENCL} -c bad.cl")}));
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let start = "env --default-signal=INT scratchlint lint -p build &";
        let wait = "for _ in $(seq 600); do ls tmp/*/started tmp/.*/started 2>&1 | grep -q ^tmp && break; sleep 0.1; done";
        untouched(&folder, &format!("{start} {wait}; kill -{signal} $!; wait $!")).exits(status);
    }
}

/// Three sources: two make an instance of a header's kernel, and one fails as soon as code is generated for it.
fn kernels_in_a_header() -> Folder {
    let folder = Folder::new();
    folder.write("fill.h", "template <int N> __attribute__((global)) void fill(int *p) { *p = N; }");
    folder.write("helper.h", "inline __attribute__((device)) int one() { return 1; }");
    folder.write(
        "a.hip",
        "#include \"fill.h\"\n#include \"helper.h\"\ntemplate __attribute__((global)) void fill<1>(int *);
        __attribute__((global)) void own(int *p) { *p = one(); }",
    );
    folder.write("b.hip", "#include \"fill.h\"\ntemplate __attribute__((global)) void fill<2>(int *);");
    folder.write(
        "c.hip",
        "#include \"fill.h\"\n__attribute__((device, error(\"compiled\"))) void refused();
        __attribute__((global)) void trap() { refused(); }",
    );
    let entry = |name: &str| json!({"file": format!("../{name}.hip"), "command": format!("{HIP} -O2 --offload-arch=gfx942 -c ../{name}.hip -o {name}.o")});
    write_commands(&folder, json!(["a", "b", "c"].map(entry)));
    folder
}

#[test]
fn a_header_an_object_or_a_kernel_leads_to_its_sources_alone() {
    let folder = kernels_in_a_header();
    folder.scratchlint("report -p build").exits(2);
    for (named, expected) in [
        ("fill.h", &["_Z4fillILi1EEvPi", "_Z4fillILi2EEvPi"][..]),
        ("helper.h", &["_Z3ownPi", "_Z4fillILi1EEvPi"]),
        ("build/b.o", &["_Z4fillILi2EEvPi"]),
        ("--kernel own", &["_Z3ownPi"]),
        ("--kernel fill<2>", &["_Z4fillILi2EEvPi"]),
        ("--kernel _Z4fillILi1EEvPi", &["_Z4fillILi1EEvPi"]),
        ("fill.h b.hip --kernel fill<2>", &["_Z4fillILi2EEvPi"]),
    ] {
        let document = folder.json(&format!("report -p build {named}"));
        let mut names: Vec<_> =
            list(&document["kernels"]).iter().map(|kernel| kernel["name"].as_str().unwrap()).collect();
        names.sort();
        assert_eq!(names, expected, "{named}");
    }
    folder.write("unused.h", "");
    folder.scratchlint("report -p build unused.h").exits(2);
}

/// Full debug information changes this kernel's registers, and a line table does not.
#[test]
fn the_figures_are_the_objects_whatever_its_options() {
    let folder = Folder::new();
    let indexed =
        "__attribute__((global)) void pick(int *p) { volatile int bins[99]; bins[*p] = 1; *p = bins[0]; }";
    folder.write("k.hip", format!("{TILE}{indexed}"));
    let mut seen = Vec::new();
    for (clang, options) in [
        ("clang-22", ""),
        ("clang-22", "-g"),
        ("clang-22", "-O5"),
        ("clang-22", "-ffast-math -ffp-contract=fast"),
        ("clang-22", "-mllvm -enable-misched=false"),
        ("clang-22", "--offload-new-driver"),
        ("clang-19", ""),
    ] {
        let command = format!(
            "{clang} -x hip -nogpuinc -nogpulib -O2 --offload-arch=gfx942 -DN=12 {options} -include ../stub.h -c ../k.hip"
        );
        folder.write("stub.h", crate::LAUNCH_STUBS);
        write_commands(&folder, json!([{"file": "../k.hip", "command": command}]));
        folder.shell(&format!("cd build; {command} -o ../k.o")).exits(0);
        let built = figures(&folder, "k.o");
        assert_eq!(figures(&folder, "-p build"), built, "{clang} {options}");
        seen.push(built);
    }
    assert_ne!(seen[0], seen[1]);
}
