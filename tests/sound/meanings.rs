//! A word has one meaning: one kernel with AGPRs, one with a spilling callee and a template's name, through every
//! table, budget and gate.

use crate::support::{Folder, list};

/// `gemm<float>` has 40 VGPRs and 100 AGPRs. `plain` has 100 VGPRs. `caller` spills only in its callee.
const SOURCE: &str = r#"
    #define KERNEL __attribute__((global, amdgpu_flat_work_group_size(1, 256))) void
    template <class T> KERNEL gemm(T *p) { asm volatile("" ::: "v39", "a99"); }
    template KERNEL gemm<float>(float *);
    KERNEL plain() { asm volatile("" ::: "v99"); }
    __attribute__((device, noinline)) void hot(volatile float *p) {
      float v[N];
      _Pragma("unroll") for (int i = 0; i < N; i++) v[i] = p[i];
      _Pragma("unroll") for (int i = 0; i < N; i++) p[i] = v[N - 1 - i];
    }
    __attribute__((device, noinline)) float cold(int i) { volatile float a[600]; a[i] = 1; return a[0]; }
    __attribute__((global)) void caller(float *p, int i) { if (i) *p = cold(i); else hot(p); }"#;

fn built() -> Folder {
    let folder = Folder::new();
    folder.write("k.hip", SOURCE);
    folder.run(&format!("{} -DN=8 -c k.hip -o calm.o", crate::HIP));
    folder.run(&format!("{} -DN=300 -c k.hip -o k.o", crate::HIP));
    folder
}

#[test]
fn vgprs_leave_out_agprs_everywhere() {
    let folder = built();
    let sorted = folder.json("report k.o --sort vgprs --kernel gemm --kernel plain");
    let counts = list(&sorted["kernels"]).iter().map(|kernel| kernel["arch_vgprs"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(counts), [100, 40]);
    assert_eq!(sorted["notes"], serde_json::json!([]));
    for (budget, code) in [("vgprs = 40", 0), ("vgprs = 39", 1), ("agprs = 100", 0), ("agprs = 99", 1)] {
        folder.write("scratchlint.toml", format!("[[budget]]\nkernel = \"gemm\"\n{budget}"));
        folder.scratchlint("lint k.o").exits(code);
        folder.scratchlint("gate k.o --against k.o").exits(code);
    }
}

#[test]
fn spills_take_in_callees_everywhere() {
    let folder = built();
    assert!(folder.scratchlint("report k.o").exits(0).stdout.contains("1 with VGPR spills"));
    assert_eq!(folder.json("report k.o --sort spills")["kernels"][0]["demangled"], "caller(float*, int)");
    folder.scratchlint("baseline calm.o -o kept").exits(0);
    for arguments in ["--against calm.o", "--against kept", "--against kept --also vgpr-spills"] {
        let gate =
            folder.scratchlint(&format!("gate k.o {arguments} --ignore scratch --format json")).exits(1);
        assert_eq!(gate.json()["changes"][0]["metric"], "vgpr_spills");
    }
    folder.write("scratchlint.toml", "[[budget]]\nvgpr-spills = 0");
    for (file, code) in [("calm.o", 0), ("k.o", 1)] {
        folder.scratchlint(&format!("lint {file}")).exits(code);
        folder.scratchlint(&format!("gate {file} --against {file}")).exits(code);
    }
}

#[test]
fn a_templates_name_covers_its_instances_in_overrides() {
    let folder = built();
    let launch = "[[launch.override]]\nkernel = \"gemm\"\nblock-size = 512\n";
    folder.write("scratchlint.toml", launch);
    assert!(crate::verdicts(&folder, "k.o", 1).contains(&"error unlaunchable-block".into()));
    let allowed = "[[lint.override]]\nkernel = \"gemm\"\nlevels = { unlaunchable-block = \"off\" }";
    folder.write("scratchlint.toml", [launch, allowed].concat());
    folder.scratchlint("lint k.o").exits(0);
}

#[test]
fn two_regions_on_one_line_have_readable_names() {
    let folder = crate::with_module(
        "define amdgpu_kernel void @__omp_offloading_801_2c_main_l2() { ret void }
        define amdgpu_kernel void @__omp_offloading_801_2c_main_l2_1() { ret void }",
    );
    let table = folder.scratchlint("report k.ll").exits(0).stdout;
    assert!(
        table.contains("main (region at line 2)") && table.contains("main (region 2 at line 2)"),
        "{table}"
    );
}
