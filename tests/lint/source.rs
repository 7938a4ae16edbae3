//! HIP source, compiled by `clang-22 -g`.

use crate::support::Folder;
use crate::{finding, text};

const CLANG: &str = "clang-22 -x hip --offload-arch=gfx942 --cuda-device-only -nogpulib -nogpuinc -O2 -g";

fn compiled() -> Folder {
    let folder = Folder::new();
    folder.copy("examples/walk.hip");
    folder.run(&format!("{CLANG} -S -emit-llvm walk.hip -o walk.ll"));
    folder
}

#[test]
fn findings_point_at_the_line() {
    let folder = compiled();
    let source = String::from_utf8(folder.read("walk.hip")).unwrap();
    let lines = [
        ("recursion", "weigh(nodes, nodes[at].left)"),
        ("stack-overflow", "int samples[750]"),
        ("indirect-call", "shaders[material]"),
    ];
    for (rule, code) in lines {
        let location = &finding(&folder, "walk.ll", rule)["location"];
        assert_eq!(text(&location["file"]), "walk.hip");
        assert_eq!(
            location["line"],
            source.lines().position(|line| line.contains(code)).unwrap() + 1,
            "{rule}"
        );
    }
}

#[test]
fn diagnostics_quote_the_source_and_do_without_it() {
    let folder = compiled();
    insta::assert_snapshot!(folder.scratchlint("lint walk.ll").exits(1).stdout);
    std::fs::remove_file(folder.path("walk.hip")).unwrap();
    assert!(folder.scratchlint("lint walk.ll").exits(1).stdout.contains("--> walk.hip:18"));
}

#[test]
fn why_names_variables_and_lines() {
    insta::assert_snapshot!(compiled().scratchlint("why walk.ll --device MI300X").exits(0).stdout);
}
