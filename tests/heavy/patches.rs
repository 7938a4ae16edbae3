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
    file: &'static str,
    command: String,
}

impl Project {
    fn new(source: &str, options: &str) -> Self {
        Self::with_command("k.hip", source, &format!("{HIP} -O2 {options}"))
    }

    fn with_command(file: &'static str, source: &str, compiler: &str) -> Self {
        let folder = Folder::new();
        folder.write(file, format!("{PRELUDE}{HOLD}{source}"));
        let command = format!("{compiler} -c {file}");
        let entry = json!({ "directory": folder.path(""), "file": file, "command": command });
        folder.write("compile_commands.json", json!([entry]).to_string());
        Self { folder, file, command }
    }

    fn advice(&self, arguments: &str) -> Value {
        let source = self.folder.read(self.file);
        let advice = self.folder.json(&format!("advise -p . {arguments}"))["kernels"].clone();
        assert_eq!(self.folder.read(self.file), source);
        assert!(list(&advice).iter().all(|kernel| number(&kernel["compiles"]) <= 10));
        advice
    }

    fn build(&self, arguments: &str) -> Vec<Value> {
        let built = self.folder.shell(&format!(
            "mkdir -p out; cd out; rm -f *; {} {arguments} -I..; scratchlint report . --format json",
            self.command.replace(self.file, &format!("../{}", self.file))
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
    let handed_on =
        Project::new(&format!("{}\nvoid *address = (void *)k;", source("64")), "--offload-arch=gfx90a");
    assert_eq!(handed_on.advice("")[0]["options"][0]["value"], 512);

    // Another source of the build launches it with more.
    let two = Project::new(&source("64"), "--offload-arch=gfx90a");
    let elsewhere =
        source("256").replace("BOUND void k(volatile float *p) { HOLD(200) }", "void k(volatile float *p);");
    two.folder.write("main.hip", format!("{PRELUDE}{elsewhere}"));
    let entries = ["k.hip", "main.hip"].map(|file| {
        json!({ "directory": two.folder.path(""), "file": file, "command": two.command.replace("k.hip", file) })
    });
    two.folder.write("compile_commands.json", json!(entries).to_string());
    assert_eq!(two.advice("")[0]["options"][0]["value"], 256);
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

/// The second stage reads what the first did, so the compiler keeps all that in registers.
const TWO_STAGES: &str = "
  float mean = 0, spread = 0;
  _Pragma(\"unroll\") for (int i = 0; i < 160; i++) mean += p[i * 16 + LANE]; // the first

  _Pragma(\"unroll\") for (int i = 0; i < 160; i++) spread += __builtin_fabsf(p[i * 16 + LANE] - mean);
  p[LANE] = spread;
";

#[track_caller]
fn assert_keeps_waves(advice: &Value, option: &Value) {
    assert!(number(&advice["before"]["scratch_bytes"]) > 0);
    assert_eq!(option["after"]["scratch_bytes"], 0, "{}", option["how"]);
    assert!(number(&option["after"]["occupancy"]) >= number(&advice["before"]["occupancy"]));
}

#[test]
fn a_fence_between_two_stages_keeps_the_waves() {
    let project =
        Project::new(&format!("__global__ void k(float *p) {{{TWO_STAGES}}}"), "--offload-arch=gfx90a");
    let advice = &project.advice("")[0];
    let fence = of_kind(advice, "fence");
    assert!(fence["patch"].as_str().unwrap().contains("// the first\n+  __asm__"));
    assert_keeps_waves(advice, fence);
    project.follow(fence);
}

#[test]
fn opencl_gets_what_was_promised() {
    let source = format!(
        "kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) void k(global float *p) {{{TWO_STAGES}}}"
    );
    let compiler = "clang-22 --target=amdgcn-amd-amdhsa -nogpulib -mcpu=gfx90a -O2";
    let project = Project::with_command("k.cl", &source, compiler);
    let advice = &project.advice("")[0];
    assert_keeps_waves(advice, &advice["options"][0]);
    list(&advice["options"]).iter().for_each(|option| project.follow(option));
}

#[test]
fn openmp_gets_what_was_promised_and_still_compiles_for_the_host() {
    let bodies = [
        ("fence", TWO_STAGES.replace("16 + LANE", "16 + (int)p[n]")),
        ("max_block_size", "volatile float *q = p; { volatile float *p = q; HOLD(150) }".into()),
    ];
    let compiler = "clang-22 -O2 -fopenmp -nogpulib -nogpuinc --offload-arch=gfx90a";
    for (kind, body) in bodies {
        let source = format!(
            "#undef LANE
             #define LANE n
             void k(float *p, int n) {{
             #pragma omp target teams is_device_ptr(p) thread_limit(1024)
               {{{body}}}
             }}"
        );
        let project = Project::with_command("k.cpp", &source, compiler);
        let folder = &project.folder;
        let advice = &project.advice("")[0];
        let option = of_kind(advice, kind);
        folder.write("edit.diff", option["patch"].as_str().unwrap());
        folder.run("patch -p1 -i edit.diff");
        folder.run(&project.command);
        folder.run(&format!("{compiler} --offload-device-only -S -emit-llvm k.cpp -o k.ll"));
        folder.run("llc-22 -mcpu=gfx90a k.ll -o k.s");
        let built = &folder.json("report k.s")["kernels"][0];
        for figure in ["scratch_bytes", "vgpr_spills", "max_block_size"] {
            assert_eq!(built[figure], option["after"][figure], "{figure} after {}", option["how"]);
        }
    }
}

#[test]
fn a_loop_that_the_compiler_unrolls_by_itself_gets_a_barrier() {
    let project = Project::new(
        "__global__ void k(float *p, int n) {
           __attribute__((shared)) float a[114], b[114], c[114];
           float state[114] = {};
           for (int t = 0; t < n; t++) {
             a[LANE] = p[t], b[LANE] = p[t + n], c[LANE] = p[t - n];
             __builtin_amdgcn_s_barrier();
             float y = 0, v = p[t * 64 + LANE];
             for (int j = 0; j < 114; j += 2) {
               y += (state[j] = state[j] * a[j] + b[j] * v) * c[j];
               y += (state[j + 1] = state[j + 1] * a[j + 1] + b[j + 1] * v) * c[j + 1];
             }
             p[t * 64 + LANE] = y;
           }
         }",
        "--offload-arch=gfx90a -O3",
    );
    let advice = &project.advice("")[0];
    let barrier = of_kind(advice, "barrier");
    assert_keeps_waves(advice, barrier);
    project.follow(barrier);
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
