//! Kernels that run out of registers: predicted, measured in part, explained and advised on.
#![cfg(feature = "llvm")]

#[path = "../support/mod.rs"]
mod support;

mod accesses;
mod advice;
mod excerpts;
mod liveness;
mod objects;
mod patches;
mod prediction;
mod remedies;
mod spills;

use std::sync::LazyLock;

use rayon::prelude::*;
use support::{Folder, HIP, repository};

/// Each program is built for two processors, so that every one of these meets two programs.
const BUILDS: [(&str, &str); 8] = [
    ("tiles", "gfx90a"),
    ("tiles", "gfx1200"),
    ("stencils", "gfx942"),
    ("stencils", "gfx1100"),
    ("algebra", "gfx942"),
    ("algebra", "gfx1100"),
    ("tracer", "gfx90a"),
    ("tracer", "gfx1200"),
];

/// `corpus/programs/heavy`, as `NAME.bc`, `.s` and `.o` for each of [`stems`].
static BUILT: LazyLock<Folder> = LazyLock::new(|| {
    let folder = Folder::kept("heavy");
    BUILDS.par_iter().for_each(|(program, cpu)| {
        let (source, stem) =
            (repository(&format!("corpus/programs/heavy/{program}.hip")), format!("{program}.{cpu}"));
        folder.run(&format!(
            "{HIP} --offload-arch={cpu} -O3 -g -emit-llvm -c {} -o {stem}.bc",
            source.display()
        ));
        folder.run(&format!("llc-22 -mcpu={cpu} {stem}.bc -o {stem}.s"));
        folder.run(&format!(
            "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={cpu} -filetype=obj {stem}.s -o {stem}.o"
        ));
    });
    folder
});

fn stems() -> impl Iterator<Item = String> {
    BUILDS.iter().map(|(program, cpu)| format!("{program}.{cpu}"))
}

/// What the small HIP programs of these tests begin with.
const PRELUDE: &str = "#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __forceinline__ inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#if __has_builtin(__builtin_amdgcn_workitem_id_x)
#define LANE __builtin_amdgcn_workitem_id_x()
#else
#define LANE 0
#endif
#line 1
";

/// A folder with `k.hip`, and `k.ll` and `k.o` built from it with `-g`.
fn built(source: &str, options: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.hip", format!("{PRELUDE}{source}"));
    folder.run(&format!("{HIP} -g {options} -S -emit-llvm k.hip -o k.ll"));
    folder.run(&format!("{HIP} -g {options} -c k.hip -o k.o"));
    folder
}
