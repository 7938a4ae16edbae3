//! Which compiler measures, and what is said when it is not the module's own.

use crate::support::Folder;
use crate::{ABSENT_IDENT, HIP, corpus, figures, report, with_ident};

fn from_clang_19() -> Folder {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.hip");
    folder.run(&format!("clang-19 {HIP} -O2 -c -emit-llvm demo.hip -o demo.bc"));
    folder.run("llc-19 -mcpu=gfx90a -filetype=obj demo.bc -o demo.o");
    folder
}

#[test]
fn a_toolchain_or_its_clang_alone_equals_its_llc() {
    let folder = from_clang_19();
    folder.script("only-clang/llvm/bin/clang", "exec clang-19 \"$@\"");
    for choice in ["--toolchain /usr/lib/llvm-19", "--llc clang-19", "--llc llc-19", "--toolchain only-clang"]
    {
        assert_eq!(
            figures(&folder, &format!("demo.bc --measure {choice}")),
            figures(&folder, "demo.o"),
            "{choice}"
        );
        folder.scratchlint(&format!("compare demo.bc {choice}")).exits(0);
    }
    let measured = report(&folder, "demo.bc --measure --toolchain only-clang");
    assert!(measured["kernels"].as_array().unwrap().iter().all(|kernel| kernel["scratch_exact"] == true));
}

#[test]
fn the_modules_own_llc_is_found_on_path() {
    let folder = from_clang_19();
    assert_eq!(figures(&folder, "demo.bc --measure"), figures(&folder, "demo.o"));
    let measured = report(&folder, "demo.bc --measure");
    assert!(measured["kernels"].as_array().unwrap().iter().all(|kernel| kernel["scratch_exact"] == true));
}

#[test]
fn another_compiler_stands_in_only_with_a_note_and_no_exact_size() {
    let folder = from_clang_19();
    folder.write("fork.ll", with_ident(&corpus("probes/frame_nonleaf.ll"), ABSENT_IDENT));
    for (arguments, note) in [
        ("fork.ll", "LLVM 22 stood in for ROCm 6.1"),
        ("fork.ll --toolchain /usr/lib/llvm-19", "LLVM 19 stood in for ROCm 6.1"),
    ] {
        let measured = report(&folder, &format!("--measure {arguments}"));
        assert!(measured["inputs"][0]["notes"].to_string().contains(note), "{measured:#}");
        assert!(
            measured["kernels"].as_array().unwrap().iter().all(|kernel| kernel["scratch_exact"] == false)
        );
    }
}

#[test]
fn a_toolchain_that_does_not_work_gets_one_message() {
    let folder = from_clang_19();
    let with_version = |rest: &str| format!("[ $1 = --version ] && exec llc-19 $1\n{rest}");
    folder.write("empty/bin/README", "");
    folder.script("failing/bin/llc", &with_version("echo 'llc: error: no licence' >&2; exit 1"));
    folder.script("silent/bin/llc", &with_version("exit 0"));
    folder.script("hanging/bin/llc", &with_version("sleep 1000 & echo $! >sleeper; wait"));
    for (toolchain, cause) in [
        ("absent", "is not a folder"),
        ("empty", "has no clang, llc or opt"),
        ("failing", "no licence"),
        ("silent", "wrote no code"),
        ("hanging", "took over 2 s"),
    ] {
        let line =
            format!("SCRATCHLINT_TIME_LIMIT=2 scratchlint report --measure demo.bc --toolchain {toolchain}");
        let stderr = folder.shell(&line).exits(2).stderr;
        assert!(stderr.contains(cause) && stderr.matches("\nerror").count() == 0, "{toolchain}: {stderr}");
    }
    let has_ended = "! grep -qs '^State:.[RS]' /proc/$(cat sleeper)/status";
    folder.shell(&format!("for _ in $(seq 100); do {has_ended} && exit; sleep 0.1; done; exit 1")).exits(0);
}

#[test]
fn a_settings_file_cannot_choose_a_program() {
    let folder = from_clang_19();
    for setting in ["toolchain", "llc", "build"] {
        folder.write("scratchlint.toml", format!("[ir]\n{setting} = \"/usr/lib/llvm-19\""));
        assert!(folder.scratchlint("report demo.bc").exits(2).stderr.contains(&format!("`{setting}`")));
    }
}
