use crate::fixtures::*;

#[test]
fn objects_libraries_and_executables() {
    let folder = project();
    hip(&folder, "-c -cuid=a -o a.o");
    hip(&folder, "-c -cuid=b --offload-compress -o b.o");
    folder.run("ld.lld-22 -shared a.o b.o -o lib.so");
    folder.run("ld.lld-22 --unresolved-symbols=ignore-all a.o -o program");
    folder.run("llvm-strip-22 --strip-sections program -o bare");
    let sources = [
        "a.o(gfx90a)",
        "lib.so(bundle 1, gfx90a)",
        "lib.so(bundle 2, gfx90a)",
        "program(gfx90a)",
        "bare(gfx90a)",
    ];
    holds(&folder, "a.o lib.so program bare", &sources);
}

#[test]
fn windows_objects_and_libraries() {
    let folder = project();
    let compiler = HIP.replace("-fPIC", "--target=x86_64-pc-windows-msvc");
    folder.run(&format!("{compiler} --offload-arch=gfx90a -c -o k.obj"));
    folder.run("lld-link-22 /dll /noentry /force:unresolved k.obj /out:k.dll");
    folder.run("llvm-lib-22 k.obj /out:static.lib");
    holds(
        &folder,
        "k.obj k.dll static.lib",
        &["k.obj(gfx90a)", "k.dll(gfx90a)", "static.lib(k.obj, gfx90a)"],
    );
}

#[test]
fn relocatable_device_code_once_linked() {
    let folder = project();
    hip(&folder, "-c -fgpu-rdc -o k.o");
    folder.run("clang-22 -fgpu-rdc --hip-link -no-hip-rt --offload-arch=gfx90a -shared k.o -o lib.so");
    folder.run("llvm-objdump-22 --offloading lib.so");
    assert_eq!(figures(&kernels(&folder, "lib.so")), readelf(&folder, &format!("lib.so.0.{GFX90A}")));
}

#[test]
fn an_openmp_library() {
    let folder = project();
    folder.run(
        "llvm-offload-binary-22 --image=file=k.co,triple=amdgcn-amd-amdhsa,arch=gfx90a,kind=openmp -o k.bin",
    );
    folder.run("llvm-offload-wrapper-22 --kind=openmp --triple=x86_64-pc-linux-gnu k.bin -o wrapped.bc");
    folder.run("clang-22 -shared -fPIC wrapped.bc -o lib.so");
    holds(&folder, "lib.so", &["lib.so(gfx90a)"]);
}

#[test]
fn filters_choose_among_targets_and_say_when_nothing_is_left() {
    let folder = project();
    hip(&folder, "-c --offload-arch=gfx906:xnack- -o k.o");
    assert_eq!(distinct(&kernels(&folder, "k.o"), "target"), ["gfx906:xnack-", "gfx90a"]);
    holds(&folder, "k.o --target gfx90a", &["k.o(gfx90a)"]);
    assert_eq!(distinct(&kernels(&folder, "k.o k.co --target gfx906 --kernel roomy*"), "name"), [ROOMY]);
    refuses(&folder, "k.o --target gfx1100", "k.o", "there is code for gfx906:xnack-, gfx90a");
    refuses(&folder, "k.o --kernel nothing", "k.o", "no kernel matches --kernel `nothing`");
}

#[test]
fn a_host_file_with_no_device_code_is_an_error_even_beside_others() {
    let folder = project();
    folder.write("plain.c", "int answer(void) { return 42; }");
    folder.run("clang-22 -c plain.c");
    let document = refuses(&folder, "plain.o k.co", "plain.o", "no device code");
    assert_eq!(figures(document["kernels"].as_array().unwrap()), readelf(&folder, "k.co"));
}

#[test]
fn host_bitcode_gives_the_device_code_that_it_embeds() {
    let folder = project();
    hip(&folder, "-c -flto -o k.o");
    hip(&folder, "-c -flto=thin --offload-compress -o thin.o");
    holds(&folder, "k.o thin.o", &["k.o(gfx90a)", "thin.o(gfx90a)"]);

    let whole = folder.read("k.o");
    folder.write("cut.o", &whole[..whole.len() - 8]);
    refuses(&folder, "cut.o", "cut.o", "cut short");
    std::fs::remove_file(folder.path("cut.o")).unwrap();

    hip(&folder, "-c -flto -fgpu-rdc --offload-new-driver -o rdc.o");
    let document = folder.scratchlint("report rdc.o --format json").exits(0).json();
    assert_eq!(document["kernels"].as_array().unwrap().len(), readelf(&folder, "k.co").len());

    hip(&folder, "-c -flto -fgpu-rdc --offload-host-only -o host.o");
    refuses(&folder, "host.o", "host.o", "the host's bitcode");
    assert!(said(&folder, ".").contains("1 host bitcode file"));
}
