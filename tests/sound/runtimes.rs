//! Each kernel is judged by its own runtime, and a GPU by the code that it loads.

use crate::support::{Folder, list};
use crate::{HIP, buffer, kernel, text, verdicts, with_module};

const FORK: &str = "https://github.com/RadeonOpenCompute/llvm-project";

/// A kernel with a frame of 24000 bytes and a dynamic stack, as IR and as an object.
fn large_kernel(name: &str, ident: &str) -> Folder {
    let ident = if ident.is_empty() {
        String::new()
    } else {
        format!("!llvm.ident = !{{!0}}\n!0 = !{{!\"{ident}\"}}")
    };
    let folder = with_module(&format!(
        "define void @helper() noinline {{ call void asm sideeffect \"\", \"\"() ret void }}
        define amdgpu_kernel void @{name}() \"target-cpu\"=\"gfx90a\" {{ {} call void @helper() ret void }}
        {ident}",
        buffer(24_000)
    ));
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj k.ll");
    folder
}

#[test]
fn the_runtime_follows_from_the_language_and_the_compiler() {
    let region = "__omp_offloading_1_2_run_l3";
    let rocm_6_2 = format!("AMD clang version 18.0.0git ({FORK} roc-6.2.4 24392 1e2c9479)");
    let rocm_6_4 = format!("AMD clang version 19.0.0git ({FORK} roc-6.4.4 25224 d366fa84)");
    for (name, ident, runtime, is_cut) in [
        ("k", "clang version 22.1.0", "HIP", false),
        ("k", &rocm_6_2, "HIP on ROCm 6.2", true),
        ("k", &rocm_6_4, "HIP on ROCm 6.4", false),
        ("k", "AMD clang version 18.0.0git", "HIP on ROCm 6.3 or earlier", true),
        (region, "clang version 22.1.0", "LLVM's OpenMP offload", true),
        (region, &rocm_6_2, "AMD's OpenMP offload", false),
        ("julia_k_1", &rocm_6_2, "AMDGPU.jl", false),
    ] {
        let folder = large_kernel(name, ident);
        for form in ["k.ll --measure=false", "k.o"] {
            let found = kernel(&folder, form, name);
            assert_eq!(found["runtime"], runtime, "{form} {ident}");
            assert_eq!(found["granted_bytes"] == 16384, is_cut, "{form} {ident}");
            verdicts(&folder, form, is_cut.into());
            verdicts(&folder, &format!("{form} --runtime hip-7.0"), 0);
        }
    }
}

#[test]
fn openmp_of_unknown_origin_fails_only_if_both_runtimes_would() {
    let folder = large_kernel("__omp_offloading_1_2_run_l3", "");
    assert!(verdicts(&folder, "k.o", 0).contains(&"warning stack-overflow".into()));
    verdicts(&folder, "k.o --runtime openmp", 1);
}

#[test]
fn opencl_is_not_held_to_the_limit_of_hip() {
    let folder = Folder::new();
    folder.write(
        "k.cl",
        "kernel void k(global int *p) {
          if (p[1]) {
            private volatile int *a = __builtin_alloca(2000);
            a[p[2]] = 1;
            *p = a[p[3]];
          }
        }",
    );
    let clang = "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 k.cl";
    for (options, form) in [("-S -emit-llvm", "k.ll"), ("-S", "k.s"), ("-c", "k.o")] {
        folder.run(&format!("{clang} {options} -o {form}"));
        assert_eq!(kernel(&folder, form, "k")["granted_bytes"], 16384, "{form}");
        verdicts(&folder, form, 0);
        verdicts(&folder, &format!("{form} --runtime hip"), 1);
    }
}

fn fat_binary(folder: &Folder, name: &str, targets: &str, options: &str) {
    folder.write(
        "k.hip",
        "extern \"C\" __attribute__((global)) void k(int *p) {
        #if defined(__gfx90a__) && defined(GROWN)
          volatile int a[100];
          a[*p] = 1;
        #endif
          *p = 1;
        }",
    );
    let compiler = HIP.replace("--offload-arch=gfx90a", "").replace("--no-gpu-bundle-output", "");
    folder.run(&format!("{compiler} --offload-arch={targets} {options} -c k.hip -o {name}"));
}

#[test]
fn a_gpu_selects_the_code_that_it_loads() {
    let folder = Folder::new();
    fat_binary(
        &folder,
        "k.o",
        "gfx90a:xnack-,gfx90a:xnack+,gfx942,gfx9-4-generic,gfx11-generic,gfx908:xnack+",
        "",
    );
    for (options, expected) in [
        ("--device MI300X", "gfx942"),
        ("--device MI355X", "gfx9-4-generic"),
        ("--device MI210", "gfx90a:xnack-"),
        ("--device MI100", "gfx908:xnack+"),
        ("--device 780M", "gfx11-generic"),
        ("--device MI210 --target gfx90a:xnack+", "gfx90a:xnack+"),
        ("--target gfx942:sramecc+:xnack-", "gfx942"),
        ("--target amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", "gfx90a:xnack-"),
        ("--target gfx1100", "gfx11-generic"),
        ("--target gfx9-4-generic", "gfx9-4-generic"),
    ] {
        let report = folder.json(&format!("report k.o {options}"));
        let targets = Vec::from_iter(list(&report["kernels"]).iter().map(|kernel| text(&kernel["target"])));
        assert_eq!(targets, [expected], "{options}");
    }
    folder.scratchlint("report k.o --target gfx908:xnack-").exits(2);
}

#[test]
fn the_gate_selects_on_both_sides_and_keeps_the_rest() {
    let folder = Folder::new();
    fat_binary(&folder, "old.o", "gfx90a,gfx942,gfx9-4-generic", "");
    fat_binary(&folder, "new.o", "gfx90a,gfx942,gfx9-4-generic", "-DGROWN");
    folder.scratchlint("baseline old.o -o kept").exits(0);
    for old in ["kept", "old.o"] {
        folder.scratchlint(&format!("gate new.o --against {old} --device MI300X")).exits(0);
        folder.scratchlint(&format!("gate new.o --against {old} --target gfx942:sramecc+:xnack-")).exits(0);
        folder.scratchlint(&format!("gate new.o --against {old} --device MI210")).exits(1);
    }
    let before = folder.read("kept");
    folder.scratchlint("gate new.o --against kept --device MI300X --update").exits(0);
    assert_eq!(folder.read("kept"), before);
}
