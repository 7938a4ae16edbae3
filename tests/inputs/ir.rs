//! IR within containers goes to the predictor.

use serde_json::Value;

use crate::fixtures::*;
use crate::support::{Folder, named};

#[test]
fn each_wrapper_of_ir_gives_what_the_bare_module_gives() {
    let folder = project();
    let forms = [
        ("rdc.o", "-c -fgpu-rdc"),
        ("driver.o", "-c -fgpu-rdc --offload-new-driver"),
        ("text.ll", "-S -emit-llvm"),
        ("bundle.bc", "-c -emit-llvm --offload-device-only --gpu-bundle-output"),
    ];
    hip(&folder, "-c -emit-llvm --offload-device-only -o bare.bc");
    let bare = kernels(&folder, "bare.bc");
    assert!(named(&bare.clone().into(), ROOMY)["scratch_bytes"].as_u64().unwrap() >= 1200);
    for (file, arguments) in forms {
        hip(&folder, &format!("{arguments} -o {file}"));
        let found = kernels(&folder, file);
        assert_eq!(distinct(&found, "source"), [format!("{file}(gfx90a)")]);
        assert_eq!(distinct(&found, "origin"), ["predicted"]);
        assert_eq!(figures(&found), figures(&bare), "{file}");
    }
    assert_eq!(kernels(&folder, ".").len(), 6 * bare.len());
}

#[test]
fn an_openmp_object() {
    let folder = Folder::new();
    folder.write("k.c", "void fill(int *out) {\n#pragma omp target map(out[0:1])\n  *out = 1;\n}\n");
    folder.run("clang-22 -c -O2 -fopenmp --offload-arch=gfx90a -nogpulib k.c");
    let found = kernels(&folder, "k.o");
    assert_eq!(distinct(&found, "source"), ["k.o(gfx90a)"]);
    assert!(found[0]["name"].as_str().unwrap().starts_with("__omp_offloading_"));
}

const CALLER: &str = "declare void @helper(i32) norecurse
define amdgpu_kernel void @k(i32 %i) \"target-cpu\"=\"gfx900\" {\n call void @helper(i32 %i)\n ret void\n}\n";
const LIBRARY: &str = "target triple = \"amdgcn-amd-amdhsa\"
define void @helper(i32 %i) norecurse {
  %table = alloca [500 x i32], addrspace(5)
  %slot = getelementptr i32, ptr addrspace(5) %table, i32 %i
  store volatile i32 1, ptr addrspace(5) %slot
  ret void
}\n";

#[test]
fn linking_finds_a_callee_in_another_file() {
    let folder = Folder::new();
    folder.write("caller.ll", CALLER);
    folder.write("library.ll", LIBRARY);
    assert_eq!(kernels(&folder, "caller.ll")[0]["dynamic_stack"], true);
    refuses(&folder, "caller.ll library.ll", "library.ll", "no kernel found");

    folder.run("llvm-link-22 caller.ll library.ll -o both.bc");
    folder.run("llc-22 -mcpu=gfx900 -filetype=obj both.bc -o both.o");
    let (linked, real) = (kernels(&folder, "--link caller.ll library.ll"), readelf(&folder, "both.o"));
    assert_eq!(distinct(&linked, "source"), ["caller.ll + library.ll"]);
    for key in ["scratch_bytes", "dynamic_stack"] {
        assert_eq!(linked[0][key], real[0][key]);
    }
    refuses(&folder, "--link library.ll", "library.ll", "no kernel found");
}

#[test]
fn each_target_is_linked_apart_and_a_library_joins_all() {
    let folder = Folder::new();
    folder.write("a.ll", CALLER);
    folder.write("b.ll", CALLER.replace("gfx900", "gfx1030"));
    folder.write("library.ll", LIBRARY);
    let linked = kernels(&folder, "--link .");
    assert_eq!(distinct(&linked, "target"), ["gfx1030", "gfx900"]);
    assert!(linked.iter().all(|kernel| kernel["dynamic_stack"] == Value::Bool(false)));
}
