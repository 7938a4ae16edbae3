//! *Granted* and occupancy against the real HIP runtime, which launches over a stand-in for the GPU.

use serde_json::Value;

use crate::occupancy::definition;
use crate::support::{Folder, list, named, number};
use crate::{buffer, with_module};

/// A folder with `k.so`, in the newest version of code objects that HIP 6.3 loads.
fn linked(cpu: &str, module: &str) -> Folder {
    let folder = with_module(module);
    folder.run(&format!("llc-22 -mcpu={cpu} --amdhsa-code-object-version=5 -filetype=obj k.ll"));
    folder.run("ld.lld-22 -shared k.o -o k.so");
    folder
}

/// What HIP makes of each launch, which is written as `KERNEL THREADS DYNAMIC_LDS`.
fn launched(folder: &Folder, arguments: &str, launches: &[String]) -> Vec<Value> {
    folder.write("launches", launches.join("\n"));
    let outcome = folder.shell(&format!("hip-launch {arguments} <launches"));
    assert_eq!(outcome.code, 0, "`scripts/install-hip` installs hip-launch: {}", outcome.stderr);
    let answers: Vec<Value> = outcome.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(answers.len(), launches.len());
    answers
}

#[test]
#[ignore = "needs HIP: make conformance"]
fn granted_is_what_hip_puts_in_the_packet() {
    let mut module = String::new();
    let mut launches = Vec::new();
    for bytes in [16, 1000, 3000, 16_000, 20_000] {
        let frame = buffer(bytes);
        module += &format!("define amdgpu_kernel void @fixed{bytes}() {{ {frame} ret void }}\n");
        module += &format!(
            "define amdgpu_kernel void @dynamic{bytes}(ptr %f) #0 {{ {frame} call void %f() ret void }}\n"
        );
        launches.extend([format!("fixed{bytes} 64 0"), format!("dynamic{bytes} 64 0")]);
    }
    module +=
        "attributes #0 = { \"amdgpu-no-heap-ptr\" \"amdgpu-no-hostcall-ptr\" \"amdgpu-no-default-queue\" }";
    for cpu in ["gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"] {
        let folder = linked(cpu, &module);
        for limit in [None, Some(512), Some(5000), Some(32_768), Some(131_056), Some(131_057), Some(500_000)]
        {
            let option = limit.map(|bytes| format!("--stack-limit {bytes}")).unwrap_or_default();
            let report = folder.json(&format!("report k.so --runtime hip-6.3 {option}"));
            for hip in launched(&folder, &format!("{cpu} k.so {option}"), &launches) {
                let ours = named(&report["kernels"], hip["name"].as_str().unwrap());
                assert_eq!(ours["granted_bytes"], hip["granted_bytes"], "{cpu} {option} {hip}");
            }
        }
    }
}

#[test]
#[ignore = "needs HIP: make conformance"]
fn waves_are_those_of_the_blocks_that_hip_counts() {
    // HIP neither rounds LDS nor counts barriers and the trap handler's SGPRs, so those are kept out of the way.
    // On RDNA, HIP 6.3 counts half the waves that llc does, and is no guide.
    let mut module = String::new();
    for vgprs in (8..=128).step_by(6) {
        module += &definition(&format!("k{vgprs}"), 0, &format!("~{{v{}}}", vgprs - 1), "");
    }
    for cpu in ["gfx90a", "gfx942"] {
        let folder = linked(cpu, &module);
        let mut compared = 0;
        for lds_bytes in [0, 4096, 12_288, 20_480, 40_960] {
            let explained = folder.json(&format!("why k.so --dynamic-lds {lds_bytes}"));
            let mut launches = Vec::new();
            let mut ours = Vec::new();
            for kernel in list(&explained["kernels"]) {
                for size in list(&kernel["occupancy_by_block_size"]) {
                    launches.push(format!(
                        "{} {} {lds_bytes}",
                        kernel["name"].as_str().unwrap(),
                        size["threads"]
                    ));
                    ours.push(size);
                }
            }
            for (size, hip) in ours.into_iter().zip(launched(&folder, &format!("{cpu} k.so"), &launches)) {
                let waves_in_cu = number(&hip["blocks"]) * number(&size["threads"]) / 64;
                assert_eq!(number(&size["waves"]), waves_in_cu.div_ceil(4), "{cpu} {size} {hip}");
                compared += 1;
            }
        }
        assert_eq!(compared, 21 * 16 * 5);
    }
}

#[test]
#[ignore = "needs HIP: make conformance"]
fn the_log_gives_what_was_in_the_packets() {
    // The first launch of a kernel that may call malloc has HIP launch one of its own, between the name and the packet.
    let module = definition("tiled", 1000, "~{v1}", "")
        + "define amdgpu_kernel void @calling(ptr %f) { call void %f() ret void }";
    let folder = linked("gfx90a", &module);
    folder.write("launches", "calling 128 100\ntiled 192 3000\ncalling 512 0\n");
    let hip = folder.shell("AMD_LOG_LEVEL=4 hip-launch gfx90a k.so --stack-limit 5000 <launches").exits(0);
    assert!(hip.stderr.contains("__amd_rocclr_initHeap"), "{}", hip.stderr);
    folder.write("log", hip.stderr);
    let packets: Vec<Value> = hip.stdout.lines().map(|line| line.parse().unwrap()).collect();
    let report = folder.json("report k.so --trace log");
    for (name, packet, sizes) in [("calling", &packets[0], vec![128, 512]), ("tiled", &packets[1], vec![192])]
    {
        let kernel = named(&report["kernels"], name);
        assert_eq!(kernel["launches"]["block_sizes"], Value::from(sizes));
        assert_eq!(kernel["launches"]["lds_bytes"], packet["lds_bytes"]);
        assert_eq!(kernel["granted_bytes"], packet["granted_bytes"]);
    }
    assert_eq!(report["notes"], Value::Array(Vec::new()));
}
