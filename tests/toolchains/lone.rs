//! One source file without a build, against the object that the same compiler makes of it.

use crate::support::{Folder, Outcome, SCRATCHLINT, list, repository};
use crate::{TILE, figures};

const NO_ROCM: &str = "-nogpuinc -nogpulib";
const FORTRAN: &str = "module m\ncontains\nsubroutine twice(a, n)\nreal :: a(n)
!$omp target teams distribute parallel do\ndo i = 1, n\na(i) = 2 * a(i)\nend do\nend subroutine\nend module\n";

/// Runs scratchlint with only the folder's `bin` to find programs in.
fn with_own_path(folder: &Folder, arguments: &str) -> Outcome {
    let mut command = folder.command(SCRATCHLINT);
    command.env_remove("VIRTUAL_ENV").env_remove("CONDA_PREFIX");
    Outcome::of(command.env("PATH", folder.path("bin")).args(arguments.split_whitespace()))
}

#[test]
fn hip_is_compiled_for_the_named_gpu_with_the_given_arguments() {
    let folder = Folder::new();
    folder.write("k.cu", TILE);
    for (clang, arguments, built_with) in [
        ("clang-22", "--device MI300X -- -DN=12", "-O3 -DN=12"),
        ("clang-19", "--target gfx942 -- -DN=11 -O1", "-O1 -DN=11"),
        ("clang-22", "-- --offload-arch=gfx942 -DN=4 -O0", "-DN=4"),
    ] {
        folder.run(&format!(
            "{clang} -x hip {NO_ROCM} --offload-device-only --offload-arch=gfx942 {built_with} -c k.cu -o k.o"
        ));
        assert_eq!(
            figures(&folder, &format!("k.cu --compiler {clang} {arguments}")),
            figures(&folder, "k.o"),
            "{arguments}"
        );
    }
}

#[test]
fn a_source_can_be_either_side_of_a_comparison() {
    let folder = Folder::new();
    folder.write("k.hip", TILE);
    let arguments = format!("{NO_ROCM} --offload-arch=gfx942 -O3 -DN=12");
    folder.run(&format!("clang-22 -x hip --offload-device-only {arguments} -c k.hip -o k.o"));
    for sides in ["gate k.hip --against k.o", "gate k.o --against k.hip", "diff k.hip k.o"] {
        folder.scratchlint(&format!("{sides} --compiler clang-22 -- {arguments}")).exits(0);
    }
}

#[test]
fn a_source_that_is_over_a_limit_fails_as_a_finding() {
    let folder = Folder::new();
    folder.write(
        "k.hip",
        "__attribute__((global)) void k(int *p) { __attribute__((shared)) int a[20000]; a[p[0]] = 1; p[1] = a[p[2]]; }",
    );
    let lints =
        folder.scratchlint("lint k.hip --device MI300X --compiler clang-22 --format json").exits(1).json();
    assert_eq!(lints["findings"][0]["rule"], "lds-limit");
}

#[test]
fn opencl_and_openmp_are_told_by_name_and_content() {
    let folder = Folder::new();
    folder.write("k.cl", "kernel void k(global int *p) { int a[4] = {1, 2, 3, 4}; *p = a[1] * p[1]; }");
    folder.run("clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -c k.cl");
    assert_eq!(figures(&folder, "k.cl --compiler clang-22 --cpu gfx90a"), figures(&folder, "k.o"));
    let source = "void twice(float *a) {\n#pragma omp target teams distribute parallel for map(a[:9])\nfor (int i = 0; i < 9; i++) a[i] *= 2;\n}";
    for name in ["k.c", "k.cpp"] {
        folder.write(name, source);
        folder.run(&format!("clang-22 -O3 -fopenmp --offload-arch=gfx90a -nogpulib -c {name} -o k.o"));
        let own = figures(&folder, &format!("{name} --compiler clang-22 --target gfx90a -- -nogpulib"));
        assert_eq!(own, figures(&folder, "k.o --measure"), "{name}");
    }
}

#[test]
fn a_compiler_is_found_or_one_line_says_what_is_missing() {
    let folder = Folder::new();
    folder.write("src/k.hip", "__attribute__((global)) void k(int *p) { *p = 1; }");
    folder.write("src/k.h", "");
    for (arguments, advice) in [
        ("src/k.hip", "--device"),
        ("src/k.hip --device MI300X", "--compiler"),
        ("src/k.h --device MI300X", "-p"),
        ("src/absent.hip --device MI300X", "cannot read"),
    ] {
        let stderr = with_own_path(&folder, &format!("report {arguments}")).exits(2).stderr;
        assert!(stderr.contains(advice) && stderr.lines().count() == 1, "{arguments}: {stderr}");
    }

    // Pip's driver is a script that must not be run. The install lies in the environment's packages.
    folder.script("bin/amdclang", "echo > unpacked; exit 1");
    folder.script(
        "lib/python3.12/site-packages/_rocm_sdk_core/lib/llvm/bin/clang",
        "exec /usr/bin/clang-19 \"$@\"",
    );
    folder.script("build/cc", "echo > ran");
    folder.write(
        "build/compile_commands.json",
        r#"[{"directory": ".", "file": "../src/k.hip", "command": "./cc -c ../src/k.hip"}]"#,
    );
    let document = with_own_path(&folder, "report src/k.hip --device MI300X --format json").exits(0).json();
    assert!(document["inputs"][0]["producer"].to_string().contains("clang version 19"), "{document:#}");
    assert!(document["inputs"][0]["notes"].to_string().contains("-p build"), "{document:#}");
    assert!(!folder.path("unpacked").exists() && !folder.path("build/ran").exists());
}

#[test]
fn arguments_without_a_source_are_refused() {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.ll");
    folder.scratchlint("report demo.ll -- -O3").exits(2);
}

#[test]
#[ignore = "needs flang-22; `make conformance` installs it"]
fn fortran_gives_the_kernel_of_its_object_and_writes_no_module_file() {
    let folder = Folder::new();
    folder.write("k.f90", FORTRAN);
    let own = figures(&folder, "k.f90 --compiler flang-22 --target gfx942 -- -nogpulib");
    assert_eq!(folder.run("ls"), "k.f90\n");
    folder.run("flang-22 -O3 -fopenmp --offload-arch=gfx942 -nogpulib -c k.f90");
    assert_eq!(own, figures(&folder, "k.o --measure"));
}

#[test]
#[ignore = "needs Debian's hipcc; `make conformance` installs it"]
fn hipcc_gives_the_figures_of_its_object() {
    let folder = Folder::new();
    let uses_library = "__global__ void wave(double *p) { p[threadIdx.x] = sin(p[threadIdx.x]); }";
    folder.write("k.hip", format!("#include <hip/hip_runtime.h>\n{TILE}{uses_library}"));
    let command = "hipcc --offload-arch=gfx908 --offload-arch=gfx1030 -DN=12 -c ../k.hip -o k.o";
    crate::sources::write_commands(&folder, serde_json::json!([{"file": "../k.hip", "command": command}]));
    folder.shell(&format!("cd build; {command}")).exits(0);
    let built = figures(&folder, "build/k.o");
    assert_eq!(figures(&folder, "-p build"), built);
    assert_eq!(figures(&folder, "k.hip --compiler hipcc --target gfx908,gfx1030 -- -DN=12"), built);
}

#[test]
#[ignore = "compiles the heavy corpus 24 times; `make conformance` runs it"]
fn the_heavy_corpus_gives_the_figures_of_its_objects() {
    let folder = Folder::new();
    for name in ["algebra", "stencils", "tiles", "tracer"] {
        let source = repository(&format!("corpus/programs/heavy/{name}.hip")).display().to_string();
        for clang in ["clang-19", "clang-22"] {
            let options = format!("-std=c++17 -O3 {NO_ROCM} --offload-arch=gfx908,gfx90a,gfx942,gfx1100");
            let command = format!("{clang} -x hip --offload-device-only {options} -c {source} -o k.o");
            crate::sources::write_commands(
                &folder,
                serde_json::json!([{"file": source, "command": command}]),
            );
            folder.run(&command);
            let built = figures(&folder, "k.o");
            assert_eq!(figures(&folder, "-p build"), built, "{name} by {clang}");
            assert_eq!(
                figures(&folder, &format!("{source} --compiler {clang} -- {options}")),
                built,
                "{name} by {clang}"
            );
            assert!(
                list(&folder.json("report k.o")["kernels"]).iter().any(|kernel| kernel["scratch_bytes"] != 0)
            );
        }
    }
}
