//! How deep ordinary HIP programs can get, in each form that they are compiled to.

use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Folder, named};

const PRELUDE: &str = r#"
#define DEVICE __attribute__((device))
#define CALLED DEVICE __attribute__((noinline))
#define KERNEL extern "C" __attribute__((global))
typedef int (*Operation)(int);
extern "C" CALLED int small(int x) { return x + 1; }
extern "C" CALLED int big(int x) { volatile int b[1000]; b[x] = x; return b[x >> 3]; }
"#;

struct Program {
    folder: Folder,
    assembly: String,
}

impl Program {
    /// Builds `k.ll`, `k.s`, `k.o` and `k.so`.
    fn new(processor: &str, source: &str, facts: &str) -> Self {
        let folder = Folder::new();
        folder.write("k.hip", format!("{PRELUDE}{source}"));
        folder.write("scratchlint.toml", facts);
        let device = format!("--offload-arch={processor} --offload-device-only");
        folder.run(&format!("clang-22 -x hip -nogpuinc -nogpulib -O2 {device} -S -emit-llvm k.hip -o k.ll"));
        for form in ["-o k.s", "-filetype=obj -o k.o"] {
            folder.run(&format!("llc-22 -mcpu={processor} -stack-size-section k.ll {form}"));
        }
        folder.run("ld.lld-22 -shared k.o -o k.so");
        Self { assembly: String::from_utf8(folder.read("k.s")).unwrap(), folder }
    }

    fn frame(&self, function: &str) -> u64 {
        let own = Regex::new(&format!(r"\.set (?:\.L)?{function}\.private_seg_size, (\d+)")).unwrap();
        own.captures(&self.assembly).unwrap()[1].parse().unwrap()
    }

    fn needed(&self, input: &str, kernel: &str) -> Value {
        let report =
            self.folder.scratchlint(&format!("report --format json --measure {input}")).exits(0).json();
        named(&report["kernels"], kernel)["needed"].clone()
    }
}

#[test]
fn a_dynamic_alloca_takes_what_the_compiler_adds_to_the_stack_pointer() {
    let source = r#"
        extern "C" CALLED int outer(int n) {
            if (n < 4) return 0;
            volatile int *a = (int *)__builtin_alloca(256);
            a[n] = big(n);
            return a[0];
        }
        KERNEL void k(int *out) { *out = outer(*out); }
        KERNEL void leaf(int *out, int n) {
            if (n > 3) { volatile int *a = (int *)__builtin_alloca(256); a[n] = 1; *out = a[out[1]]; }
        }
        KERNEL void frameless(int *out, int n) {
            if (n > 3) { volatile int *a = (int *)__builtin_alloca(256); a[n] = 1; *out = small(a[out[1]]); }
        }
        KERNEL void before(int *out, int n) {
            if (big(n) > 3) { volatile int *a = (int *)__builtin_alloca(256); a[n] = 1; *out = a[out[1]]; }
        }"#;
    let added = Regex::new(r"s_add_i32 s32, s\d, 0x(\w+)").unwrap();
    // gfx90a's stack pointer counts the bytes of all 64 lanes.
    for (processor, unit) in [("gfx90a", 64), ("gfx942", 1), ("gfx1100", 1)] {
        for facts in ["", "facts.allocas.outer = 256"] {
            let program = Program::new(processor, source, facts);
            let moved =
                u64::from_str_radix(&added.captures(&program.assembly).unwrap()[1], 16).unwrap() / unit;
            for input in ["k.ll", "k.s", "k.so"] {
                let depth = program.frame("outer") + moved + program.frame("big");
                assert_eq!(program.needed(input, "k")["bytes"], depth, "{processor} {input} {facts}");
                for (kernel, callee) in [("leaf", 0), ("frameless", 0), ("before", program.frame("big"))] {
                    let depth = program.frame(kernel) + 256 + callee;
                    assert_eq!(program.needed(input, kernel)["bytes"], depth, "{processor} {input} {kernel}");
                }
            }
        }
    }
}

#[test]
fn the_host_can_set_a_constant_pointer() {
    let source = "DEVICE Operation other = big; __attribute__((constant)) Operation chosen = small;
        KERNEL void k(int *out) { *out = chosen(*out); }";
    let program = Program::new("gfx90a", source, "");
    for input in ["k.ll", "k.s", "k.o", "k.so"] {
        assert_eq!(program.needed(input, "k")["bytes"], program.frame("big"), "{input}");
    }
}

#[test]
fn a_table_of_structs_gives_only_the_field_that_is_called() {
    let source = r#"extern "C" CALLED int triple(int x) { return 3 * x; }
        struct Pair { Operation quick, full; };
        static DEVICE const Pair pairs[] = {{small, big}, {triple, big}};
        KERNEL void quick(int *out, int i) { *out = pairs[i].quick(i); }
        KERNEL void full(int *out, int i) { *out = pairs[i].full(i); }"#;
    let program = Program::new("gfx90a", source, "");
    for input in ["k.ll", "k.o", "k.so"] {
        assert_eq!(program.needed(input, "quick")["bytes"], program.frame("small"), "{input}");
        assert_eq!(
            program.needed(input, "full"),
            json!({"bytes": program.frame("big"), "bound": "exact"}),
            "{input}"
        );
    }
}

#[test]
fn a_function_that_is_handed_to_external_code_counts() {
    let source = r#"extern "C" DEVICE __attribute__((visibility("default"))) int apply(Operation, int);
        KERNEL void k(int *out) { *out = apply(out[1] ? big : 0, *out); }
        KERNEL void modest(int *out) { *out = apply(small, *out); }"#;
    let program = Program::new("gfx90a", source, "facts.frames.apply = 64");
    for input in ["k.ll", "k.s", "k.o"] {
        let needed = program.needed(input, "k");
        assert_eq!(needed["bytes"], 64 + program.frame("big"), "{input}");
        assert_eq!(needed["bound"], "estimate");
        assert_eq!(program.needed(input, "modest")["bytes"], 64, "{input}");
    }
}

#[test]
fn a_table_of_operations_is_not_hidden_by_a_vtable() {
    let source = r#"DEVICE inline void *operator new(unsigned long, void *place) { return place; }
        struct Square { DEVICE virtual int area(int x) { return x * x; } };
        struct Operations { int (*run)(void *, int); };
        extern "C" CALLED int thunk(void *, int x) { volatile int b[500]; b[x] = x; return b[x >> 3]; }
        static DEVICE const Operations table = {thunk};
        KERNEL void setup(const Operations **erased, void *place) { *erased = &table; new (place) Square; }
        KERNEL void k(const Operations **erased, int *out) { *out = (*erased)->run(erased, *out); }"#;
    let program = Program::new("gfx90a", source, "");
    assert_eq!(program.needed("k.ll", "k")["bytes"], program.frame("thunk"));
}

#[test]
fn a_false_norecurse_shows_in_every_form() {
    let folder = Folder::new();
    let source = "__attribute__((noinline)) int walk(global int *p, int i) { return i ? walk(p, p[i]) * p[1] - walk(p, p[2]) : 1; }
        kernel void k(global int *p) { *p = walk(p, *p); }";
    folder.write("k.cl", source);
    for (form, output) in [("-S -emit-llvm", "k.ll"), ("-S", "k.s"), ("-c", "k.o")] {
        folder.run(&format!(
            "clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 {form} k.cl -o {output}"
        ));
        assert!(
            folder.scratchlint(&format!("lint {output}")).exits(1).stdout.contains("error[false-norecurse]")
        );
    }
}
