//! The first option of `advise`, pasted into the source, and built again by clang.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::PRELUDE;
use crate::support::{Folder, HIP, misses, number};

/// Bodies in the C that all three languages share. Each has `N` values in flight, `data`, `rounds` and `LANE`.
const BODIES: [&str; 3] = [
    "float sums[N];
     UNROLL for (int i = 0; i < N; i++) sums[i] = 0;
     for (int round = 0; round < rounds; round++) {
       float weight = data[round * 64 + LANE];
       UNROLL for (int i = 0; i < N; i++) sums[i] = sums[i] * weight + data[i];
     }
     UNROLL for (int i = 0; i < N; i++) data[i * 64 + LANE] = sums[i];",
    "float values[N], mean = 0;
     UNROLL for (int i = 0; i < N; i++) mean += values[i] = data[LANE * N + i];
     UNROLL for (int i = 0; i < N; i++) data[LANE * N + i] = (values[i] - mean) * rounds;",
    "unsigned words[N];
     UNROLL for (int i = 0; i < N; i++) words[i] = data[i * 64 + LANE];
     for (int round = 0; round < rounds; round++)
       UNROLL for (int i = 0; i < N; i++) words[i] += (words[(i + 7) % N] >> 3) ^ words[(i + N / 2) % N];
     UNROLL for (int i = 0; i < N; i++) data[i * 64 + LANE] = words[i];",
];

struct Language {
    name: &'static str,
    compiler: &'static str,
    /// With `SETTING` where a launch setting goes, and `BODY`.
    kernel: &'static str,
    /// What allows blocks of 1024 threads.
    setting: &'static str,
}

const LANGUAGES: [Language; 3] = [
    Language {
        name: "hip",
        compiler: "HIP --offload-arch=CPU",
        kernel: "#define __launch_bounds__(block) __attribute__((amdgpu_flat_work_group_size(1, block)))
                 __global__ SETTING void k(float *data, int rounds) { BODY }",
        setting: "",
    },
    Language {
        name: "opencl",
        compiler: "clang-22 -x cl --target=amdgcn-amd-amdhsa -nogpulib -mllvm -amdgpu-internalize-symbols -mcpu=CPU",
        kernel: "kernel SETTING void k(global float *data, int rounds) { BODY }",
        setting: "__attribute__((amdgpu_flat_work_group_size(1, 1024)))",
    },
    // With no parallel region, the body is in the kernel even though the device runtime is not linked.
    Language {
        name: "openmp",
        compiler: "clang-22 -x c++ -fopenmp -fopenmp-extensions -nogpulib -nogpuinc --offload-device-only --offload-arch=CPU",
        kernel: "void k(float *data, int rounds) {
                 #pragma omp target teams SETTING is_device_ptr(data)
                 { BODY } }",
        setting: "thread_limit(1024)",
    },
];

/// The scratch before, as promised, and after. `None` if nothing is advised.
fn follow_advice(language: &Language, body: &str, values: u32, cpu: &str) -> Option<[u64; 3]> {
    let folder = Folder::new();
    let build = |setting: &str| {
        let kernel = language.kernel.replace("SETTING", setting).replace("BODY", body);
        folder
            .write("k", format!("{PRELUDE}#define N {values}\n#define UNROLL _Pragma(\"unroll\")\n{kernel}"));
        let compiler = language.compiler.replace("HIP", HIP).replace("CPU", cpu);
        folder.run(&format!("{compiler} -O3 -S -emit-llvm k -o k.ll"));
    };
    build(language.setting);
    let advice = folder.json("advise k.ll -O3")["kernels"][0].clone();
    assert_eq!(advice["language"], language.name);
    assert!(number(&advice["compiles"]) <= 8);
    let option = advice["options"].get(0)?;
    build(option["how"].as_str().unwrap().split('`').nth(1).unwrap());
    folder.run(&format!("llc-22 -O3 -mcpu={cpu} -filetype=obj k.ll -o k.o"));
    let after = &folder.json("report k.o")["kernels"][0];
    Some([&advice["before"], &option["after"], after].map(|kernel| number(&kernel["scratch_bytes"])))
}

/// The cases in which the advice falls short.
fn follow_all(sizes: &[(u32, &str)]) -> BTreeSet<String> {
    let bodies = LANGUAGES.iter().flat_map(|language| (0..BODIES.len()).map(move |body| (language, body)));
    let cases: Vec<_> =
        bodies.flat_map(|(language, body)| sizes.iter().map(move |&size| (language, body, size))).collect();
    cases
        .into_par_iter()
        .filter_map(|(language, body, (values, cpu))| miss(language, body, values, cpu))
        .collect()
}

fn miss(language: &Language, body: usize, values: u32, cpu: &str) -> Option<String> {
    let case = format!("{} body {body} with {values} values on {cpu}", language.name);
    let Some([before, promised, after]) = follow_advice(language, BODIES[body], values, cpu) else {
        return Some(format!("{case}: no advice"));
    };
    assert!(after < before, "{case}: {before} became {after}");
    (promised != after).then(|| format!("{case}: {promised} promised for {after}"))
}

#[test]
fn each_language_gets_what_was_promised() {
    assert_eq!(follow_all(&[(150, "gfx90a")]), BTreeSet::new());
}

#[test]
#[ignore = "slow: make conformance"]
fn so_do_other_sizes_and_processors() {
    let found = follow_all(&[
        (150, "gfx90a"),
        (90, "gfx906"),
        (300, "gfx906"),
        (280, "gfx942"),
        (220, "gfx1100"),
        (290, "gfx1200"),
    ]);
    misses::assert_known("heavy-remedies", &found);
}

#[test]
fn a_bare_openmp_kernel_is_promised_no_bound_since_clang_sets_none() {
    let kernel = LANGUAGES[2].kernel.replace("SETTING", "ompx_bare num_teams(1) SETTING").leak();
    assert_eq!(follow_advice(&Language { kernel, ..LANGUAGES[2] }, BODIES[1], 150, "gfx90a"), None);
}
