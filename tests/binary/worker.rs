//! The worker runs only where it is needed, and its absence or failure loses no figures.

use crate::compiler::{TRIPLE, build, entries, kinds, why};
use crate::support::{Folder, Outcome, SCRATCHLINT, named};

const NOT_READ: &str = "the machine code was not read";

pub fn without_worker(folder: &Folder, arguments: &str) -> Outcome {
    let mut command = folder.command(SCRATCHLINT);
    Outcome::of(command.env("SCRATCHLINT_WORKER", folder.path("absent")).args(arguments.split(' ')))
}

fn mentions(outcome: &Outcome, words: &str) -> bool {
    outcome.stdout.contains(words) || outcome.stderr.contains(words)
}

fn probe(name: &str, llc: &str) -> Folder {
    let folder = Folder::new();
    folder.copy(&format!("corpus/probes/{name}.ll"));
    build(&folder, llc, name);
    folder
}

#[test]
fn a_kernel_that_calls_nothing_needs_no_worker() {
    let folder = Folder::new();
    let source = "
        define amdgpu_kernel void @k() {
          %a = alloca [100 x i32], align 4, addrspace(5)
          call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %a)
          ret void
        }";
    folder.write("leaf.ll", format!("{TRIPLE}{source}"));
    build(&folder, "llc-15 -mcpu=gfx90a", "leaf");
    folder.run("llvm-strip-22 --strip-sections leaf.so");
    for file in ["leaf.o", "leaf.so"] {
        assert!(!mentions(&without_worker(&folder, &format!("why {file}")).exits(0), NOT_READ));
        let report = without_worker(&folder, &format!("report --functions --format json {file}")).json();
        assert_eq!(
            named(&report["functions"], "k")["frame_bytes"],
            named(&report["kernels"], "k")["scratch_bytes"]
        );
    }
}

#[test]
fn without_the_worker_the_descriptors_remain() {
    let folder = probe("recursion_self", "llc-22 -mcpu=gfx90a");
    let complete = why(&folder, "recursion_self.so");
    let partial = without_worker(&folder, "why --format json recursion_self.so").json();
    for kernel in entries(&complete["kernels"]) {
        let same = named(&partial["kernels"], kernel["name"].as_str().unwrap());
        assert_eq!(
            (&same["scratch_bytes"], &same["dynamic_stack"]),
            (&kernel["scratch_bytes"], &true.into())
        );
        assert_eq!(same["needed"]["bound"], "at_least");
    }
    for command in ["report", "why", "lint"] {
        let outcome = without_worker(&folder, &format!("{command} recursion_self.so"));
        assert!(mentions(&outcome, NOT_READ), "{outcome:#?}");
    }
}

#[test]
fn a_processor_that_llvm_cannot_disassemble_is_named() {
    let folder = probe("recursion_self", "llc-22 -mcpu=gfx700");
    assert!(mentions(&folder.scratchlint("why recursion_self.so"), "cannot disassemble code for gfx700"));
}

#[test]
fn an_unknown_instruction_spoils_only_the_kernels_that_reach_it() {
    let folder = Folder::new();
    let source = "
        define void @odd() noinline { call void asm sideeffect \".long 0xffffffff\", \"\"()\n ret void }
        declare void @elsewhere()
        define amdgpu_kernel void @spoilt() { call void @odd()\n ret void }
        define amdgpu_kernel void @fine() { call void @elsewhere()\n ret void }";
    folder.write("m.ll", format!("{TRIPLE}{source}"));
    build(&folder, "llc-22 -mcpu=gfx1100", "m");
    let why = why(&folder, "m.so");
    assert_eq!(kinds(named(&why["kernels"], "fine")), ["external_call"]);
    let spoilt = named(&why["kernels"], "spoilt");
    assert!(spoilt.to_string().contains("in `odd`, LLVM cannot decode"), "{spoilt:#}");
    assert_eq!(spoilt["needed"]["bound"], "at_least");
}

#[test]
fn damaged_code_never_takes_the_command_down() {
    let folder = probe("recursion_mutual", "llc-22 -mcpu=gfx90a");
    folder.run("llvm-objcopy-22 --dump-section .text=text recursion_mutual.so");
    let (object, text) = (folder.read("recursion_mutual.so"), folder.read("text"));
    let start = memchr::memmem::find(&object, &text).unwrap();
    let kernels = entries(&why(&folder, "recursion_mutual.so")["kernels"]).count();
    let mut random = fastrand::Rng::with_seed(7);
    for copy in 0..100 {
        let mut damaged = object.clone();
        for _ in 0..20 {
            damaged[start + random.usize(..text.len())] = random.u8(..);
        }
        folder.write(&format!("damaged/{copy}.so"), damaged);
    }
    let outcome = folder.scratchlint("why --format json damaged");
    assert_eq!(entries(&outcome.json()["kernels"]).count(), 100 * kernels);
    assert!(!mentions(&outcome, "panicked") && !mentions(&outcome, "BACKTRACE"), "{outcome:#?}");
}
