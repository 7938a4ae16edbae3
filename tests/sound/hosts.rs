//! What GitHub and GitLab take.

use std::collections::BTreeSet;

use crate::{text, with_module};

#[test]
fn reports_fit_the_limits_of_code_hosts() {
    const KERNELS: usize = 5200;
    let define = |number| format!("define amdgpu_kernel void @k{number}() {{ call void @f() ret void }}\n");
    let folder =
        with_module(&("declare void @f()\n".to_owned() + &(0..KERNELS).map(define).collect::<String>()));
    let sarif = folder.scratchlint("lint k.ll --cpu gfx942 --format sarif").exits(0).json();
    let run = &sarif["runs"][0];
    let results = run["results"].as_array().unwrap().iter();
    let hashes: BTreeSet<&str> =
        results.map(|result| text(&result["partialFingerprints"]["primaryLocationLineHash"])).collect();
    assert_eq!(hashes.len(), 5000);
    assert!(run["invocations"].to_string().contains("200 more") && run.get("automationDetails").is_none());
    assert!(run["tool"]["driver"]["rules"][0]["fullDescription"]["text"].is_string());

    let quality = folder.scratchlint("lint k.ll absent --cpu gfx942 --format gitlab").exits(2).json();
    let issues = quality.as_array().unwrap();
    assert_eq!(
        BTreeSet::from_iter(issues.iter().map(|issue| text(&issue["fingerprint"]))).len(),
        KERNELS + 1
    );
    assert_eq!((text(&issues[0]["severity"]), text(&issues[1]["check_name"])), ("blocker", "external-call"));
    assert_eq!(issues[1]["location"], serde_json::json!({ "path": "k.ll", "lines": { "begin": 1 } }));
}

#[test]
fn a_name_neither_drowns_an_annotation_nor_becomes_a_command() {
    let name = format!("::error::{}", "x".repeat(5000));
    let folder = with_module(&format!(
        "declare void @f()\ndefine amdgpu_kernel void @\"{name}\"() {{ call void @f() ret void }}"
    ));
    let annotations = folder.scratchlint("lint k.ll --format github").exits(0).stdout;
    assert!(annotations.lines().all(|line| line.len() < 4096) && annotations.contains("not defined here"));
    for command in ["report", "why", "lint", "report --format csv", "compare", "fix -o fixed.ll"] {
        let outcome = folder.scratchlint(&format!("{command} k.ll"));
        let lines = outcome.stdout.lines().chain(outcome.stderr.lines());
        assert!(!lines.into_iter().any(|line| line.trim_start().starts_with("::")), "{command}");
    }
}
