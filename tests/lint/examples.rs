//! Every lint on every example.

use std::collections::BTreeSet;

use crate::support::{Folder, Outcome, SCRATCHLINT, repository};
use crate::{TRIPLE, findings, text, with_example};

/// What a bad example draws besides its own lint.
const ALSO: [(&str, &str); 3] = [
    ("stack-overflow", "indirect-call"),
    ("false-norecurse", "stack-overflow"),
    ("assumed-stack-size", "needless-dynamic-stack"),
];

/// Each lint that the examples of these others rightly draw, because it is not what their good one mends.
const REMAINING: [(&str, &[&str]); 6] = [
    ("indirect-call", &["unlaunchable-block"]),
    (
        "needless-flat-scratch-init",
        &["lds-forced-inline", "scratch-reallocation", "register-spill", "premature-spill"],
    ),
    ("register-spill", &["spill-in-loop", "premature-spill"]),
    (
        "array-in-scratch",
        &[
            "alloca-address-space",
            "cold-path-scratch",
            "dynamic-alloca",
            "external-call",
            "false-norecurse",
            "indirect-call",
            "recursion",
            "scratch-limit",
            "scratch-reallocation",
            "under-reported-stack",
        ],
    ),
    ("hostcall", &["needless-flat-scratch-init", "stale-attribute", "unexplained-dynamic-stack"]),
    ("low-occupancy", &["array-in-lds", "register-spill", "unlaunchable-block"]),
];

fn rules() -> Vec<String> {
    let listed = Folder::new().scratchlint("rules --format json").exits(0).json();
    listed["rules"].as_array().unwrap().iter().map(|rule| text(&rule["name"]).to_owned()).collect()
}

fn drawn(rule: &str, example: &str) -> BTreeSet<String> {
    let folder = with_example(rule);
    let code = String::from_utf8(folder.read(example)).unwrap();
    let options = code.lines().next().unwrap().strip_prefix("; options:").unwrap();
    let found = if rule == "unexplained-dynamic-stack" {
        folder.run(&format!("llc-22 -mcpu=gfx942 -filetype=obj {example} -o example.o"));
        let mut command = folder.command(SCRATCHLINT);
        command
            .args(["lint", "example.o", "--format", "json"])
            .env("SCRATCHLINT_WORKER", folder.path("missing"));
        Outcome::of(&mut command).json()["findings"].as_array().unwrap().clone()
    } else {
        findings(&folder, &format!("{example} {options}"))
    };
    let is_beside_the_point =
        |drawn: &str| REMAINING.iter().any(|&(lint, examples)| lint == drawn && examples.contains(&rule));
    found
        .iter()
        .map(|finding| text(&finding["rule"]).to_owned())
        .filter(|drawn| !is_beside_the_point(drawn))
        .collect()
}

#[test]
fn the_folders_are_the_lints() {
    let folders = std::fs::read_dir(repository("rules/lints")).unwrap();
    let folders: BTreeSet<String> =
        folders.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    assert_eq!(folders, rules().into_iter().collect());
    let manual = std::fs::read_to_string(repository("docs/lint.md")).unwrap();
    for rule in &folders {
        assert!(manual.contains(&format!("(../rules/lints/{rule}/README.md)")), "docs/lint.md lacks {rule}");
        let page = Folder::new().scratchlint(&format!("rules {rule}")).exits(0).stdout;
        assert!(page.starts_with(&format!("# {rule}\n")) && page.contains("## Good example"), "{page}");
    }
}

#[test]
fn a_bad_example_draws_its_lint_and_no_stray_one() {
    for rule in rules() {
        let also = ALSO.iter().filter(|(name, _)| *name == rule).map(|(_, also)| also.to_string());
        assert_eq!(drawn(&rule, "bad.ll"), also.chain([rule.clone()]).collect(), "{rule}");
    }
}

#[test]
fn a_good_example_is_quiet() {
    for rule in rules() {
        assert_eq!(drawn(&rule, "good.ll"), BTreeSet::new(), "{rule}");
    }
}

#[test]
fn the_other_stale_attributes() {
    let body = r#"{ call void asm sideeffect "", "~{a3}"() ret void }"#;
    let leaf = |attributes| format!("define void @f() noinline norecurse {attributes} {body}");
    let flag = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 400}";
    let cases = [
        (leaf(r#""amdgpu-agpr-alloc"="0""#), "", Some("but it uses AGPRs")),
        (leaf(r#""amdgpu-agpr-alloc"="4""#), "", None),
        (leaf(r#""amdgpu-agpr-alloc"="4""#), "--llvm 19", Some("LLVM 19 ignores")),
        (leaf(r#""amdgpu-flat-work-group-size"="1,256""#), "", Some("up to 256, but the kernel allows 1024")),
        (leaf(r#""amdgpu-flat-work-group-size"="256,1""#), "", Some("LLVM 22 ignores")),
        (leaf("") + flag, "--llvm 18", Some("LLVM 18 ignores the module flag")),
        (leaf("") + flag, "--llvm 19", None),
    ];
    let folder = Folder::new();
    for (code, options, expected) in cases {
        folder.write(
            "k.ll",
            format!("{TRIPLE}define amdgpu_kernel void @k() {{ call void @f() ret void }}\n{code}"),
        );
        let found = findings(&folder, &format!("k.ll --cpu gfx942 {options}"));
        let summaries: Vec<&str> = found.iter().map(|finding| text(&finding["summary"])).collect();
        match expected {
            Some(words) => {
                assert!(summaries.len() == 1 && summaries[0].contains(words), "{code}: {summaries:?}")
            }
            None => assert!(summaries.is_empty(), "{code}: {summaries:?}"),
        }
    }
}
