//! What llc does to a module before it counts anything. Each case is held to the live compilers.

use crate::support::{Folder, Outcome, named};

const KEEP: &str = r#"%kept = alloca [600 x i8], align 4, addrspace(5)
    call void asm sideeffect "", "v"(ptr addrspace(5) %kept)"#;
const ALL: &[u32] = &[15, 19, 22];

pub fn folder_with(body: &str) -> Folder {
    let folder = Folder::new();
    folder.write("module.ll", format!("target triple = \"amdgcn-amd-amdhsa\"\n{body}"));
    folder
}

#[track_caller]
fn equals_llc(body: &str, releases: &[u32]) -> Folder {
    let folder = folder_with(body);
    for release in releases {
        let outcome = folder.scratchlint(&format!("compare module.ll --llc llc-{release} --tolerance 0"));
        assert_eq!(outcome.code, 0, "{body}\n{}{}", outcome.stdout, outcome.stderr);
    }
    folder
}

fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %i, i32 %j) \"amdgpu-flat-work-group-size\"=\"1,64\" {{
        {body}\n ret void }}\n"
    )
}

fn needed(outcome: Outcome) -> serde_json::Value {
    named(&outcome.exits(0).json()["kernels"], "k")["needed"].clone()
}

#[test]
fn a_result_must_reach_the_return_untouched_for_a_tail_call() {
    let pair = "{ i32, i32 }";
    let cases = [
        ("i32", "float", "%out = bitcast i32 %r to float", false),
        ("<2 x i32>", "i64", "%out = bitcast <2 x i32> %r to i64", false),
        ("<2 x i32>", "<2 x float>", "%out = bitcast <2 x i32> %r to <2 x float>", true),
        ("ptr", "i64", "%out = ptrtoint ptr %r to i64", true),
        ("ptr addrspace(3)", "i32", "%out = ptrtoint ptr addrspace(3) %r to i32", false),
        (pair, "i32", "%out = extractvalue { i32, i32 } %r, 0", true),
        (pair, "i32", "%out = extractvalue { i32, i32 } %r, 1", false),
        (
            pair,
            pair,
            "%first = extractvalue { i32, i32 } %r, 0\n%out = insertvalue { i32, i32 } poison, i32 %first, 0",
            true,
        ),
    ];
    for (given, returned, steps, is_tail) in cases {
        let functions = format!(
            "define {given} @inner() noinline {{ {KEEP}\n ret {given} zeroinitializer }}
            define {returned} @outer() noinline {{ {KEEP}\n %r = tail call {given} @inner()\n {steps}\n ret {returned} %out }}\n"
        );
        let folder = equals_llc(&(functions + &kernel(&format!("call {returned} @outer()"))), ALL);
        let calls = folder.run("llc-22 -mcpu=gfx90a module.ll -o -").matches("s_swappc").count();
        assert_eq!(calls == 1, is_tail, "{steps}");
        let bytes = needed(folder.scratchlint("report module.ll --format json"))["bytes"].as_u64();
        assert_eq!(bytes < Some(1200), is_tail, "{steps}");
    }
}

#[test]
fn calls_that_llc_drops_or_adds() {
    let declarations = "declare void @elsewhere()\ndeclare i32 @pure(i32) nounwind readnone willreturn
        declare void @llvm.assume(i1)\ndeclare i1 @llvm.is.constant.i32(i32)\ndeclare i32 @personality(...)
        define void @leaf() noinline norecurse { ret void }\n";
    let bodies = [
        "%v = call i32 @pure(i32 %i)\n %c = icmp eq i32 %v, 0\n call void @llvm.assume(i1 %c)",
        "%c = call i1 @llvm.is.constant.i32(i32 %i)\n br i1 %c, label %yes, label %end
        yes: call void @elsewhere()\n br label %end\n end:",
    ];
    for body in bodies {
        equals_llc(&(declarations.to_owned() + &kernel(body)), ALL);
    }
    let throwing = "define amdgpu_kernel void @k() personality ptr @personality {
        invoke void @leaf() to label %end unwind label %handler
        handler: %caught = landingpad { ptr, i32 } cleanup\n call void @elsewhere()\n br label %end
        end: ret void }";
    equals_llc(&[declarations, throwing].concat(), ALL);
    equals_llc(
        r#"define amdgpu_kernel void @k() "instrument-function-entry-inlined"="__cyg_profile_func_enter_bare" { ret void }"#,
        ALL,
    );
}

#[test]
fn the_address_sanitizer_moves_lds_to_global_memory() {
    let module = r#"@tile = internal addrspace(3) global [64 x i32] undef, align 4
        define amdgpu_kernel void @k(i32 %i) sanitize_address {
          %at = getelementptr i32, ptr addrspace(3) @tile, i32 %i
          store i32 1, ptr addrspace(3) %at
          ret void
        }
        !llvm.module.flags = !{!0}
        !0 = !{i32 4, !"nosanitize_address", i32 1}"#;
    equals_llc(module, ALL);
}

#[test]
fn allocas_that_change_their_kind_place_or_size() {
    let bodies = [
        "%count = add i32 3, 4\n %a = alloca i32, i32 %count, addrspace(5)\n store volatile i32 1, ptr addrspace(5) %a",
        "%a = alloca [64 x i32], align 4, addrspace(5)\n store volatile i32 1, ptr addrspace(5) %a",
        "%a = alloca [4 x i32], align 4, addrspace(5)
        %at = getelementptr inbounds [4 x i32], ptr addrspace(5) %a, i32 0, i32 %i
        %old = atomicrmw add ptr addrspace(5) %at, i32 1 monotonic\n store i32 %old, ptr addrspace(1) %p",
    ];
    for body in bodies {
        equals_llc(&kernel(body), ALL);
    }
    equals_llc(
        &kernel(&format!("%old = atomicrmw nand ptr addrspace(1) %p, i32 1 monotonic\n {KEEP}")),
        &[19, 22],
    );

    let array = |name: &str, bytes: u32| {
        format!(
            "%{name} = alloca [{bytes} x i8], align 1, addrspace(5)\n call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %{name})\n"
        )
    };
    let copy = "call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) %b, ptr addrspace(1) %p, i32 9, i1 false)";
    let declaration = "declare void @llvm.memcpy.p5.p1.i32(ptr addrspace(5), ptr addrspace(1), i32, i1)";
    equals_llc(
        &(kernel(&[&array("a", 5), &array("b", 9), &array("c", 3), copy].concat()) + declaration),
        ALL,
    );
}

#[test]
fn arguments_that_shape_a_frame() {
    let variadic = "define void @any(i32 %n, ...) norecurse noinline { ret void }\n";
    equals_llc(&(variadic.to_owned() + &kernel("call void (i32, ...) @any(i32 1)")), &[19, 22]);
    let copy = "ptr addrspace(5) byval(i64) align 64";
    let aligned = format!("define void @takes({copy} %x) norecurse noinline {{ ret void }}\n");
    equals_llc(&(aligned + &kernel(&format!("call void @takes({copy} null)"))), ALL);
}

#[test]
fn vectors_that_are_indexed_in_memory() {
    let insert = |to: &str, from: &str, index: &str| {
        format!("%{to} = insertelement <24 x i32> %{from}, i32 1, i32 {index}\n")
    };
    let store = |name: &str| format!("store volatile <24 x i32> %{name}, ptr addrspace(1) %p\n");
    let runs = [
        [insert("a", "v", "%i"), store("a"), insert("b", "a", "%j"), store("b")].concat(),
        [insert("a", "v", "%i"), insert("b", "a", "3"), insert("c", "b", "%j"), store("c")].concat(),
        [insert("a", "v", "3"), insert("b", "a", "%j"), store("b")].concat(),
        [insert("a", "v", "%i"), insert("b", "a", "%j"), insert("c", "a", "%i"), store("b"), store("c")]
            .concat(),
    ];
    for run in runs {
        equals_llc(&kernel(&format!("%v = load volatile <24 x i32>, ptr addrspace(1) %p\n{run}")), &[19, 22]);
    }
    for ty in ["i32", "float"] {
        let body = format!(
            "%v = load <64 x {ty}>, ptr addrspace(1) %p\n %e = extractelement <64 x {ty}> %v, i32 %i\n store {ty} %e, ptr addrspace(1) %p"
        );
        equals_llc(&kernel(&body), ALL);
    }
}

#[test]
fn lds_behind_an_alias_is_counted() {
    let variables = "@tile = internal addrspace(3) global [100 x i32] undef
        @other = internal alias [100 x i32], ptr addrspace(3) @tile\n";
    equals_llc(&(variables.to_owned() + &kernel("store volatile i8 1, ptr addrspace(3) @other")), ALL);
}

#[test]
fn a_jump_in_inline_assembly_is_followed_as_in_the_object() {
    for instruction in ["s_setpc_b64 $0", "S_SWAPPC_B64 s[30:31], $0"] {
        let functions = format!(
            "define void @large() noinline norecurse {{ {KEEP}\n ret void }}
            define void @jumps() noinline norecurse {{ call void asm sideeffect \"{instruction}\", \"s\"(ptr @large)\n unreachable }}\n"
        );
        let folder = folder_with(&(functions + &kernel("call void @jumps()")));
        folder.run("llc-22 -mcpu=gfx90a -filetype=obj -stack-size-section module.ll");
        let [predicted, compiled] = ["ll", "o"]
            .map(|ending| needed(folder.scratchlint(&format!("report module.{ending} --format json"))));
        assert_eq!((&predicted["bytes"], &compiled["bytes"]), (&604.into(), &604.into()), "{instruction}");
    }
}

#[test]
fn a_table_whose_entries_only_their_types_tell_apart_gives_a_guess() {
    let functions = format!(
        "@table = internal addrspace(4) constant [2 x ptr] [ptr @small, ptr @large]
        define void @small() norecurse {{ ret void }}\n define i32 @large() norecurse {{ {KEEP}\n ret i32 0 }}\n"
    );
    let call = "%at = getelementptr i8, ptr addrspace(4) @table, i32 %i\n %f = load ptr, ptr addrspace(4) %at\n call void %f()";
    let folder = folder_with(&(functions + &kernel(call)));
    assert_eq!(needed(folder.scratchlint("report module.ll --format json"))["bound"], "estimate");
}

#[test]
fn a_vtable_as_older_releases_print_it_is_read() {
    let table = "@vtable = addrspace(1) constant { [3 x ptr] } zeroinitializer\n";
    let point =
        "getelementptr inbounds ({ [3 x ptr] }, ptr addrspace(1) @vtable, i64 0, inrange i32 0, i64 2)";
    equals_llc(
        &(table.to_owned() + &kernel(&format!("store ptr addrspace(1) {point}, ptr addrspace(1) %p"))),
        &[15],
    );
}

#[test]
fn a_frame_pointer_is_saved_around_a_tail_call_to_unknown_code() {
    let aligned = "%a = alloca i32, align 64, addrspace(5)\n store volatile i32 0, ptr addrspace(5) %a";
    for (attributes, body) in [("\"frame-pointer\"=\"all\"", ""), ("\"stackrealign\"", ""), ("", aligned)] {
        let wrapper = format!(
            "declare hidden void @external()
            define hidden void @wrap() noinline norecurse {attributes} {{ {body}\n tail call void @external()\n ret void }}"
        );
        equals_llc(&(wrapper + &kernel("call void @wrap()")), ALL);
    }
}

#[test]
fn an_alloca_that_cannot_move_to_lds_claims_it_only_in_older_releases() {
    let body = "%hot = alloca [6 x i32], align 16, addrspace(5)
        %pairs = alloca [2 x {i32, i32}], align 16, addrspace(5)
        %h = getelementptr inbounds [6 x i32], ptr addrspace(5) %hot, i32 0, i32 %i
        store volatile i32 1, ptr addrspace(5) %h
        store volatile i32 2, ptr addrspace(5) %h
        store volatile i32 3, ptr addrspace(5) %h
        %to = getelementptr inbounds [2 x {i32, i32}], ptr addrspace(5) %pairs, i32 0, i32 %i, i32 0
        store i32 1, ptr addrspace(5) %to
        %from = getelementptr inbounds [2 x {i32, i32}], ptr addrspace(5) %pairs, i32 0, i32 %j, i32 0
        %value = load i32, ptr addrspace(5) %from
        store i32 %value, ptr addrspace(1) %p";
    equals_llc(&kernel(body), ALL);
}

#[test]
fn flat_accesses_to_an_element_are_made_private_unless_volatile() {
    for volatile in ["", "volatile"] {
        for index in ["%j", "5"] {
            let body = format!(
                "%a = alloca [6 x i32], align 4, addrspace(5)
                %to = getelementptr inbounds [6 x i32], ptr addrspace(5) %a, i32 0, i32 1
                store i32 %i, ptr addrspace(5) %to
                %from = getelementptr inbounds [6 x i32], ptr addrspace(5) %a, i32 0, i32 {index}
                %flat = addrspacecast ptr addrspace(5) %from to ptr
                %value = load {volatile} i32, ptr %flat
                store i32 %value, ptr addrspace(1) %p"
            );
            equals_llc(&kernel(&body), &[15, 19]);
        }
    }
}

#[test]
fn a_promoted_array_can_come_back_as_a_temporary() {
    for length in [16, 24] {
        let body = format!(
            "%a = alloca [{length} x i32], align 4, addrspace(5)
            %old = load <{length} x i32>, ptr addrspace(1) %p
            store <{length} x i32> %old, ptr addrspace(5) %a
            %one = getelementptr inbounds i32, ptr addrspace(5) %a, i32 %i
            store i32 1, ptr addrspace(5) %one
            %other = getelementptr inbounds i32, ptr addrspace(5) %a, i32 %j
            store i32 2, ptr addrspace(5) %other
            %new = load <{length} x i32>, ptr addrspace(5) %a
            store <{length} x i32> %new, ptr addrspace(1) %p"
        );
        equals_llc(&kernel(&body), &[22]);
    }
}
