//! AMD's fork itself, writing and compiling a debug build.

use std::path::PathBuf;

use crate::support::{FORKS, Folder};
use crate::{HIP, figures, report};

/// The install that `llc-NAME` leads into.
fn install(folder: &Folder, name: &str) -> PathBuf {
    let llc = folder.shell(&format!("realpath $(command -v llc-{name})")).exits(0).stdout;
    PathBuf::from(llc.trim().strip_suffix("/llvm/bin/llc").unwrap())
}

#[test]
#[ignore = "needs AMD's fork: make conformance"]
fn a_debug_build_is_read_and_measured_as_each_fork_writes_it() {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.hip");
    // The older forks read no newer bitcode than their own.
    folder.run(&format!(
        "clang-15 {HIP} -O2 -g -Xclang -disable-llvm-passes -S -emit-llvm demo.hip -o plain.ll"
    ));
    let plain = String::from_utf8(folder.read("plain.ll")).unwrap();
    let ident = regex::Regex::new(r#"!"[^"]*clang version[^"]*""#).unwrap();
    for (name, llvm) in FORKS {
        let own = format!("!\"AMD clang version {llvm}.0.0git ({}.0)\"", name.replace("rocm", "roc"));
        folder.write("named.ll", ident.replace_all(&plain, own).as_bytes());
        folder.run("llvm-as-15 named.ll");
        folder.run(&format!("opt-{name} -O2 -mcpu=gfx90a named.bc -o k.bc"));
        folder.run(&format!("opt-{name} -S k.bc -o k.ll"));
        folder
            .run(&format!("llc-{name} -mcpu=gfx90a -amdgpu-spill-cfi-saved-regs -filetype=obj k.bc -o k.o"));
        let toolchain = format!("--toolchain {}", install(&folder, name).display());

        for input in [format!("k.bc {toolchain}"), "k.ll".into()] {
            let why = folder.scratchlint(&format!("why {input} --kernel histogram")).exits(0).stdout;
            assert!(why.contains("bins") && why.contains("demo.hip:"), "{name}: {why}");
            assert_eq!(report(&folder, &input)["inputs"][0]["assumed"]["rocm"], name["rocm-".len()..]);
        }
        assert_eq!(
            figures(&folder, &format!("k.bc --measure {toolchain}")),
            figures(&folder, "k.o"),
            "{name}"
        );
        folder.scratchlint(&format!("fix k.bc -o fixed.bc {toolchain}")).exits(0);
        folder.run(&format!("llc-{name} -mcpu=gfx90a fixed.bc -o fixed.s"));
    }
}
