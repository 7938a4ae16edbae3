use crate::fixtures::*;

#[test]
fn static_archives_keep_members_of_one_name() {
    let folder = project();
    hip(&folder, "-c -o k.o");
    folder.run("llvm-ar-22 qc lib.a k.o k.hip k.o k.co");
    holds(&folder, "lib.a", &["lib.a(k.o, gfx90a)", "lib.a(k.o #2, gfx90a)", "lib.a(k.co)"]);
    assert!(said(&folder, "lib.a").contains("passed over 1 unrelated file"));
}

#[test]
fn a_thin_archive_needs_its_members() {
    let folder = project();
    folder.write("out/a.co", object());
    folder.run("llvm-ar-22 rcT out/thin.a out/a.co k.co");
    holds(&folder, "out/thin.a", &["out/thin.a(a.co)", "out/thin.a(../k.co)"]);
    std::fs::remove_file(folder.path("k.co")).unwrap();
    refuses(&folder, "out/thin.a", "out/thin.a(../k.co)", "missing");
}

#[test]
fn wheels_nest_as_they_come() {
    let folder = project();
    hip(&folder, "-c --offload-compress -o k.o");
    folder.write("pkg/__init__.py", "TRIPLE = 'amdgcn-amd-amdhsa'\n");
    folder.run("llvm-ar-22 rc pkg/lib.a k.o");
    folder.run("zip -qr pkg.whl pkg");
    folder.run("zip -q -0 -fz all.zip pkg.whl k.co");
    holds(&folder, "all.zip", &["all.zip(k.co)", "all.zip(pkg.whl, pkg/lib.a, k.o, gfx90a)"]);
}

#[test]
fn a_damaged_or_locked_member_is_an_error() {
    let folder = project();
    folder.write("cut.co", &object()[..1000]);
    folder.run("zip -q some.zip k.co cut.co");
    let document = refuses(&folder, "some.zip", "some.zip(cut.co)", "cut short");
    assert_eq!(distinct(document["kernels"].as_array().unwrap(), "source"), ["some.zip(k.co)"]);
    folder.run("zip -q -P word locked.zip k.co");
    refuses(&folder, "locked.zip", "locked.zip(k.co)", "cannot unzip it");
}

#[test]
fn an_archive_of_unrelated_files_is_an_error() {
    let folder = project();
    folder.run("zip -q source.zip k.hip");
    refuses(
        &folder,
        "source.zip",
        "source.zip",
        "no AMDGPU device code found in it; passed over 1 unrelated file",
    );
}
