//! `--link`, against clang's own link.

use crate::support::Folder;
use crate::{LAUNCH_STUBS, figures, report};

const PRELUDE: &str = "#define __device__ __attribute__((device))
    __device__ float middle(float *, int), leaf(float *, int);\n";

/// The array is in memory unless the three are optimized together.
pub fn three_files() -> Folder {
    let folder = Folder::new();
    let kernel = "__attribute__((global)) void k(float *p) { float v[300]; v[1] = p[1]; *p = middle(v, 1); }";
    folder.write("a.hip", format!("{LAUNCH_STUBS}{PRELUDE}{kernel}"));
    folder.write(
        "b.hip",
        format!("{PRELUDE}__device__ float middle(float *v, int n) {{ return leaf(v, n) + 1; }}"),
    );
    folder.write("c.hip", format!("{PRELUDE}__device__ float leaf(float *v, int n) {{ return v[n]; }}"));
    let common = "clang++-22 -O3 -fgpu-rdc -nogpulib --offload-arch=gfx90a";
    folder.run(&format!("{common} -nogpuinc -c a.hip b.hip c.hip"));
    folder.run(&format!("{common} --hip-link -no-hip-rt -r a.o b.o c.o -o linked.o"));
    folder
}

#[test]
fn link_optimizes_across_files_as_clang_does() {
    let folder = three_files();
    assert_eq!(figures(&folder, "--link --measure a.o b.o c.o"), figures(&folder, "linked.o"));
    folder.run("ar rc all.a a.o b.o c.o");
    folder.scratchlint("compare --link all.a linked.o --tolerance 0").exits(0);
    assert_eq!(report(&folder, "a.o")["kernels"][0]["dynamic_stack"], true);
}
