//! Why an object is in memory, and which variable it is.

use serde_json::{Value, json};

use crate::built;
use crate::support::{Folder, list, named};

/// Each kernel is named for its array's reason. The use to blame is on the line after its name.
const REASONS: &str = "__device__ NOINLINE static void fill(float *a, int n) { for (int i = 0; i < n; i++) a[i] = i; }
extern \"C\" __global__ void runtime_index(float *p, int n) { float a[200] = {};
  a[n] = *p;
  *p = a[3]; }
extern \"C\" __global__ void passed_to_call(float *p, int n) { float a[200];
  fill(a, n);
  *p = a[3]; }
extern \"C\" __global__ void address_escapes(long *p) { float a[200];
  *p = (long)a; }
extern \"C\" __global__ void volatile_(float *p) { volatile float a[200];
  a[9] = *p; a[199] = 1; }
__device__ NOINLINE __attribute__((noreturn)) static void fail(volatile int *a) { a[a[0]] = 0; __builtin_trap(); }
extern \"C\" __global__ void trap_path(int n) { if (n < 0) { int a[200];
  a[0] = n; fail(a); } }";

fn first_object<'a>(explained: &'a Value, kernel: &str) -> &'a Value {
    &named(&explained["kernels"], kernel)["deepest_path"][0]["objects"][0]
}

#[test]
fn each_reason_comes_with_the_use_to_blame() {
    let explained = built(REASONS, "-O2 --offload-arch=gfx90a").json("why k.ll");
    for kernel in ["runtime_index", "passed_to_call", "address_escapes", "volatile_", "trap_path"] {
        let object = first_object(&explained, kernel);
        let line = REASONS.lines().position(|line| line.contains(&format!("void {kernel}("))).unwrap() + 2;
        assert_eq!(
            (&object["reason"], &object["reason_location"]["line"]),
            (&json!(kernel.trim_end_matches('_')), &json!(line))
        );
    }
    let unoptimized = built(REASONS, "-O0 --offload-arch=gfx90a").json("why k.ll");
    assert_eq!(first_object(&unoptimized, "runtime_index")["reason"], "unoptimized");
}

#[test]
fn the_stated_limit_is_where_the_compiler_stops_promoting() {
    let program = |length: u64| {
        format!("__global__ void k(float *p, int n) {{ float a[{length}] = {{}}; a[n] = *p; *p = a[LANE]; }}")
    };
    let build = |length| built(&program(length), "-O2 --offload-arch=gfx90a");
    let explained = build(200).json("why k.ll");
    let words = explained["kernels"][0]["deepest_path"][0]["objects"][0]["explanation"].as_str().unwrap();
    let limit: u64 = words.split_once("up to ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    let has_scratch = |length| build(length).json("report k.o")["kernels"][0]["scratch_bytes"] != 0;
    assert_eq!((has_scratch(limit / 4), has_scratch(limit / 4 + 1)), (false, true));
}

#[test]
fn objects_that_only_ir_shows() {
    let folder = Folder::new();
    folder.write(
        "k.ll",
        "target triple = \"amdgcn-amd-amdhsa\"
         %struct.Block = type { i32, [300 x i32] }
         define amdgpu_kernel void @never_read(i32 %i) { %1 = alloca %struct.Block, addrspace(5)
           %cell = getelementptr i32, ptr addrspace(5) %1, i32 %i
           store i32 1, ptr addrspace(5) %cell
           ret void }
         define amdgpu_kernel void @too_large(ptr %from, ptr %to) { %copy = alloca [300 x i32], addrspace(5)
           call void @llvm.memcpy.p5.p0.i32(ptr addrspace(5) %copy, ptr %from, i32 1200, i1 false)
           call void @llvm.memcpy.p0.p5.i32(ptr %to, ptr addrspace(5) %copy, i32 1200, i1 false)
           ret void }",
    );
    let explained = folder.json("why k.ll");
    for kernel in ["never_read", "too_large"] {
        assert_eq!(first_object(&explained, kernel)["reason"], kernel);
    }
    assert_eq!(first_object(&explained, "never_read")["type"], "Block");
}

const VARIABLES: &str = "struct Pair { int key; float values[50]; };
__device__ NOINLINE static float pick(float *p, int n) {
  Pair pair;
  for (int i = 0; i < n; i++) pair.values[i] = p[i];
  return pair.values[n / 2]; }
extern \"C\" __global__ void k(float *p, int n) {
  double grid[9][11];
  for (int i = 0; i < n; i++) grid[i][n] = p[i];
  *p = grid[n][3] + pick(p, n); }";

#[test]
fn dwarf_names_the_variables_however_it_is_stored() {
    for options in ["-O2", "-O0", "-O2 -gz=zlib", "-O2 -gz=zstd", "-O2 -gdwarf-4"] {
        let folder = built(VARIABLES, &format!("{options} --offload-arch=gfx90a"));
        folder.run("llc-22 -mcpu=gfx90a -filetype=obj k.ll -o unlinked.o");
        folder.run("llvm-objcopy-22 --compress-debug-sections=zlib unlinked.o");
        for file in ["k.o", "unlinked.o"] {
            let path = folder.json(&format!("why {file}"))["kernels"][0]["deepest_path"].clone();
            let largest = |frame: &Value| {
                ["/name", "/type", "/bytes", "/location/line"]
                    .map(|key| frame["objects"][0].pointer(key).cloned())
            };
            let found = Vec::from_iter(list(&path).iter().map(largest));
            assert_eq!(
                json!(found),
                json!([["grid", "double[9][11]", 792, 7], ["pair", "Pair", 204, 3]]),
                "{options} {file}"
            );
        }
    }
}

#[test]
#[ignore = "needs AMD's fork: make conformance"]
fn the_forks_dwarf_names_them_too() {
    let folder = Folder::new();
    folder.copy("tests/heavy/fork_variable.ll");
    for fork in ["rocm-6.4", "rocm-7.2", "rocm-10.0"] {
        for cpu in ["gfx90a", "gfx1100"] {
            folder.run(&format!("llc-{fork} -mcpu={cpu} -filetype=obj fork_variable.ll -o k.o"));
            let path = folder.json("why k.o")["kernels"][0]["deepest_path"].clone();
            let names = Vec::from_iter(list(&path).iter().map(|frame| &frame["objects"][0]["name"]));
            assert_eq!(names, ["outer", "inner"], "{fork} {cpu}");
        }
    }
}

#[test]
fn a_function_behind_a_pointer_is_looked_into_too() {
    let source = std::fs::read_to_string(crate::support::repository("examples/walk.hip")).unwrap();
    let folder = built(
        &source.replace("volatile int samples", "int samples"),
        "-O2 --offload-arch=gfx942 -fstack-size-section",
    );
    let shade = &folder.json("why k.o --kernel shade")["kernels"][0];
    assert_eq!(shade["deepest_path"][1]["objects"][0]["name"], "samples");
    assert!(list(&shade["scratch_accesses"]).iter().any(|access| access["function"] == "_Z7blurredi"));
}

#[test]
fn the_blame_goes_to_the_users_line_and_not_to_a_headers() {
    let source = "# 1 \"table.h\"
        __device__ __forceinline__ float &entry(float *table, int at) { return table[at]; }
        # 1 \"k.hip\"
        __global__ void k(float *p, int n) {
          float a[400] = {};
          entry(a, n) = p[0];
          *p = a[7]; }";
    let explained = built(source, "-O2 --offload-arch=gfx90a").json("why k.ll");
    let place = &explained["kernels"][0]["deepest_path"][0]["objects"][0]["reason_location"];
    assert_eq!([&place["file"], &place["line"]], [&json!("k.hip"), &json!(3)]);
}

#[test]
fn hostcall_is_as_the_metadata_has_it() {
    let source = "extern \"C\" __global__ void quiet(int *p) { *p = 1; }
        extern \"C\" __global__ void calls(long *p) { *p = ((__attribute__((address_space(4))) long *)__builtin_amdgcn_implicitarg_ptr())[10]; }";
    let folder = built(source, "-O2 --offload-arch=gfx90a");
    assert_eq!(folder.run("llvm-readelf-22 --notes k.o").matches("hidden_hostcall_buffer").count(), 1);
    for input in ["k.o", "k.ll", "k.ll --measure"] {
        let kernels = folder.json(&format!("report {input}"))["kernels"].clone();
        assert_eq!(
            [&named(&kernels, "quiet")["needs_hostcall"], &named(&kernels, "calls")["needs_hostcall"]],
            [false, true]
        );
    }
}

#[test]
fn notes_about_speed_fail_a_build_only_on_request() {
    let folder = built(REASONS, "-O2 --offload-arch=gfx942");
    let lint = |options: &str| {
        folder.scratchlint(&format!("lint k.ll --kernel runtime_index --deny-warnings {options}")).code
    };
    assert_eq!(
        [lint(""), lint("--warn performance"), lint("--warn performance --allow array-in-scratch")],
        [0, 1, 0]
    );
    folder.write("scratchlint.toml", "[lint.levels]\nperformance = \"warn\"");
    assert_eq!([lint(""), lint("--allow performance")], [1, 0]);
}

#[test]
fn stubs_come_last_and_templates_go_by_their_name() {
    let source = "__device__ NOINLINE __attribute__((noreturn)) static void fail(int n) { volatile int a[500]; a[n] = 0; __builtin_trap(); }
        extern \"C\" __global__ void stub(int n) { fail(n); }
        template <int N> __global__ void work(int n) { volatile int a[N]; a[n] = 0; }
        template __global__ void work<40>(int); template __global__ void work<80>(int);";
    let folder = built(source, "-O2 --offload-arch=gfx90a");
    for file in ["k.ll", "k.o"] {
        let order = |options: &str| {
            let kernels = folder.json(&format!("report {file} {options}"))["kernels"].clone();
            Vec::from_iter(list(&kernels).iter().map(|kernel| {
                kernel["demangled"].as_str().unwrap().replace("void ", "").replace("(int)", "")
            }))
        };
        assert_eq!(order("--sort worst"), ["work<80>", "work<40>", "stub"]);
        assert_eq!(order("--sort scratch"), ["work<80>", "work<40>", "stub"]);
        assert_eq!(order("--sort name --kernel work"), ["work<40>", "work<80>"]);
    }
}
