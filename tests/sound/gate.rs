//! The gate knows a kernel when it sees it, and does not pass on what it did not compare.

use crate::support::Folder;
use crate::{HIP, TRIPLE, buffer, number_after, text, verdicts, with_module};

/// Two builds of HIP source, in which `GROWN` is a body that has scratch only in the new one.
fn builds(old: &str, new: &str) -> Folder {
    let folder = Folder::new();
    for (side, code, body) in [("old", old, "*p = 1;"), ("new", new, "volatile int a[2000]; a[*p] = 1;")] {
        let code =
            code.replace("KERNEL", "__attribute__((global)) void").replace("GROWN", &format!("{{ {body} }}"));
        folder.write("k.hip", code + "\n__attribute__((global)) void steady() {}");
        folder.run(&format!("{HIP} -c k.hip -o {side}.co"));
    }
    folder
}

#[test]
fn a_kernel_is_followed_through_a_new_name() {
    let instance = |parameters: &str, arguments: &[&str]| {
        let instances: String =
            arguments.iter().map(|list| format!("template KERNEL k<{list}>(int *);")).collect();
        format!("template <{parameters}> KERNEL k(int *p) GROWN {instances}")
    };
    let cases = [
        (
            "namespace LIB_400000_NS { KERNEL k(int *p) GROWN }".into(),
            "namespace LIB_400001_NS { KERNEL k(int *p) GROWN }".into(),
            1,
        ),
        (instance("int", &["32"]), instance("int", &["300"]), 1),
        (instance("int", &["1", "2"]), instance("int, bool", &["1, true", "2, true"]), 2),
        (instance("int", &["1", "2"]), instance("int", &["3", "4"]), 2),
        ("KERNEL k(int *p) GROWN".into(), "KERNEL k(int *p, int) GROWN KERNEL k(float *) {}".into(), 1),
    ];
    for (old, new, regressions) in cases {
        let gate =
            builds(&old, &new).scratchlint("gate new.co --against old.co --format json").exits(1).json();
        let changes = gate["changes"].as_array().unwrap().iter();
        assert_eq!(changes.filter(|change| change["kind"] == "regression").count(), regressions, "{new}");
    }
}

#[test]
fn comparing_nothing_is_no_pass_but_can_be_accepted() {
    let folder = with_module("define amdgpu_kernel void @k() { ret void }");
    folder.write("other.ll", format!("{TRIPLE}define amdgpu_kernel void @other() {{ ret void }}"));
    folder.scratchlint("baseline k.ll -o kept").exits(0);
    folder.scratchlint("gate other.ll --against kept").exits(2);
    folder.scratchlint("gate other.ll --against kept --update").exits(0);
    folder.scratchlint("gate other.ll --against kept").exits(0);
}

#[test]
fn objects_that_call_each_other_must_be_linked() {
    let folder = Folder::new();
    folder.write("k.hip", "__attribute__((device)) int helper(int);\n__attribute__((global)) void k(int *o) { *o = helper(*o); }");
    folder.write("h.hip", "__attribute__((device)) int helper(int x) { return x; }");
    folder
        .shell(&format!("mkdir out; for f in k h; do {HIP} -fgpu-rdc -c $f.hip -o out/$f.o; done"))
        .exits(0);
    folder.scratchlint("gate out --against out").exits(2);
    folder.scratchlint("gate out --against out --link").exits(0);
}

/// Compiles a kernel that holds `values` of this register class across a clobber of most, and gives its spills.
fn spilling(folder: &Folder, name: &str, class: char, values: usize) -> u64 {
    let make: String =
        (0..values).map(|n| format!("%x{n} = call i32 asm sideeffect \"\", \"={class}\"()\n")).collect();
    let spend: String =
        (0..values).map(|n| format!("call void asm sideeffect \"\", \"{class}\"(i32 %x{n})\n")).collect();
    let attributes = r#""amdgpu-num-vgpr"="32" "amdgpu-num-sgpr"="32""#;
    folder.write(
        &format!("{name}.ll"),
        format!("{TRIPLE}define amdgpu_kernel void @k() {attributes} {{ {make}{spend} ret void }}"),
    );
    let listing = folder.run(&format!("llc-22 -mcpu=gfx900 {name}.ll -o -"));
    folder.write(&format!("{name}.s"), &listing);
    number_after(&listing, &format!(".{class}gpr_spill_count:"))
}

#[test]
fn more_spills_are_listed_and_can_be_gated() {
    let folder = Folder::new();
    let (old, new) = (spilling(&folder, "old", 'v', 40), spilling(&folder, "new", 'v', 50));
    assert!(0 < old && old < new);
    let gate =
        folder.scratchlint("gate new.s --against old.s --ignore scratch --format json").exits(0).json();
    let change = &gate["changes"][0];
    assert_eq!((text(&change["kind"]), &change["old"], &change["new"]), ("growth", &old.into(), &new.into()));
    folder.scratchlint("gate new.s --against old.s --ignore scratch --also vgpr-spills").exits(1);
    folder.scratchlint("gate new.ll --against old.ll --also vgpr-spills").exits(2);

    assert!(spilling(&folder, "old", 's', 40) < spilling(&folder, "new", 's', 50));
    folder.scratchlint("gate new.s --against old.s").exits(0);
    folder.scratchlint("gate new.s --against old.s --also sgpr-spills").exits(1);
}

#[test]
fn budgets_cover_registers_spills_and_occupancy() {
    let folder = Folder::new();
    let spills = spilling(&folder, "k", 'v', 40);
    let budgets = [
        ("vgprs = 31".into(), 1),
        (format!("vgpr-spills = {spills}"), 0),
        (format!("vgpr-spills = {}", spills - 1), 1),
        ("occupancy = 9".into(), 1),
        ("occupancy = 8".to_owned(), 0),
    ];
    for (budget, code) in budgets {
        folder.write("scratchlint.toml", format!("[[budget]]\n{budget}"));
        verdicts(&folder, "k.s", code);
        folder.scratchlint("gate k.s --against k.s").exits(code);
        folder.scratchlint("lint k.ll").exits(2);
    }
}

#[test]
fn updates_at_the_same_time_lose_nothing() {
    let kernel = |bytes| format!("{TRIPLE}define amdgpu_kernel void @k() {{ {} ret void }}", buffer(bytes));
    let folder = Folder::new();
    folder.write("old.ll", kernel(400));
    folder.write("new.ll", kernel(100));
    let script = "cpus='gfx900 gfx906 gfx90a gfx942 gfx1030 gfx1100'; mkdir old new
        for cpu in $cpus; do for side in old new; do llc-22 -mcpu=$cpu -filetype=obj $side.ll -o $side/$cpu.o; done; done
        scratchlint baseline new -o expected
        for round in 1 2 3 4 5; do
          scratchlint baseline old -o kept
          for cpu in $cpus; do scratchlint gate new --against kept --target $cpu --update & done; wait
          cmp kept expected
        done";
    folder.shell(script).exits(0);
}
