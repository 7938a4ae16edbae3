//! What neither a descriptor nor the metadata shows: LDS that only instructions use, and frames that only DWARF sizes.

use crate::support::{Folder, HIP, named};

const LDS: &str = r#"target triple = "amdgcn-amd-amdhsa"
@smem = external addrspace(3) global [0 x i32]
define amdgpu_kernel void @stores(i32 %x) #0 {
  store volatile i32 %x, ptr addrspace(3) @smem
  ret void
}
define internal void @store_at(ptr addrspace(3) %place) noinline norecurse #0 {
  store volatile i32 1, ptr addrspace(3) %place
  ret void
}
define amdgpu_kernel void @calls(i32 %x) #0 {
  %place = getelementptr i32, ptr addrspace(3) @smem, i32 %x
  call void @store_at(ptr addrspace(3) %place)
  ret void
}
; Its constant has the bits of `ds_write_b32`.
define amdgpu_kernel void @shuffles(ptr addrspace(1) %out, i32 %x) #0 {
  %moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %x, i32 -669384704)
  store i32 %moved, ptr addrspace(1) %out
  ret void
}
attributes #0 = { "amdgpu-no-implicitarg-ptr" }
"#;

#[test]
fn lds_that_nothing_sizes_is_unknown() {
    let folder = Folder::new();
    folder.write("k.ll", LDS);
    for cpu in ["gfx803", "gfx942", "gfx1030", "gfx1200"] {
        for (form, option) in [("k.s", ""), ("k.o", "-filetype=obj")] {
            folder.run(&format!("llc-22 -mcpu={cpu} {option} k.ll"));
            let report = folder.json(&format!("report {form}"));
            let marks = ["stores", "calls", "shuffles"]
                .map(|name| named(&report["kernels"], name)["takes_dynamic_lds"].clone());
            assert_eq!(marks, [true, true, false], "{form} for {cpu}");
        }
    }
    folder.scratchlint("lint k.o").exits(0);
}

#[test]
fn a_check_of_triton_without_its_metadata_is_incomplete() {
    let folder = Folder::new();
    folder.write("k.ll", format!("{LDS}!llvm.ident = !{{!0}}\n!0 = !{{!\"Triton version 3.9.0\"}}"));
    folder
        .shell("llc-22 -mcpu=gfx942 k.ll -o k.amdgcn; llc-22 -mcpu=gfx942 -filetype=obj k.ll -o k.hsaco")
        .exits(0);
    for file in ["k.hsaco", "k.amdgcn"] {
        for command in
            [format!("lint {file}"), format!("baseline {file}"), format!("gate {file} --against {file}")]
        {
            assert!(folder.scratchlint(&command).exits(2).stderr.contains(".json"), "{command}");
        }
        folder.scratchlint(&format!("report {file}")).exits(0);
        folder.scratchlint(&format!("lint {file} --kernel shuffles")).exits(0);
        folder.scratchlint(&format!("lint {file} --dynamic-lds 1024")).exits(0);
    }
}

#[test]
fn variables_in_dwarf_bound_a_frame_from_below() {
    let source = "#define D __attribute__((device, noinline))
        D int big(int x, int y) { volatile int a[4000]; a[x] = 1; return a[y]; }
        D int small(int x, int y) { return x + y; }
        static __attribute__((device)) int (*const table[])(int, int) = {small, big};
        __attribute__((global)) void k(int *p, int i) { *p = table[i](p[0], p[1]); }";
    let folder = Folder::new();
    folder.write("k.hip", source);
    for cpu in ["gfx90a", "gfx942", "gfx1100"] {
        let needed = |options: &str| {
            folder.run(&format!("{HIP} -O2 --offload-arch={cpu} {options} -c k.hip -o k.o"));
            folder.json("report k.o")["kernels"][0]["needed"]["bytes"].as_u64().unwrap()
        };
        let real = needed("-fstack-size-section");
        assert!((16000..=real).contains(&needed("-g")), "{cpu}");
        folder.scratchlint("lint k.o").exits(1);
    }
}

#[test]
fn a_callee_with_registers_to_spare_has_no_spills() {
    let folder = Folder::new();
    folder.write(
        "k.ll",
        r#"target triple = "amdgcn-amd-amdhsa"
        define hidden i32 @unoptimized(i32 %x) noinline optnone norecurse {
          %slot = alloca i32, addrspace(5)
          store i32 %x, ptr addrspace(5) %slot
          %back = load i32, ptr addrspace(5) %slot
          ret i32 %back
        }
        define hidden i32 @caller(i32 %x) noinline {
          %once = call i32 @unoptimized(i32 %x)
          %twice = call i32 @caller(i32 %once)
          %sum = add i32 %twice, %x
          ret i32 %sum
        }
        define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
          %result = call i32 @caller(i32 %x)
          store i32 %result, ptr addrspace(1) %out
          ret void
        }"#,
    );
    for llc in ["llc-15", "llc-22"] {
        for (form, option) in [("k.s", ""), ("k.o", "-filetype=obj")] {
            folder.run(&format!("{llc} -mcpu=gfx90a {option} k.ll"));
            let report = folder.json(&format!("report {form}"));
            assert_eq!(named(&report["kernels"], "k")["callee_vgpr_spills"], 0, "{form} by {llc}");
        }
    }
}
