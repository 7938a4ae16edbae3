//! *Needed*, and the facts that turn a lower bound into a bound.

use serde_json::json;

use crate::support::Folder;
use crate::{TRIPLE, buffer, explained, finding, numbers_after, text, verdicts, with_example};

/// The own frames that `llc-22` gives the leaf functions of `bad.ll`.
fn leaf_frames(folder: &Folder) -> Vec<u64> {
    numbers_after(&folder.run("llc-22 -mcpu=gfx90a -o - bad.ll"), "; ScratchSize:")
}

#[test]
fn a_table_of_pointers_overflows_the_default_limit() {
    let folder = with_example("stack-overflow");
    let largest = leaf_frames(&folder).into_iter().max().unwrap();
    let kernel = &explained(&folder, "bad.ll")[0];
    assert_eq!((&kernel["needed"]["bytes"], &kernel["granted_bytes"]), (&json!(largest), &json!(1024)));
    let overflow = finding(&folder, "bad.ll", "stack-overflow");
    assert_eq!((&overflow["level"], &overflow["path"]), (&json!("error"), &json!(["kernel", "large"])));
    assert!(text(&overflow["remedy"]).contains("hipDeviceSetLimit(hipLimitStackSize, 4096)"));
    folder.scratchlint("lint bad.ll").exits(1);
    assert!(verdicts(&folder, "bad.ll --stack-limit 4KiB").is_empty());
}

#[test]
fn the_remedy_is_the_runtime_s_own_or_says_that_there_is_none() {
    let folder = with_example("stack-overflow");
    let remedy = |arguments| text(&finding(&folder, arguments, "stack-overflow")["remedy"]).to_owned();
    assert!(remedy("bad.ll --runtime openmp-amd").contains("LIBOMPTARGET_STACK_SIZE=4096"));
    folder.write("huge.ll", String::from_utf8(folder.read("bad.ll")).unwrap().replace("3000", "20000"));
    assert!(remedy("huge.ll --runtime hip-6.2 --stack-limit 32768").contains("at most 16384"));
    assert!(remedy("huge.ll --runtime opencl").contains("has no setting"));
}

#[test]
fn a_guessed_target_is_a_warning_until_it_is_stated() {
    let folder = Folder::new();
    let code = format!(
        "{TRIPLE}@slot = addrspace(1) global ptr @big
        @unrelated = addrspace(1) global ptr @other_type
        define void @big() norecurse {{ {} ret void }}
        define void @other_type(i32 %x) norecurse {{ {} ret void }}
        define amdgpu_kernel void @k(ptr %callee) {{ call void %callee() ret void }}",
        buffer(3000),
        buffer(9000)
    );
    folder.write("k.ll", code);
    assert_eq!(verdicts(&folder, "k.ll"), ["warning stack-overflow", "warning indirect-call"]);
    assert_eq!(finding(&folder, "k.ll", "stack-overflow")["path"], json!(["k", "big"]));
    folder.write("scratchlint.toml", "[facts.targets]\nk = ['big']");
    assert_eq!(verdicts(&folder, "k.ll"), ["error stack-overflow"]);
    folder.write("scratchlint.toml", "[facts.targets]\nk = ['big', 'misspelt']");
    assert!(verdicts(&folder, "k.ll").contains(&"warning indirect-call".into()));
    assert!(
        folder.scratchlint("lint k.ll").stdout.contains("`misspelt` in [facts.targets] matches no function")
    );
}

#[test]
fn a_stated_depth_bounds_a_recursion() {
    let folder = with_example("recursion");
    let level =
        numbers_after(&folder.run("llc-22 -mcpu=gfx90a -o - bad.ll"), ".set .Ldescend.private_seg_size,");
    let level = *level.first().unwrap_or_else(|| panic!("llc-22 gave no frame"));
    let kernel = &explained(&folder, "bad.ll --measure")[0];
    assert_eq!(kernel["needed"], json!({"bytes": level, "bound": "at_least"}));
    let fit = 1024 / level;
    assert_eq!(kernel["causes"][0]["levels_that_fit"], fit);
    folder.write("scratchlint.toml", format!("facts.depths.descend = {fit}"));
    assert_eq!(
        explained(&folder, "bad.ll --measure")[0]["needed"],
        json!({"bytes": level * fit, "bound": "exact"})
    );
    assert!(verdicts(&folder, "bad.ll --measure").is_empty());
    folder.write("scratchlint.toml", format!("facts.depths.descend = {}", fit + 1));
    assert_eq!(verdicts(&folder, "bad.ll --measure"), ["error stack-overflow"]);
}

#[test]
fn stated_frames_and_allocas_are_counted() {
    for (rule, fact) in [("external-call", "frames.shade"), ("dynamic-alloca", "allocas.kernel")] {
        let folder = with_example(rule);
        assert_eq!(explained(&folder, "bad.ll")[0]["needed"]["bound"], "at_least");
        folder.write("scratchlint.toml", format!("facts.{fact} = 512"));
        assert_ne!(explained(&folder, "bad.ll")[0]["needed"]["bound"], "at_least");
        assert!(verdicts(&folder, "bad.ll").is_empty());
        folder.write("scratchlint.toml", format!("facts.{fact} = '2KiB'"));
        assert_eq!(verdicts(&folder, "bad.ll"), ["error stack-overflow"]);
    }
}

#[test]
fn a_tail_call_frees_its_caller_s_frame() {
    let folder = Folder::new();
    let code = format!(
        "{TRIPLE}define void @last() noinline norecurse {{ {} ret void }}
        define void @first() noinline norecurse {{ {} tail call void @last() ret void }}
        define amdgpu_kernel void @k() {{ call void @first() ret void }}",
        buffer(2000),
        buffer(500)
    );
    folder.write("bad.ll", code);
    let kernel = &explained(&folder, "bad.ll")[0];
    assert_eq!(kernel["needed"]["bytes"], leaf_frames(&folder)[0]);
    assert!(kernel["scratch_bytes"].as_u64().unwrap() > 2500);
}

#[test]
fn every_cause_has_its_path() {
    let folder = Folder::new();
    let functions = "
        declare void @outside()
        define void @ping() noinline { call void @pong() ret void }
        define void @pong() noinline { call void @ping() ret void }
        define void @sized(i32 %n) noinline norecurse {
          %a = alloca i8, i32 %n, addrspace(5)
          store volatile i8 0, ptr addrspace(5) %a
          ret void
        }
        define void @unmarked(ptr %p) noinline { call void %p() call void @outside() ret void }
        define amdgpu_kernel void @k(ptr %p, i32 %n) {
          call void @ping() call void @sized(i32 %n) call void @unmarked(ptr %p)
          ret void
        }";
    folder.write("k.ll", format!("{TRIPLE}{functions}"));
    let kernels = explained(&folder, "k.ll");
    let causes = kernels[0]["causes"].as_array().unwrap().iter();
    let found: Vec<_> = causes.map(|cause| json!([cause["kind"], cause["path"]])).collect();
    let expected = json!([
        ["recursion", ["k", "ping"]],
        ["external_call", ["k", "unmarked", "outside"]],
        ["indirect_call", ["k", "unmarked"]],
        ["dynamic_alloca", ["k", "sized"]],
        ["missing_norecurse", ["k", "unmarked"]],
    ]);
    assert_eq!(json!(found), expected);
    assert!(!verdicts(&folder, "k.ll").contains(&"warning needless-dynamic-stack".into()));
}

#[test]
fn a_fact_that_matches_no_function_is_noted() {
    let folder = with_example("recursion");
    folder.write("other.ll", format!("{TRIPLE}define amdgpu_kernel void @other() {{ ret void }}"));
    for (table, value) in [("depths", "5"), ("frames", "5"), ("allocas", "5"), ("targets", "[]")] {
        let notes = |key: &str| {
            folder.write("scratchlint.toml", format!("facts.{table}.{key} = {value}"));
            folder.scratchlint("lint --format json bad.ll other.ll").json()["notes"].to_string()
        };
        let misspelt = notes("desend");
        assert!(misspelt.contains(&format!("`desend` in [facts.{table}] matches no")), "{misspelt}");
        assert!(misspelt.contains("did you mean `descend`?"), "{misspelt}");
        assert!(!notes("descend").contains("matches no"));
    }
}

#[test]
fn a_vtable_slot_is_only_a_guess() {
    let folder = Folder::new();
    let source = "
        #define METHOD __attribute__((device, noinline)) virtual int
        __attribute__((device)) void *operator new(unsigned long, void *p) { return p; }
        struct Cheap { METHOD f(int i) { return i; } };
        struct Other { METHOD g(int i) { volatile int b[900]; b[i] = i; return b[1]; } };
        struct Scene { Cheap *c; METHOD total(int i) { return c->f(i) + 1; } };
        #define KERNEL extern \"C\" __attribute__((global)) void
        KERNEL make(void *a, void *b, void *c) { new (a) Cheap; new (b) Other; new (c) Scene; }
        KERNEL k(Cheap *c, int *o) { *o = c->f(*o); }";
    folder.write("v.hip", source);
    folder.run("clang-22 -x hip --offload-arch=gfx90a --cuda-device-only -nogpulib -nogpuinc -O2 -S -emit-llvm v.hip -o v.ll");
    assert_eq!(verdicts(&folder, "v.ll"), ["warning stack-overflow", "warning indirect-call"]);
    let kernel = &explained(&folder, "v.ll --kernel k")[0];
    let causes = kernel["causes"].as_array().unwrap();
    assert_eq!(causes[0]["targets_from"], "vtable");
    assert!(causes.iter().all(|cause| cause["kind"] != "recursion"), "{kernel:#}");
    assert_ne!(kernel["needed"]["bound"], "exact");
}
