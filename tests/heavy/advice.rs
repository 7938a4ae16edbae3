//! What `advise` tries for each cause, and what it leaves alone.

use serde_json::{Value, json};

use crate::built;
use crate::support::{Folder, HIP, list, number};

const HOLD: &str = "template <int N> __device__ __forceinline__ void hold(volatile float *p) {
      float v[N];
      _Pragma(\"unroll\") for (int i = 0; i < N; i++) v[i] = p[i];
      _Pragma(\"unroll\") for (int i = 0; i < N; i++) p[i] = v[i];
    }\n";

fn spilling(attributes: &str) -> Folder {
    built(
        &format!("{HOLD}__global__ {attributes} void k(float *p) {{ hold<200>(p + LANE); }}"),
        "-O2 --offload-arch=gfx90a",
    )
}

fn advice(folder: &Folder, arguments: &str) -> Value {
    folder.json(&format!("advise {arguments}"))["kernels"][0].clone()
}

fn kinds(advice: &Value) -> Vec<&str> {
    list(&advice["options"]).iter().map(|option| option["kind"].as_str().unwrap()).collect()
}

fn compiled(folder: &Folder) -> Value {
    folder.json("report k.o")["kernels"][0].clone()
}

#[test]
fn the_table() {
    insta::assert_snapshot!(spilling("").scratchlint("advise k.ll").exits(0).stdout);
}

#[test]
fn the_setting_that_binds_is_the_one_that_is_loosened() {
    let waves = |number| {
        format!("__attribute__((amdgpu_flat_work_group_size(1, 256), amdgpu_waves_per_eu({number})))")
    };
    let folder = spilling(&waves(json!(8)));
    let option = advice(&folder, "k.ll")["options"][0].clone();
    assert_eq!(
        (&option["kind"], &option["how"]),
        (&json!("waves_per_eu"), &json!("`__launch_bounds__(256, 2)`"))
    );
    assert_eq!(compiled(&spilling(&waves(option["value"].clone())))["scratch_bytes"], 0);
    assert!(
        folder
            .scratchlint("lint k.ll --measure")
            .stdout
            .contains("`__launch_bounds__(256, 8)` caps its registers")
    );

    let capped = spilling("__attribute__((amdgpu_flat_work_group_size(1, 256), amdgpu_num_vgpr(48)))");
    assert_eq!(kinds(&advice(&capped, "k.ll")), ["num_vgpr"]);
}

#[test]
fn edits_are_combined_where_one_is_not_enough() {
    let option = advice(&spilling("__attribute__((amdgpu_waves_per_eu(8)))"), "k.ll")["options"][0].clone();
    assert_eq!((&option["kind"], &option["after"]["scratch_bytes"]), (&json!("combined"), &json!(0)));
    let [block, waves] = [0, 1].map(|position| option["changes"][position]["value"].clone());
    let both =
        format!("__attribute__((amdgpu_waves_per_eu({waves}), amdgpu_flat_work_group_size(1, {block})))");
    assert_eq!(compiled(&spilling(&both))["scratch_bytes"], 0, "{option:#}");
}

#[test]
fn launches_that_are_needed_are_not_forbidden() {
    let folder = spilling("");
    let limited = advice(&folder, "k.ll --block-size 768");
    assert_eq!(Vec::from_iter(list(&limited["options"]).iter().map(|option| &option["value"])), [768]);

    let required = spilling("__attribute__((amdgpu_flat_work_group_size(1024, 1024)))");
    let nothing = advice(&required, "k.ll");
    assert!(
        list(&nothing["options"]).is_empty() && [3, 4].contains(&number(&nothing["peak_location"]["line"]))
    );
    assert!(required.scratchlint("advise k.ll").exits(0).stdout.contains("Registers peak at k.hip:"));
}

#[test]
fn a_callee_that_is_handed_an_array_is_inlined() {
    let program = |mark: &str| {
        let callee = format!(
            "__device__ {mark} static void fill(float *a, float x) {{ _Pragma(\"unroll\") for (int i = 0; i < 40; i++) a[i] = x * i; }}"
        );
        built(
            &format!(
                "{callee}\n__global__ void k(float *p) {{ float a[40]; fill(a, *p); *p = a[3] + a[39]; }}"
            ),
            "-O2 --offload-arch=gfx90a",
        )
    };
    for toolchain in ["", "--llc clang-22"] {
        let option = advice(&program("NOINLINE"), &format!("k.ll {toolchain}"))["options"][0].clone();
        assert_eq!(
            (&option["how"], &option["location"]["line"]),
            (&json!("`__forceinline__` on `fill`"), &json!(1))
        );
        assert_eq!(
            [&option["after"]["scratch_bytes"], &compiled(&program("__forceinline__"))["scratch_bytes"]],
            [0, 0]
        );
    }
}

#[test]
fn norecurse_can_be_had_from_the_command_line() {
    let source =
        "__device__ NOINLINE __attribute__((used)) void step(float *p) { asm volatile(\"\"); *p += 1; }
        __global__ void k(float *p) { step(p); }";
    let folder = built(source, "-O2 --offload-arch=gfx90a");
    assert_eq!(compiled(&folder)["dynamic_stack"], true);
    let lints = folder.json("lint k.ll");
    let mut quoted = lints["findings"][0]["remedy"].as_str().unwrap().split('`');
    let options = quoted.find(|words| words.starts_with("-mllvm")).unwrap();
    let real = compiled(&built(source, &format!("-O2 --offload-arch=gfx90a {options}")));
    assert_eq!(real["dynamic_stack"], false);
}

#[test]
fn the_limit_of_promotion_is_raised() {
    let source =
        "__global__ __attribute__((amdgpu_flat_work_group_size(1024, 1024))) void k(float *p, int n) {
        float a[32] = {}, b[32] = {}, c[32] = {};
        a[n] = p[0]; b[n] = p[1]; c[n] = p[2];
        *p = a[n + 1] + b[n + 2] + c[n + 3]; }";
    let folder = built(source, "-O2 --offload-arch=gfx90a");
    // The optimizer takes these options too, so IR cannot show what they do.
    assert!(kinds(&advice(&folder, "k.ll")).is_empty());
    let command = format!("{HIP} -O2 --offload-arch=gfx90a -c k.hip");
    folder.write(
        "compile_commands.json",
        json!([{ "directory": folder.path(""), "file": "k.hip", "command": command }]).to_string(),
    );
    let option = advice(&folder, "-p .")["options"][0].clone();
    assert_eq!(option["kind"], "llvm_option");
    let options = option["how"].as_str().unwrap().trim_matches('`');
    let real = compiled(&built(source, &format!("-O2 --offload-arch=gfx90a {options}")));
    assert_eq!([&option["after"]["scratch_bytes"], &real["scratch_bytes"]], [0, 0]);
}

#[test]
fn a_source_is_built_again_with_other_options() {
    let source = "__global__ __attribute__((amdgpu_flat_work_group_size(1024, 1024))) void k(float *p) {
        float a[60];
        for (int i = 0; i < 60; i++) a[i] = p[i + LANE];
        for (int i = 0; i < 60; i++) p[i + LANE] = a[59 - i]; }";
    let folder = built(source, "-O0 --offload-arch=gfx90a");
    let command = format!("{HIP} -O0 --offload-arch=gfx90a -c k.hip");
    folder.write(
        "compile_commands.json",
        json!([{ "directory": folder.path(""), "file": "k.hip", "command": command }]).to_string(),
    );
    let option = advice(&folder, "-p .")["options"][0].clone();
    assert_eq!(option["kind"], "clang_option");
    let rebuilt = built(source, &format!("{} --offload-arch=gfx90a", option["value"].as_str().unwrap()));
    assert_eq!(compiled(&rebuilt)["scratch_bytes"], option["after"]["scratch_bytes"]);
}

#[test]
fn a_bound_at_which_the_callee_grows_to_match_is_not_advised() {
    let program = |bound: &Value| {
        let source = format!(
            "{HOLD}typedef float Four __attribute__((ext_vector_type(4)));
             __device__ NOINLINE void stir(float *p) {{ hold<140>(p); }}
             __global__ __attribute__((amdgpu_flat_work_group_size(1, {bound}))) void k(float *p, Four *sums) {{
               stir(p + LANE);
               asm volatile(\"\" : \"=a\"(sums[LANE])); }}"
        );
        built(&source, "-O3 --offload-arch=gfx942")
    };
    let lint = |folder: &Folder| folder.scratchlint("lint k.o --allow register-spill").code;
    let folder = program(&json!(1024));
    assert_eq!(lint(&folder), 1);
    let advice = advice(&folder, "k.ll");
    assert!(kinds(&advice).contains(&"max_block_size"));
    for option in list(&advice["options"]).iter().filter(|option| option["kind"] == "max_block_size") {
        assert_eq!(lint(&program(&option["value"])), 0, "{option:#}");
    }
}

#[test]
fn it_stops_in_time_and_needs_ir() {
    let folder = spilling("");
    assert!(folder.scratchlint("advise k.ll --time-limit 0").exits(2).stdout.contains("Not tried."));
    let late = &folder.scratchlint("advise k.ll --time-limit 0 --format json").exits(2).json()["kernels"][0];
    assert!(list(&late["options"]).is_empty() && late["notes"][0].as_str().unwrap().contains("untried"));
    assert!(folder.scratchlint("advise k.o").exits(2).stderr.contains("-emit-llvm"));
}

#[test]
fn variants_are_tried_for_a_kernel_that_does_not_compile() {
    let folder = spilling("");
    folder.script(
        "llc",
        r#"case "$*" in *version*) exec llc-22 "$@" ;; esac
        input=$(cat); case $input in *'"1,512"'*) ;; *) echo "error: no" >&2; exit 1 ;; esac
        printf '%s\n' "$input" | llc-22 "$@""#,
    );
    let advice = advice(&folder, "k.ll --llc ./llc");
    assert_eq!(
        (&advice["before"]["origin"], &advice["options"][0]["value"]),
        (&json!("predicted"), &json!(512))
    );
}

#[test]
fn a_frame_of_the_runtime_is_named_with_the_call_that_brings_it() {
    let source =
        "extern \"C\" __device__ NOINLINE void _FortranAAssign(int n) { volatile int a[900]; a[n] = 1; }
        __global__ void k(int n) { _FortranAAssign(n); }";
    let notes = advice(&built(source, "-O2 --offload-arch=gfx90a"), "k.ll")["notes"].to_string();
    assert!(notes.contains("Fortran runtime's") && notes.contains("`_FortranAAssign` at k.hip:2"), "{notes}");
}

#[test]
fn a_variant_that_does_not_compile_is_left_out_with_a_note() {
    let folder = spilling("");
    let llc = folder.script(
        "llc",
        r#"case "$*" in *version*) exec llc-22 "$@" ;; esac
        input=$(cat); case $input in *'"1,768"'*) echo "error: no" >&2; exit 1 ;; esac
        printf '%s\n' "$input" | llc-22 "$@""#,
    );
    let advice = advice(&folder, &format!("k.ll --llc {}", llc.display()));
    assert_eq!(advice["options"][0]["value"], 512);
    assert!(advice["notes"][0].as_str().unwrap().contains("`__launch_bounds__(768)` is left out"));
}
