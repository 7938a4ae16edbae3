//! Small functions whose stack is not what their allocas suggest.

use serde_json::json;

use crate::lowering::folder_with;
use crate::support::named;

#[test]
fn operations_that_llc_does_in_memory_are_not_called_exact() {
    let operations = [
        ("i512", "shl i512 %a, %b"),
        ("i256", "sdiv i256 %a, %b"),
        (
            "<4 x i32>",
            "call <4 x i32> @llvm.experimental.vector.compress.v4i32(<4 x i32> %a, <4 x i1> %m, <4 x i32> %b)",
        ),
    ];
    for (ty, operation) in operations {
        let folder = folder_with(&format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %p, <4 x i1> %m) {{\n  %a = load volatile {ty}, ptr addrspace(1) %p\n  \
             %b = load volatile {ty}, ptr addrspace(1) %p\n  %c = {operation}\n  store {ty} %c, ptr addrspace(1) %p\n  ret void\n}}\n"
        ));
        let comparison = folder.scratchlint("compare module.ll --cpu gfx1100 --format json").json();
        let kernel = &comparison["kernels"][0];
        assert_ne!(kernel["actual"]["scratch_bytes"], 0, "{operation}");
        assert_eq!(kernel["predicted"]["scratch_exact"], false, "{operation}");
    }
}

#[test]
fn an_array_lent_to_a_callee_can_still_move_to_lds() {
    let folder = folder_with(
        r#"define i32 @first(ptr nocapture %p) noinline norecurse {
  %v = load volatile i32, ptr %p
  ret i32 %v
}
define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,64" {
  %a = alloca [4 x i32], align 4, addrspace(5)
  store i32 1, ptr addrspace(5) %a
  %flat = addrspacecast ptr addrspace(5) %a to ptr
  %v = call i32 @first(ptr %flat)
  store i32 %v, ptr addrspace(1) %out
  ret void
}
"#,
    );
    for (llc, lds) in [("llc-19", 1024), ("llc-22", 0)] {
        let comparison = folder
            .scratchlint(&format!("compare module.ll --llc {llc} --tolerance 0 --format json"))
            .exits(0)
            .json();
        assert_eq!(comparison["kernels"][0]["actual"]["lds_bytes"], lds);
    }
}

#[test]
fn a_table_of_structs_is_followed_by_field_and_not_by_type() {
    let kernel = |name: &str, field: u32| {
        format!(
            "define amdgpu_kernel void @{name}(i32 %i) {{\n  %entry = getelementptr [2 x {{ ptr, ptr }}], ptr addrspace(4) @table, i32 0, i32 %i, i32 {field}\n  \
             %f = load ptr, ptr addrspace(4) %entry\n  call void %f()\n  ret void\n}}\n"
        )
    };
    let functions = "@table = internal addrspace(4) constant [2 x { ptr, ptr }] \
                     [{ ptr, ptr } { ptr @small, ptr @small }, { ptr, ptr } { ptr @small, ptr @large }]\n\
                     define void @small() norecurse {\n  ret void\n}\n\
                     define i32 @large() norecurse {\n  %a = alloca [4000 x i8], align 4, addrspace(5)\n  \
                     store volatile i8 0, ptr addrspace(5) %a\n  ret i32 0\n}\n";
    let folder =
        folder_with(&format!("{functions}{}{}", kernel("first_field", 0), kernel("second_field", 1)));
    let kernels = folder.scratchlint("report module.ll --format json").exits(0).json()["kernels"].take();
    let needed = |name| named(&kernels, name)["needed"]["bytes"].clone();
    assert_eq!([needed("first_field"), needed("second_field")], [json!(0), json!(4004)]);
}

#[test]
fn a_named_barrier_takes_no_lds_however_it_is_wrapped() {
    let barrier = r#"target("amdgcn.named.barrier", 0)"#;
    for ty in [format!("{{ {barrier} }}"), format!("[2 x {{ {barrier} }}]")] {
        let folder = folder_with(&format!(
            "@barrier = internal addrspace(3) global {ty} poison
            define amdgpu_kernel void @k() {{
              call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @barrier)
              ret void
            }}"
        ));
        let comparison = folder.scratchlint("compare module.ll --cpu gfx1250 --format json").exits(0).json();
        let kernel = &comparison["kernels"][0];
        assert_eq!(kernel["predicted"]["lds_bytes"], kernel["actual"]["lds_bytes"], "{ty}");
    }
}
