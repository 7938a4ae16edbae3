//! What the back end adds to the IR: hoisted constants, expanded operations and their slots.

use serde_json::Value;

use crate::lowering::folder_with;
use crate::ranges::false_claim;
use crate::score::answer;
use crate::support::{Folder, HIP, list, number};

/// The prediction for each kernel of `module.ll`, and what `llc` makes of it. No claim of the first is false.
#[track_caller]
fn compared(folder: &Folder, cpu: &str) -> Vec<(Value, Value)> {
    folder.run(&format!("llc-22 -mcpu={cpu} -filetype=obj module.ll -o module.o"));
    let predicted = folder.json(&format!("report module.ll --llvm 22 --cpu {cpu}"));
    let real = folder.json("report module.o");
    let pairs: Vec<_> =
        list(&predicted["kernels"]).iter().cloned().zip(list(&real["kernels"]).to_vec()).collect();
    assert!(!pairs.is_empty());
    for (predicted, real) in &pairs {
        assert_eq!(predicted["name"], real["name"]);
        assert_eq!(false_claim(predicted, real), None, "{predicted:#}");
    }
    pairs
}

/// A kernel with a uniform pointer `%p`, a pointer for each lane `%q`, and a number `%n`.
fn kernel(attributes: &str, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) noalias %p, ptr addrspace(1) noalias %out, i32 %n) {attributes} {{
        entry:
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %q = getelementptr [1024 x i8], ptr addrspace(1) %out, i32 %lane
          {body}
          ret void
        }}"
    )
}

fn numbered(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[track_caller]
fn assert_same(cpu: &str, module: &str) {
    for (predicted, real) in compared(&folder_with(module), cpu) {
        assert_eq!(answer(&predicted), answer(&real), "{module}");
    }
}

#[track_caller]
fn assert_close(folder: &Folder, cpu: &str) {
    for (predicted, real) in compared(folder, cpu) {
        let [estimate, size] = [predicted, real].map(|kernel| number(&kernel["scratch_bytes"]));
        assert!(
            size > 0 && estimate > 0 && estimate.abs_diff(size) <= 64.max(size / 5),
            "{estimate} for {size}"
        );
    }
}

/// A polynomial of 80 doubles in a loop, in a function with these attributes.
fn series(attributes: &str, cpu: &str) -> Folder {
    let folder = Folder::new();
    let source = format!(
        r#"__attribute__((device, {attributes})) double series(double x, int steps) {{
          _Pragma("nounroll") for (int s = 0; s < steps; s++) {{
            double y = 0;
            _Pragma("unroll") for (int i = 0; i < 80; i++) y = y * x + 1.0 / (3 + 2 * i);
            x = y;
          }}
          return x;
        }}
        __attribute__((global)) void k(double *p, int steps) {{
          unsigned lane = __builtin_amdgcn_workitem_id_x();
          p[lane] = series(p[lane], steps);
        }}"#
    );
    folder.write("k.hip", source);
    folder.run(&format!("{HIP} -O2 --offload-arch={cpu} -S -emit-llvm k.hip -o module.ll"));
    folder
}

#[test]
fn hoisted_addends_take_vector_registers_only_where_there_is_a_double_fmac() {
    assert_close(&series("always_inline", "gfx942"), "gfx942");
    assert_close(&series("noinline", "gfx90a"), "gfx90a");
    for cpu in ["gfx908", "gfx1100"] {
        let (predicted, real) = &compared(&series("always_inline", cpu), cpu)[0];
        assert_eq!([&predicted["scratch_most_bytes"], &real["scratch_bytes"]], [0, 0]);
    }
}

#[test]
fn values_that_take_more_registers_than_their_bits() {
    let bytes_in_a_loop = "%first = load <64 x i8>, ptr addrspace(1) %q
        br label %loop
      loop:
        %turn = phi i32 [0, %entry], [%next, %loop]
        %old = phi <64 x i8> [%first, %entry], [%new, %loop]
        %row = getelementptr <64 x i8>, ptr addrspace(1) %q, i32 %turn
        %factor = load <64 x i8>, ptr addrspace(1) %row
        %new = mul <64 x i8> %old, %factor
        %next = add i32 %turn, 1
        %more = icmp slt i32 %next, %n
        br i1 %more, label %loop, label %done
      done:
        store <64 x i8> %new, ptr addrspace(1) %q";
    let long_copy = "call void @llvm.memcpy.p1.p1.i32(ptr addrspace(1) align 16 %out, ptr addrspace(1) align 16 %p, \
                     i32 4096, i1 false)";
    let ordered_assembly =
        numbered(8, |index| format!(r#"%t{index} = call <16 x i32> asm sideeffect "", "=v"()"#))
            + &numbered(8, |index| format!(r#"call void asm sideeffect "", "v"(<16 x i32> %t{index})"#));
    for body in [bytes_in_a_loop, long_copy, &ordered_assembly] {
        assert_close(&folder_with(&kernel("", body).replace("noalias ", "")), "gfx906");
    }
}

#[test]
fn uniform_bytes_and_clobbers_take_vector_registers() {
    let hold = |ty: &str, base: &str, count: u32, between: &str| {
        let load = |index: u32| {
            format!(
                "%from{index} = getelementptr i8, ptr addrspace(1) {base}, i32 {}
                 %v{index} = load {ty}, ptr addrspace(1) %from{index}, align 1",
                7 * index
            )
        };
        let store = |index| format!("store volatile {ty} %v{index}, ptr addrspace(1) %q");
        let repeat =
            "%again = load volatile i1, ptr addrspace(1) %q\n br i1 %again, label %loop, label %done";
        let (loads, stores) = (numbered(count, load), numbered(count, store));
        kernel("", &format!("{loads} br label %loop\n loop:\n {between}\n {stores} {repeat}\n done:"))
    };
    let clobber = r#"call void asm sideeffect "", "~{v[0:31]}"()"#;
    for module in [hold("i8", "%p", 90, ""), hold("i32", "%q", 50, clobber)] {
        assert_close(&folder_with(&module), "gfx906");
    }
}

#[test]
fn values_that_are_never_in_vector_registers_together() {
    let registers = |index: u32| format!("s[{}:{}]", 16 * index, 16 * index + 15);
    let scalar_assembly = numbered(6, |index| {
        format!(r#"%t{index} = call <16 x i32> asm sideeffect "", "={{{}}}"()"#, registers(index))
    }) + &numbered(6, |index| {
        format!(r#"call void asm sideeffect "", "{{{}}}"(<16 x i32> %t{index})"#, registers(index))
    });
    let in_pieces = "%bits = load <64 x i1>, ptr addrspace(1) %q
        %each = zext <64 x i1> %bits to <64 x i64>
        store <64 x i64> %each, ptr addrspace(1) %p";
    let sunk = numbered(150, |index| format!("%v{index} = mul i32 %lane, {}", 77 + index))
        + "%is_wanted = icmp sgt i32 %n, 0\n br i1 %is_wanted, label %use, label %done\n use:\n"
        + &numbered(150, |index| format!("store volatile i32 %v{index}, ptr addrspace(1) %q"))
        + "br label %done\n done:";
    for body in [&scalar_assembly, in_pieces, &sunk] {
        assert_same("gfx900", &kernel("", body));
    }
}

#[test]
fn operations_that_leave_a_stack_slot() {
    let shift = |bits: u32| {
        format!(
            "%a = load i{bits}, ptr addrspace(1) %q\n %by = zext i32 %n to i{bits}
             %b = shl i{bits} %a, %by\n store i{bits} %b, ptr addrspace(1) %q"
        )
    };
    let unpack = |vector: &str, length: u32| {
        format!(
            "%parts = bitcast i32 %n to {vector}\n %all = sext {vector} %parts to <{length} x i32>
             store <{length} x i32> %all, ptr addrspace(1) %q"
        )
    };
    let insertion = "%before = load <64 x float>, ptr addrspace(1) %p
        %after = insertelement <64 x float> %before, float 1.0, i32 %n
        store <64 x float> %after, ptr addrspace(1) %out";
    let bound = r#""amdgpu-flat-work-group-size"="1,256""#;
    for body in [&shift(256), &shift(512), &unpack("<8 x i4>", 8), &unpack("<16 x i2>", 16), insertion] {
        assert_same("gfx942", &kernel(bound, body));
    }
    let conversion = r#"%real = call float @llvm.experimental.constrained.uitofp.f32.i32(i32 %n,
          metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
        store float %real, ptr addrspace(1) %q"#;
    let atomic = r#"atomicrmw fadd ptr addrspace(1) %p, float 1.0 syncscope("agent") monotonic"#;
    for body in [conversion, atomic] {
        assert_same("gfx942", &kernel("strictfp", body));
    }
}

#[test]
fn what_is_not_counted_has_no_upper_bound_and_is_named() {
    let division = "%a = load i256, ptr addrspace(1) %q\n %b = load i256, ptr addrspace(1) %p
        %c = udiv i256 %a, %b\n store i256 %c, ptr addrspace(1) %q";
    let whole_wave =
        "%a = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %lane)\n store i32 %a, ptr addrspace(1) %q";
    for (module, what) in [
        (kernel("", division), "`udiv i256`"),
        (kernel("", whole_wave), "`llvm.amdgcn.strict.wwm.i32`"),
        (kernel("sanitize_address", ""), "`sanitize_address`"),
    ] {
        let folder = folder_with(&module);
        let predicted = &folder.json("report module.ll")["kernels"][0];
        assert!(predicted["scratch_most_bytes"].is_null(), "{what}");
        assert_eq!(
            [&predicted["scratch_exact"], &predicted["spill_risk"]],
            [&Value::from(false), &"possible".into()]
        );
        assert!(folder.scratchlint("why module.ll").stdout.contains(what), "{what}");
    }
}

#[test]
fn a_copied_argument_and_a_tuple_beside_a_call_can_spill() {
    let copy = "%copy = alloca [100 x i32], addrspace(5)
        call void @takes(ptr addrspace(5) byval([100 x i32]) %copy)";
    let callee =
        "define internal void @takes(ptr addrspace(5) byval([100 x i32]) %b) noinline norecurse { ret void }";
    let (predicted, _) = &compared(&folder_with(&(kernel("", copy) + callee)), "gfx900")[0];
    assert_eq!(predicted["scratch_exact"], false);

    let tuple = r#"%t = call <16 x i32> asm sideeffect "", "=v"()
        call void @unknown()
        call void asm sideeffect "", "v"(<16 x i32> %t)"#;
    let module = kernel(r#""amdgpu-flat-work-group-size"="1,256""#, tuple) + "declare void @unknown()";
    assert_close(&folder_with(&module), "gfx900");
}

#[test]
fn arrays_whose_uses_fold_away_or_stay() {
    let arrays = "%front = alloca [50 x i32], addrspace(5)\n %back = alloca [50 x i32], addrspace(5)
        %f = getelementptr i32, ptr addrspace(5) %front, i32 %n\n %b = getelementptr i32, ptr addrspace(5) %back, i32 %n";
    let choice = |condition: &str| {
        format!(
            "{arrays}\n %side = select i1 {condition}, ptr addrspace(5) %f, ptr addrspace(5) %b
             store volatile i32 7, ptr addrspace(5) %side"
        )
    };
    let small = "%bins = alloca [12 x float], addrspace(5)
        %bin = getelementptr inbounds [12 x float], ptr addrspace(5) %bins, i32 0, i32 %n";
    let only_compared =
        format!("{small}\n %has = icmp ne ptr addrspace(5) %bin, null\n store i1 %has, ptr addrspace(1) %p");
    let unread = "%spare = alloca i16, addrspace(5)\n %ignored = load i16, ptr addrspace(5) %spare";
    for body in [&choice("undef"), &choice("true"), &only_compared, unread] {
        assert_same("gfx1100", &kernel(r#""amdgpu-flat-work-group-size"="64,64""#, body));
    }
}

#[test]
fn calls_that_the_back_end_makes_or_replaces() {
    let unknown = kernel("", "call void @llvm.amdgcn.not.in.this.release()");
    assert_same("gfx942", &(unknown + "declare void @llvm.amdgcn.not.in.this.release()"));
    let printf = r#"@line = private addrspace(4) constant [4 x i8] c"%s\0A\00"
        declare i32 @printf(ptr addrspace(4), ...)"#;
    let with_buffer = "%label = alloca [40 x i8], addrspace(5)\n store i32 %n, ptr addrspace(5) %label
        call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @line, ptr addrspace(5) %label)";
    for body in [with_buffer, "call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) null)"] {
        assert_same("gfx942", &(kernel("", body) + printf));
    }
}

#[test]
fn a_function_is_compiled_for_its_own_processor() {
    let folder = folder_with(&kernel(r#""target-cpu"="gfx906""#, "store i32 1, ptr addrspace(1) %p"));
    let assembly = folder.run("llc-22 -mcpu=gfx942 module.ll -o -");
    assert!(assembly.contains(".amdhsa_user_sgpr_flat_scratch_init 1"));
    assert_eq!(folder.json("report module.ll --cpu gfx942")["kernels"][0]["flat_scratch_init"], true);
}
