//! Kernels that are written to spill for one reason each, and spills that come before their load has finished.

use serde_json::Value;

use crate::support::{Folder, HIP, list, named, number};
use crate::{BUILT, PRELUDE, built, stems};

const CAUSES: &str = r#"
#define EACH _Pragma("unroll") for (int i = 0; i < N; i++)
#define KERNEL extern "C" __global__ __attribute__((amdgpu_num_vgpr(32))) void
#define N 80
__device__ NOINLINE void callee(volatile float *p) { asm volatile("" ::: "v8", "v9"); *p = 1; }
KERNEL later(volatile float *p) {
  float x[N];
  EACH x[i] = p[LANE + i];
  EACH p[LANE + i] = x[N - 1 - i];
}
KERNEL carried(volatile float *p, int n) {
  float x[N] = {};
  for (int r = 0; r < n; r++)
    EACH { x[i] = x[i] * 0.5f + p[LANE]; asm volatile("" : "+v"(x[i])); }
  EACH p[LANE + i] = x[i];
}
KERNEL called(volatile float *p) {
  float x[N];
  EACH x[i] = p[LANE + i];
  callee(p);
  EACH p[LANE + i] = x[i];
}
KERNEL invariant(volatile float *p, int n) {
  float a = p[LANE];
  for (int r = 0; r < n; r++)
    EACH p[LANE] = p[LANE] * __builtin_amdgcn_rcpf(a + i);
}
KERNEL addresses(volatile float *p, int n, int *q) {
  int stride = q[LANE];
  for (int r = 0; r < n; r++)
    EACH p[stride * (i + 3) * (i + 1)] = r;
}
"#;

fn line_of(text: &str) -> u64 {
    CAUSES.lines().position(|line| line.contains(text)).unwrap() as u64 + 1
}

#[test]
fn the_largest_group_names_the_cause() {
    let expected = [
        ("later", "loaded", "until_later_use", line_of("KERNEL later") + 2),
        ("carried", "computed", "loop_carried", line_of("0.5f")),
        ("called", "loaded", "across_call", line_of("KERNEL called") + 2),
        ("invariant", "computed", "hoisted", line_of("rcpf")),
        ("addresses", "address", "hoisted", line_of("stride *")),
    ];
    for cpu in ["gfx900", "gfx942", "gfx1100", "gfx1200"] {
        let folder = built(CAUSES, &format!("-O3 --offload-arch={cpu}"));
        let why = folder.json("why k.o");
        for (name, holds, kept, line) in expected {
            let largest = &named(&why["kernels"], name)["spilled_values"][0];
            let found = [&largest["holds"], &largest["kept"], &largest["location"]["line"]];
            assert_eq!(found, [&Value::from(holds), &kept.into(), &line.into()], "{name} on {cpu}");
        }
        assert!(folder.scratchlint("why k.o --kernel carried").stdout.contains("carried round a loop"));
    }
}

#[test]
fn no_more_values_are_named_than_the_compiler_spills_and_none_is_premature() {
    let mut named_registers = 0;
    for stem in stems() {
        for kernel in list(&BUILT.json(&format!("why {stem}.o"))["kernels"]) {
            let own =
                list(&kernel["spilled_values"]).iter().filter(|group| group["function"] == kernel["name"]);
            let registers: u64 = own.map(|group| number(&group["registers"])).sum();
            assert!(registers <= number(&kernel["vgpr_spills"]), "{} in {stem}", kernel["name"]);
            named_registers += registers;
        }
        assert!(
            !BUILT.scratchlint(&format!("lint {stem}.o {stem}.s")).stdout.contains("premature-spill"),
            "{stem}"
        );
    }
    assert!(named_registers > 1000);
}

const LAUNCHER: &str = r#"
#include "lib/Kokkos_Launch.hpp"
__device__ __forceinline__ float decayed(float x, float y) { return x * 0.5f + y; }
#define EACH _Pragma("unroll") for (int i = 0; i < 160; i++)
struct Step {
  __device__ __forceinline__ void operator()(volatile float *p, int n) const {
    float x[160] = {};
    for (int r = 0; r < n; r++)
      EACH x[i] = decayed(x[i], p[LANE]);
    EACH p[LANE + i] = x[i];
  }
};
template __global__ void Kokkos::launch<Step>(Step, volatile float *, int);
"#;

#[test]
fn the_place_is_the_users_line_and_not_the_launchers_or_a_helpers() {
    let folder = Folder::new();
    folder.write("k.hip", format!("{PRELUDE}{LAUNCHER}"));
    folder.run("mkdir lib");
    folder.write(
        "lib/Kokkos_Launch.hpp",
        "namespace Kokkos { template <class F> __global__ void launch(F f, volatile float *p, int n) { f(p, n); } }",
    );
    for (stage, file) in [("-c", "k.o"), ("-S", "k.s")] {
        folder.run(&format!("{HIP} -O2 --offload-arch=gfx900 -gline-tables-only {stage} k.hip -o {file}"));
        let largest = &folder.json(&format!("why {file}"))["kernels"][0]["spilled_values"][0];
        assert_eq!(largest["kept"], "loop_carried");
        assert_eq!(
            (&largest["location"]["file"], &largest["location"]["line"]),
            (&"k.hip".into(), &9.into())
        );
    }
}

#[test]
fn spilled_scalars_are_followed_from_their_lanes() {
    let source = r#"
#define EACH _Pragma("unroll") for (int i = 0; i < 150; i++)
__global__ void k(volatile float *p, int seed) {
  int held[150];
  EACH asm volatile("s_getreg_b32 %0, 1" : "=s"(held[i]));
  EACH asm volatile("" :: "s"(held[i]));
}"#;
    let folder = built(source, "-O2 --offload-arch=gfx90a");
    let kernel = &folder.json("why k.o --pressure")["kernels"][0];
    let largest = &kernel["spilled_scalars"][0];
    assert_eq!(largest["registers"], kernel["sgpr_spills"]);
    assert_eq!((&largest["kept"], &largest["location"]["line"]), (&"until_later_use".into(), &5.into()));
    let words = format!("{} SGPRs to the lanes of VGPRs", kernel["sgpr_spills"]);
    assert!(folder.scratchlint("why k.o").stdout.contains(&words));
}

#[test]
fn spills_to_agprs_are_told_from_those_to_memory() {
    let each = |line: &str| String::from_iter((0..50).map(|number| line.replace('N', &number.to_string())));
    let loads = each("%vN = load volatile <3 x i32>, ptr addrspace(1) %p\n");
    let stores = each("store volatile <3 x i32> %vN, ptr addrspace(1) %p\n");
    let folder = Folder::new();
    folder.write(
        "k.ll",
        format!("define amdgpu_kernel void @k(ptr addrspace(1) %p) {{\n{loads}{stores}ret void }}"),
    );
    folder.run("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 k.ll -o k.s");
    let stated = number(&folder.json("why k.s")["kernels"][0]["vgpr_spills"]);
    let to_memory =
        String::from_utf8(folder.read("k.s")).unwrap().matches("buffer_store_dword ").count() as u64;
    let why = folder.scratchlint("why k.s").stdout;
    assert!(why.contains(&format!("AGPRs take {} of the {stated}", stated - to_memory)), "{why}");
}

#[test]
fn an_assertion_that_costs_spills_is_named_by_lint_and_by_advise_from_ir() {
    let source = r#"
#define EACH _Pragma("unroll") for (int i = 0; i < 100; i++)
extern "C" __device__ void __assert_fail(const char *what);
__global__ void k(volatile float *p, int n) {
  float x[100];
  EACH x[i] = p[LANE];
  if (n < 0) __assert_fail("n");
  EACH p[LANE] = x[i];
}"#;
    let folder = Folder::new();
    folder.write("k.hip", format!("{PRELUDE}{source}"));
    folder.run(&format!("{HIP} -O2 --offload-arch=gfx942 -fgpu-rdc -S -emit-llvm k.hip -o k.ll"));
    let findings = &folder.scratchlint("lint k.ll --measure --format json").json()["findings"];
    let spill = list(findings).iter().find(|finding| finding["rule"] == "register-spill").unwrap();
    assert!(spill["remedy"].as_str().unwrap().starts_with("`-DNDEBUG`"), "{spill}");
    assert!(folder.scratchlint("advise k.ll").stdout.contains("`-DNDEBUG`"));
}

#[test]
fn a_lint_points_to_advise_only_if_that_has_something_to_try() {
    for (array, is_tried) in [("volatile float x[400]", false), ("float x[40]", true)] {
        let index = if is_tried { "n" } else { "3" };
        let source = format!(
            "__global__ void k(int *p, int m) {{
               {array} = {{}};
               for (int i = 0; i < m; i++) {{ int n = p[i + LANE]; x[{index}] += n; }}
               p[LANE] = x[7];
             }}"
        );
        let folder = built(&source, "-O2 --offload-arch=gfx90a");
        let findings = &folder.scratchlint("lint k.ll --all --format json").json()["findings"];
        let finding = list(findings).iter().find(|finding| finding["rule"] == "array-in-scratch").unwrap();
        assert_eq!(finding["remedy"].as_str().unwrap().contains("scratchlint advise"), is_tried, "{array}");
        assert_eq!(number(&folder.json("advise k.ll")["kernels"][0]["compiles"]) > 0, is_tried, "{array}");
    }
}

#[test]
fn frames_and_lds_of_the_runtimes_are_named_as_theirs() {
    let folder = Folder::new();
    folder.write(
        "k.ll",
        r#"target triple = "amdgcn-amd-amdhsa"
%"struct.ompx::state::TeamStateTy" = type { i32, ptr }
@llvm.amdgcn.kernel.k.lds = internal addrspace(3) global { %"struct.ompx::state::TeamStateTy" } poison
define internal void @_FortranAAssign(i32 %n) noinline {
  %buffer = alloca [9000 x i32], addrspace(5)
  %slot = getelementptr i32, ptr addrspace(5) %buffer, i32 %n
  store volatile i32 1, ptr addrspace(5) %slot
  ret void
}
define amdgpu_kernel void @k(i32 %n) {
  store volatile i32 1, ptr addrspace(3) @llvm.amdgcn.kernel.k.lds
  call void @_FortranAAssign(i32 %n)
  ret void
}"#,
    );
    let why = folder.scratchlint("why k.ll --target gfx90a").stdout;
    assert!(why.contains("the Fortran runtime's") && why.contains("the OpenMP runtime's state"), "{why}");
    let findings = &folder.scratchlint("lint k.ll --target gfx90a --format json").json()["findings"];
    let finding = list(findings).iter().find(|finding| finding["rule"] == "needless-dynamic-stack").unwrap();
    assert!(finding["remedy"].as_str().unwrap().contains("rewrite the line that leads here"), "{finding}");
}

const TILE: &str = r#"
typedef float four __attribute__((ext_vector_type(4)));
#define EACH _Pragma("unroll") for (int i = 0; i < 12; i++)
__global__ __attribute__((amdgpu_num_vgpr(32))) void k(four *p) {
  four tile[12];
  EACH asm volatile(LOAD : "=v"(tile[i]) : "v"(LANE * 16), "s"(p) : "memory");
  asm volatile(WAIT ::: "memory");
  EACH asm volatile("" : "+v"(tile[i]));
  EACH p[i * 256 + LANE] = tile[i] * tile[11 - i];
}
"#;

#[test]
fn a_spill_before_the_wait_is_an_error_at_the_load() {
    let cases = [
        ("gfx900", "global_load_dwordx4 %0, %1, %2", "s_waitcnt vmcnt(0)"),
        ("gfx1100", "ds_load_b128 %0, %1", "s_waitcnt lgkmcnt(0)"),
        ("gfx1200", "global_load_b128 %0, %1, %2", "s_wait_loadcnt 0"),
    ];
    for (cpu, load, wait) in cases {
        let lint = |load: &str| {
            let source = TILE.replace("LOAD", &format!("\"{load}\"")).replace("WAIT", &format!("\"{wait}\""));
            built(&source, &format!("-O3 --offload-arch={cpu}")).scratchlint("lint k.o --format json")
        };
        let findings = &lint(load).exits(1).json()["findings"];
        let finding = list(findings).iter().find(|finding| finding["rule"] == "premature-spill").unwrap();
        assert_eq!(finding["location"]["line"], 6, "{cpu}");
        lint(&format!("{load}\\n{wait}")).exits(0);
    }
}
