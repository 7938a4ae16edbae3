//! Nothing recurses on the depth of a call graph.

use crate::support::{Folder, Outcome};
use crate::{chain, shell};

/// With this stack, a walk that recursed would have under 90 bytes for each function.
#[test]
fn a_long_cycle_fits_a_small_stack() {
    let folder = Folder::new();
    folder.write("deep.ll", chain(6000, 2, Some("f0")));
    for (arguments, expected) in [("lint deep.ll", "recursion"), ("why deep.ll --format html", "f1")] {
        let mut command = shell(&folder, &format!("ulimit -s 512; \"$0\" {arguments}"));
        let outcome = Outcome::of(command.env("RUST_MIN_STACK", "524288"));
        let said = outcome.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!((0..=1).contains(&outcome.code) && said.contains(expected), "{arguments}: {outcome:#?}");
    }
}

#[test]
fn fix_does_not_compile_a_large_module_unasked() {
    let folder = Folder::new();
    folder.write("deep.ll", chain(1000, 1, None));
    let said = folder.scratchlint("fix deep.ll -o fixed.ll --format json").exits(0).stdout;
    assert!(said.contains("compiled only with --measure"), "{said}");
}
