//! Debug information gives calls their lines.

use crate::compiler::{entries, why};
use crate::support::{Folder, named};

const SOURCE: &str = "\
__attribute__((device)) int walk(int *tree, int node) {
  if (node < 0) return 1;
  int left = walk(tree, tree[2 * node]);
  return left * walk(tree, tree[2 * node + 1]) + left;
}
extern \"C\" __attribute__((global)) void sum(int *tree) { *tree = walk(tree, 0); }
";

#[test]
fn a_recursive_call_has_its_file_and_line() {
    let folder = Folder::new();
    folder.write("src/tree.hip", SOURCE);
    let clang =
        "clang-22 -x hip -nogpuinc -nogpulib -O2 --offload-arch=gfx90a --offload-device-only src/tree.hip";
    folder.run(&format!("{clang} -g -c --no-gpu-bundle-output -o linked.so"));
    folder.run(&format!("{clang} -gdwarf-4 -S -emit-llvm -o tree.ll"));
    folder.run("llc-22 -mcpu=gfx90a -function-sections -filetype=obj tree.ll -o unlinked.o");
    for file in ["linked.so", "unlinked.o"] {
        let why = why(&folder, file);
        let cause =
            entries(&named(&why["kernels"], "sum")["causes"]).find(|cause| cause["kind"] == "recursion");
        let location = &cause.unwrap()["location"];
        assert_eq!((&location["file"], &location["line"]), (&"src/tree.hip".into(), &3.into()), "{file}");
    }
}
