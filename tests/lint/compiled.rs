//! The lints on machine code.

use crate::support::Folder;
use crate::{explained, findings, text, verdicts, with_example};

fn linked(rule: &str, llc_options: &str) -> Folder {
    let folder = with_example(rule);
    folder.run(&format!("llc-22 {llc_options} -filetype=obj bad.ll -o bad.o"));
    folder.run("ld.lld-22 -shared bad.o -o bad.hsaco");
    folder
}

#[test]
fn machine_code_draws_the_same_lint_as_its_ir() {
    let cases = [
        ("needless-dynamic-stack", "-mcpu=gfx942"),
        ("recursion", "-mcpu=gfx1100"),
        ("false-norecurse", "-mcpu=gfx90a"),
        ("external-call", "-mcpu=gfx942"),
        ("indirect-call", "-mcpu=gfx1200"),
        ("dynamic-alloca", "-mcpu=gfx942"),
        ("stack-overflow", "-mcpu=gfx942 -stack-size-section"),
        ("assumed-stack-size", "-mcpu=gfx942 --amdhsa-code-object-version=4"),
        ("unlaunchable-block", "-mcpu=gfx942"),
        ("register-spill", "-mcpu=gfx906"),
        ("cold-path-scratch", "-mcpu=gfx942"),
        ("needless-flat-scratch-init", "-mcpu=gfx90a"),
    ];
    for (rule, options) in cases {
        let found = findings(&linked(rule, options), "bad.hsaco");
        assert!(found.iter().any(|finding| text(&finding["rule"]) == rule), "{rule}: {found:#?}");
    }
}

#[test]
fn a_guess_in_the_descriptor_is_not_a_need() {
    let folder = linked("assumed-stack-size", "-mcpu=gfx942 --amdhsa-code-object-version=4");
    let kernel = &explained(&folder, "bad.hsaco")[0];
    assert_eq!((&kernel["scratch_bytes"], &kernel["needed"]["bytes"]), (&16384.into(), &0.into()));
    assert!(
        !verdicts(&folder, "bad.hsaco --runtime openmp --stack-limit 64")
            .contains(&"error stack-overflow".into())
    );
}

#[test]
fn a_frame_that_machine_code_hides_does_not_pass_as_fitting() {
    let hidden = verdicts(&linked("stack-overflow", "-mcpu=gfx942"), "bad.hsaco --stack-limit 2048");
    assert_eq!(Vec::from_iter(hidden), ["warning unexplained-dynamic-stack"]);
    let recorded = linked("stack-overflow", "-mcpu=gfx942 -stack-size-section");
    assert!(verdicts(&recorded, "bad.hsaco --stack-limit 2048").contains(&"error stack-overflow".into()));
    assert!(verdicts(&recorded, "bad.hsaco --stack-limit 4096").is_empty());
}
