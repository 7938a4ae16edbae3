//! `advise` from source: its patches and arguments are applied, and the user's own command builds what was promised.

use serde_json::{Value, json};

use crate::PRELUDE;
use crate::support::{Folder, HIP, list, named, number};

const FIGURES: [&str; 7] =
    ["scratch_bytes", "dynamic_stack", "vgpr_spills", "vgprs", "sgprs", "occupancy", "max_block_size"];

const HOLD: &str =
    "#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define HOLD(N) float v[N]; \\
  _Pragma(\"unroll\") for (int i = 0; i < N; i++) v[i] = p[i + LANE]; \\
  _Pragma(\"unroll\") for (int i = 0; i < N; i++) p[i + LANE] = v[i];
";

struct Project {
    folder: Folder,
    command: String,
}

impl Project {
    fn new(source: &str, options: &str) -> Self {
        let folder = Folder::new();
        folder.write("k.hip", format!("{PRELUDE}{HOLD}{source}"));
        let command = format!("{HIP} -O2 {options} -c k.hip");
        let entry = json!({ "directory": folder.path(""), "file": "k.hip", "command": command });
        folder.write("compile_commands.json", json!([entry]).to_string());
        Self { folder, command }
    }

    fn advice(&self, arguments: &str) -> Value {
        let source = self.folder.read("k.hip");
        let advice = self.folder.json(&format!("advise -p . {arguments}"))["kernels"].clone();
        assert_eq!(self.folder.read("k.hip"), source);
        assert!(list(&advice).iter().all(|kernel| number(&kernel["compiles"]) <= 10));
        advice
    }

    fn build(&self, arguments: &str) -> Vec<Value> {
        let built = self.folder.shell(&format!(
            "mkdir -p out; cd out; rm -f *; {} {arguments} -I..; scratchlint report . --format json",
            self.command.replace("k.hip", "../k.hip")
        ));
        list(&built.exits(0).json()["kernels"]).to_vec()
    }

    /// Each kernel must have the figures that `effects` gives it, or else those that it had.
    #[track_caller]
    fn follow(&self, option: &Value) {
        assert_eq!(option["tried_on"], "source");
        let before = self.build("");
        self.folder.write("edit.diff", option["patch"].as_str().unwrap_or_default());
        self.folder.run("patch -p1 -i edit.diff");
        let arguments = Vec::from_iter(list(&option["arguments"]).iter().map(|word| word.as_str().unwrap()));
        for (old, new) in before.iter().zip(self.build(&arguments.join(" "))) {
            let is_on_it =
                |effect: &&Value| effect["name"] == old["name"] && effect["target"] == old["target"];
            let promised =
                list(&option["effects"]).iter().find(is_on_it).map_or(old, |effect| &effect["after"]);
            for figure in FIGURES {
                assert_eq!(
                    new[figure], promised[figure],
                    "{figure} of {} after {}",
                    new["name"], option["how"]
                );
            }
        }
        self.folder.run("patch -R -p1 -i edit.diff");
    }
}

#[track_caller]
fn of_kind<'a>(advice: &'a Value, kind: &str) -> &'a Value {
    let options = list(&advice["options"]);
    let kinds = Vec::from_iter(options.iter().map(|option| &option["how"]));
    options.iter().find(|option| option["kind"] == kind).unwrap_or_else(|| panic!("no {kind} in {kinds:?}"))
}

#[test]
fn one_edit_serves_all_instances_and_targets_and_names_those_that_lose() {
    let project = Project::new(
        "#include \"held.h\"
         #define MAKE(N) template __global__ void k<N>(volatile float *);
         MAKE(4) MAKE(140) MAKE(200)",
        "--offload-arch=gfx90a --offload-arch=gfx942",
    );
    project.folder.write(
        "held.h",
        "constexpr int THREADS = 512;\r\ntemplate <int N>\r\n__launch_bounds__(2 * THREADS) // (\r\n\
         __global__ void k(volatile float *p) { HOLD(N) }",
    );
    let advice = project.advice("--target gfx90a");
    let first = &advice[0]["options"][0];
    assert_eq!(first["patch"], advice[1]["options"][0]["patch"]);
    assert_eq!(list(&first["effects"]).len(), 6);
    let costs = first["costs"].to_string();
    assert!(
        costs.contains("`2 * THREADS` holds today's launch bound") && costs.contains("gets worse"),
        "{costs}"
    );
    project.follow(first);
    let written = project.folder.scratchlint("advise -p . --target gfx90a --format patch").exits(0);
    assert_eq!(written.stdout, first["patch"]);
}

#[test]
fn the_block_of_a_constant_launch_is_the_bound() {
    let source = |block: &str| {
        format!(
            "struct dim3 {{ dim3(int, int = 1); }};
             extern \"C\" int hipConfigureCall(dim3, dim3, unsigned long = 0, void * = 0);
             extern \"C\" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
             #define BOUND __launch_bounds__(1024)
             #define SIDE 16
             __global__ BOUND void k(volatile float *p) {{ HOLD(200) }}
             void run(float *p, int n) {{ const int rows = 8; dim3 block({block}); k<<<n, block>>>(p); }}"
        )
    };
    let project = Project::new(&source("SIDE, rows"), "--offload-arch=gfx90a");
    let first = &project.advice("")[0]["options"][0];
    assert_eq!(first["how"], "`__launch_bounds__(128)`");
    project.follow(first);
    let varying = Project::new(&source("SIDE, n"), "--offload-arch=gfx90a");
    assert_eq!(varying.advice("")[0]["options"][0]["value"], 512);
}

#[test]
fn what_keeps_the_waves_comes_before_a_bound_that_also_works() {
    let project = Project::new(
        "__device__ NOINLINE void assert_failed(volatile float *p) { HOLD(40) }
         __global__ void k(volatile float *p, int n) {
           float sums[100];
           _Pragma(\"unroll\") for (int i = 0; i < 100; i++) sums[i] = p[LANE];
         #ifndef NDEBUG
           if (n < 0) assert_failed(p);
         #endif
           _Pragma(\"unroll\") for (int i = 0; i < 100; i++) p[LANE] = sums[i];
         }",
        "--offload-arch=gfx90a",
    );
    let advice = &project.advice("")[0];
    let first = &advice["options"][0];
    assert_eq!((&first["arguments"], &first["patch"]), (&json!(["-DNDEBUG"]), &Value::Null));
    project.follow(first);
    project.follow(of_kind(advice, "max_block_size"));
    let written = project.folder.scratchlint("advise -p . --format patch").exits(0);
    assert!(written.stdout.is_empty() && written.stderr.contains("-DNDEBUG"));
}

#[test]
fn values_that_are_hoisted_out_of_a_loop_have_three_remedies() {
    let project = Project::new(
        "__device__ __forceinline__ double series(double t) {
           double sum = t;
         #pragma unroll
           for (int i = 0; i < 150; i++) sum = sum * t + 1.0 / (i + 3);
           return sum;
         }
         __global__ void k(double *p, int n) {
           for (int step = 0; step < n; step++) p[step * 1024 + LANE] = series(p[step * 1024 + LANE]);
         }",
        "--offload-arch=gfx90a",
    );
    let advice = &project.advice("")[0];
    for kind in ["unroll", "noinline", "llvm_option"] {
        let option = of_kind(advice, kind);
        assert_eq!(option["after"]["scratch_bytes"], 0);
        assert!(number(&option["after"]["occupancy"]) >= number(&advice["before"]["occupancy"]));
        project.follow(option);
    }
}

#[test]
fn a_kernel_that_a_macro_writes_is_tried_on_its_ir() {
    let source = "#define KERNEL(name) __global__ void name(volatile float *p) { HOLD(200) }\nKERNEL(k)";
    let first = &Project::new(source, "--offload-arch=gfx90a").advice("")[0]["options"][0];
    assert_eq!((&first["tried_on"], &first["patch"]), (&json!("ir"), &Value::Null));
}

#[test]
fn from_ir_the_instances_of_a_template_are_taken_together() {
    let source = |bound: &Value| {
        format!(
            "{HOLD}template <int N> __global__ __launch_bounds__({bound}) void k(volatile float *p) {{ HOLD(N) }}
             template __global__ void k<4>(volatile float *);
             template __global__ void k<200>(volatile float *);"
        )
    };
    let folder = crate::built(&source(&json!(1024)), "-O2 --offload-arch=gfx90a");
    let first = &folder.json("advise k.ll --kernel *200*")["kernels"][0]["options"][0];
    assert_eq!(first["tried_on"], "ir");
    let rebuilt = crate::built(&source(&first["value"]), "-O2 --offload-arch=gfx90a").json("report k.o");
    for kernel in list(&rebuilt["kernels"]) {
        let promised = &named(&first["effects"], kernel["name"].as_str().unwrap())["after"];
        assert_eq!(promised["scratch_bytes"], kernel["scratch_bytes"]);
        assert_eq!(promised["max_block_size"], kernel["max_block_size"]);
    }
}
