//! Occupancy is the hardware's, and its cause is the real one.

use std::fmt::Write;

use serde_json::json;

use crate::support::Folder;
use crate::{kernel, number_after, with_module};

pub fn definition(name: &str, lds_bytes: u64, clobbers: &str, attributes: &str) -> String {
    let mut text = String::new();
    let mut body = format!("call void asm sideeffect \"\", \"{clobbers}\"()\n");
    if lds_bytes > 0 {
        writeln!(text, "@{name}.tile = internal addrspace(3) global [{lds_bytes} x i8] undef").unwrap();
        writeln!(body, "store volatile i8 1, ptr addrspace(3) @{name}.tile").unwrap();
    }
    text + &format!("define amdgpu_kernel void @{name}() {attributes} {{\n{body}ret void\n}}\n")
}

fn block(threads: u32) -> String {
    format!("\"amdgpu-flat-work-group-size\"=\"1,{threads}\"")
}

fn compiled(cpu: &str, definition: &str) -> (Folder, String) {
    let folder = with_module(definition);
    folder.run(&format!("llc-22 -mcpu={cpu} -filetype=obj k.ll"));
    let listing = folder.run(&format!("llc-22 -mcpu={cpu} k.ll -o -"));
    (folder, listing)
}

#[test]
fn padding_is_never_blamed() {
    let capped = format!("{} \"amdgpu-waves-per-eu\"=\"1,2\"", block(256));
    // 3 x 55040, which is 54000 in units of 1280, is over the 163840 of gfx950.
    for (cpu, lds_bytes, attributes, waves, cause) in [
        ("gfx950", 54_000, block(256), 2, "lds"),
        ("gfx942", 16_000, block(256), 4, "lds"),
        ("gfx1100", 32_000, block(256), 8, "lds"),
        ("gfx942", 0, capped, 2, "waves_per_eu"),
    ] {
        let (folder, listing) = compiled(cpu, &definition("k", lds_bytes, "~{v1}", &attributes));
        assert!(number_after(&listing, "NumVGPRsForWavesPerEU:") > 64);
        let found = kernel(&folder, "k.o", "k");
        assert_eq!(
            (&found["occupancy"], &found["occupancy_limited_by"]),
            (&waves.into(), &cause.into()),
            "{cpu}"
        );
    }
}

#[test]
fn sgprs_that_are_only_reserved_cost_waves_too() {
    // LDS allows 9 waves. To keep to that llc reserves 65 SGPRs, with which llc 24 prints 8.
    for cpu in ["gfx803", "gfx906"] {
        let (folder, listing) = compiled(cpu, &definition("k", 7000, "~{v1}", &block(256)));
        assert_eq!(number_after(&listing, "NumSGPRsForWavesPerEU:"), 65);
        folder.write("k.s", &listing);
        for form in ["k.o", "k.s"] {
            let found = kernel(&folder, form, "k");
            assert_eq!(
                (&found["occupancy"], &found["occupancy_limited_by"]),
                (&8.into(), &"lds".into()),
                "{cpu} {form}"
            );
        }
    }
}

// The blocks per CU are those that HIP 6.3.3 counts.
#[test]
fn only_whole_blocks_count() {
    for (vgprs, threads, blocks, next) in
        [(96, 1024, 1, Some(64)), (70, 1024, 1, Some(64)), (64, 1024, 2, None), (160, 512, 1, Some(128))]
    {
        let clobber = format!("~{{v{}}}", vgprs - 1);
        let (folder, _) = compiled("gfx90a", &definition("k", 0, &clobber, &block(threads)));
        let found = kernel(&folder, &format!("k.o --block-size {threads}"), "k");
        assert_eq!(found["occupancy"], blocks * threads / 256, "{vgprs}");
        assert_eq!(found["next_occupancy"]["needs"][0]["at_most"].as_u64(), next, "{vgprs}");
    }
}

#[test]
fn a_required_block_size_is_a_known_one() {
    let required =
        "\"amdgpu-flat-work-group-size\"=\"1024,1024\" !reqd_work_group_size !{i32 32, i32 32, i32 1}";
    let (folder, _) = compiled("gfx90a", &definition("k", 0, "~{v95}", required));
    for form in ["k.o", "k.ll --cpu gfx90a --measure"] {
        let found = kernel(&folder, form, "k");
        assert_eq!(found["occupancy"], 4, "{form}");
        assert_eq!(found["occupancy_by_block_size"], json!([{"threads": 1024, "waves": 4}]), "{form}");
    }
}

#[test]
fn why_gives_the_waves_of_each_block_size() {
    let (folder, _) = compiled("gfx90a", &definition("k", 0, "~{v95}", &block(512)));
    let waves = [(64, 5), (128, 5), (192, 5), (256, 5), (320, 5), (384, 5), (448, 4), (512, 4)];
    let expected = waves.map(|(threads, waves)| json!({"threads": threads, "waves": waves}));
    assert_eq!(kernel(&folder, "k.o", "k")["occupancy_by_block_size"], json!(expected));
    let text = folder.scratchlint("why k.o").stdout;
    assert!(text.contains("by block size: 5 waves with 64, 128 or 256 threads; 4 with 512"), "{text}");
}

#[test]
fn lds_is_counted_as_the_hardware_has_it() {
    // 14 groups of 9216 bytes fit in a WGP's 128 KiB.
    for (cpu, lds_bytes, threads, waves) in [("gfx1030", 8500, 128, 14), ("gfx1201", 8500, 128, 14)] {
        let (folder, _) = compiled(cpu, &definition("k", lds_bytes, "~{v1}", &block(threads)));
        assert_eq!(kernel(&folder, &format!("k.o --block-size {threads}"), "k")["occupancy"], waves, "{cpu}");
    }
}

#[test]
fn vgprs_and_agprs_are_shown_as_the_compiler_gives_them() {
    for cpu in ["gfx908", "gfx942"] {
        let (folder, listing) = compiled(cpu, &definition("k", 0, "~{v101},~{a119}", &block(256)));
        folder.write("k.s", &listing);
        let (vgprs, agprs) = (number_after(&listing, "; NumVgprs:"), number_after(&listing, "; NumAgprs:"));
        for form in ["k.o", "k.s"] {
            let found = kernel(&folder, form, "k");
            assert_eq!(
                (&found["arch_vgprs"], &found["vgprs"]),
                (&vgprs.into(), &number_after(&listing, ".vgpr_count:").into())
            );
            let words = format!("{vgprs} VGPRs and {agprs} AGPRs");
            assert!(folder.scratchlint(&format!("why {form}")).stdout.contains(&words), "{cpu} {form}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 24: make conformance"]
fn objects_of_llvm_22_have_the_occupancy_that_llvm_24_prints() {
    let mut kernels = Vec::new();
    for threads in [64, 256, 1024] {
        kernels.extend((700..65_000).step_by(1537).map(|bytes| (bytes, "~{v1}".to_owned(), threads)));
        kernels.extend(
            (8..if threads == 1024 { 64 } else { 256 })
                .step_by(7)
                .map(|last| (0, format!("~{{v{last}}}"), threads)),
        );
    }
    kernels.extend((40..100).step_by(3).map(|last| (0, format!("~{{s{last}}}"), 256)));
    kernels.extend(
        (0..24).map(|step| (2500 * step, format!("~{{v{}}},~{{s{}}}", 130 - 5 * step, 99 - 2 * step), 256)),
    );
    let define = |(number, (bytes, clobbers, threads)): (usize, &(u64, String, u32))| {
        definition(&format!("k{number}"), *bytes, clobbers, &block(*threads))
    };
    for cpu in ["gfx906", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"] {
        // llc 24 rounds these processors' LDS to 512 bytes, and the hardware to 1024.
        if cpu == "gfx1030" {
            kernels.iter_mut().for_each(|(bytes, ..)| *bytes = u64::next_multiple_of(*bytes, 1024));
        }
        let module: String = kernels.iter().enumerate().map(define).collect();
        let (folder, _) = compiled(cpu, &module);
        let listing = folder.run(&format!("llc-24 -mcpu={cpu} k.ll -o -"));
        let printed: Vec<u64> =
            listing.split("; Occupancy").skip(1).map(|rest| number_after(rest, ":")).collect();
        let report = folder.scratchlint("report k.o --format json").exits(0).json();
        let ours =
            report["kernels"].as_array().unwrap().iter().map(|kernel| kernel["occupancy"].as_u64().unwrap());
        let wrong = Vec::from_iter(
            kernels.iter().zip(ours.zip(&printed)).filter(|(_, (ours, printed))| ours != *printed),
        );
        println!("{cpu}: {} of {} equal", printed.len() - wrong.len(), printed.len());
        assert!(wrong.is_empty() && printed.len() == kernels.len(), "{cpu}: {wrong:?}");
    }
}
