//! Kernels that are written to spill for one reason each, and spills that come before their load has finished.

use serde_json::Value;

use crate::support::{list, named, number};
use crate::{BUILT, built, stems};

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
