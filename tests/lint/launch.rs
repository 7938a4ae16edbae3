//! Occupancy against `llc-22`'s, and what the options for launches change.

use std::fmt::Write;

use crate::support::{Folder, HIP, named};
use crate::{TRIPLE, explained, finding, numbers_after, text, verdicts, with_example};

#[test]
fn occupancy_is_llc_s() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut code = String::from(TRIPLE);
    let kernels = 45;
    for index in 0..kernels {
        let threads = [64, 96, 128, 256, 320, 512][rng.usize(..6)];
        let vgprs = if rng.bool() { rng.u32(..120) } else { rng.u32(..30) };
        // llc 22 does not round these two, so they are chosen such that rounding changes nothing.
        let (sgprs, lds) = (rng.u32(10..50), if rng.bool() { 4 } else { 10240 * rng.u32(1..7) });
        writeln!(
            code,
            "@lds{index} = internal addrspace(3) global [{lds} x i8] undef
            define amdgpu_kernel void @k{index}() \"amdgpu-flat-work-group-size\"=\"1,{threads}\" {{
              call void asm sideeffect \"\", \"~{{v{vgprs}}},~{{s{sgprs}}}\"()
              store volatile i8 0, ptr addrspace(3) @lds{index}
              ret void
            }}"
        )
        .unwrap();
    }
    let folder = Folder::new();
    folder.write("k.ll", code);
    let targets =
        ["gfx803", "gfx906", "gfx90a", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1201", "gfx1250"];
    let modes = ["gfx1030 -mattr=+cumode", "gfx1100 -mattr=+wavefrontsize64"];
    for target in targets.into_iter().chain(modes) {
        let assembly = folder.run(&format!("llc-22 -mcpu={target} k.ll -o -"));
        let expected = numbers_after(&assembly, "; Occupancy:");
        folder.write("k.s", assembly);
        folder.run(&format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={target} -filetype=obj k.s -o k.o"));
        let found = explained(&folder, "k.o");
        let found: Vec<u64> = (0..kernels)
            .map(|index| named(&found, &format!("k{index}"))["occupancy"].as_u64().unwrap())
            .collect();
        assert_eq!(found, expected, "{target}");
    }
}

#[test]
fn the_launch_s_own_lds_and_block_size_are_checked() {
    let folder = Folder::new();
    folder.copy("rules/lints/lds-limit/good.ll");
    assert!(verdicts(&folder, "good.ll --dynamic-lds 32KiB").is_empty());
    assert_eq!(verdicts(&folder, "good.ll --dynamic-lds 32769 --cpu gfx942"), ["error lds-limit"]);
    assert!(verdicts(&folder, "good.ll --dynamic-lds 32769 --cpu gfx950").is_empty());
    folder.copy("rules/lints/register-spill/good.ll");
    assert!(verdicts(&folder, "good.ll --block-size 16x16").is_empty());
    assert_eq!(verdicts(&folder, "good.ll --block-size 512"), ["error unlaunchable-block"]);
}

#[test]
fn the_suggested_launch_bound_ends_the_spills() {
    let folder = with_example("register-spill");
    let spill = finding(&folder, "bad.ll --cpu gfx906 --measure", "register-spill");
    let bound = text(&spill["remedy"]).split("__launch_bounds__(").nth(1).unwrap().split(')').next().unwrap();
    folder.write(
        "bound.ll",
        String::from_utf8(folder.read("bad.ll")).unwrap().replace("1,1024", &format!("1,{bound}")),
    );
    let spills = |file| {
        numbers_after(&folder.run(&format!("llc-22 -mcpu=gfx906 {file} -o -")), ".vgpr_spill_count:")[0]
    };
    assert!(spills("bad.ll") > 0);
    assert_eq!(spills("bound.ll"), 0);
}

#[test]
fn hostcall_is_blamed_on_the_pointer_that_asks_for_it() {
    let folder = Folder::new();
    folder.copy("examples/walk.hip");
    folder.run(&format!("{HIP} -O3 -DNDEBUG --offload-arch=gfx90a -c walk.hip -o k.o"));
    let hostcall = finding(&folder, "k.o --kernel shade", "hostcall");
    assert!(text(&hostcall["remedy"]).starts_with("call the targets directly"), "{hostcall:#}");
}

#[test]
fn scratch_that_no_threshold_can_keep_is_kept_without_reclaim() {
    let folder = with_example("needless-dynamic-stack");
    let found = finding(&folder, "bad.ll --device mi210 --stack-limit 8192", "scratch-reallocation");
    assert!(text(&found["remedy"]).ends_with("or set `HSA_NO_SCRATCH_RECLAIM=1` in the environment"));
}

#[test]
fn a_default_dynamic_stack_is_reallocated_on_an_mi210() {
    let folder = with_example("needless-dynamic-stack");
    assert_eq!(explained(&folder, "bad.ll --device mi210")[0]["device_scratch_bytes"], 1024 * 64 * 32 * 104);
    assert!(verdicts(&folder, "bad.ll --device mi210").contains(&"warning scratch-reallocation".into()));
    assert_eq!(verdicts(&folder, "bad.ll --cpu gfx942 --device MI300X"), ["warning needless-dynamic-stack"]);
    let other = folder.scratchlint("lint bad.ll --cpu gfx1100 --device MI210").stdout;
    assert!(other.contains("none of this code is for the MI210"), "{other}");
}
