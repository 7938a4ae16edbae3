//! `why`, `lint`, `fix` and `rules`, with the launch model and the settings file behind them.

#[path = "../support/mod.rs"]
mod support;

mod compiled;
mod configuration;
mod examples;
mod facts;
mod fix;
mod launch;
mod names;
mod options;
mod reach;
mod source;
mod wording;

use serde_json::Value;
use support::Folder;

const TRIPLE: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";

/// A folder that holds a lint's examples, `bad.ll` and `good.ll`, and any settings for them.
fn with_example(rule: &str) -> Folder {
    let folder = Folder::new();
    for entry in support::repository("rules/lints").join(rule).read_dir().unwrap() {
        folder.copy(&format!("rules/lints/{rule}/{}", entry.as_ref().unwrap().file_name().display()));
    }
    folder
}

fn findings(folder: &Folder, arguments: &str) -> Vec<Value> {
    let outcome = folder.scratchlint(&format!("lint --format json {arguments}"));
    assert!(outcome.code < 2, "{outcome:#?}");
    outcome.json()["findings"].as_array().unwrap().clone()
}

/// The errors and warnings, each as `level rule`.
fn verdicts(folder: &Folder, arguments: &str) -> Vec<String> {
    let grave = findings(folder, arguments).into_iter().filter(|finding| finding["level"] != "note");
    grave.map(|finding| format!("{} {}", text(&finding["level"]), text(&finding["rule"]))).collect()
}

#[track_caller]
fn finding(folder: &Folder, arguments: &str, rule: &str) -> Value {
    let all = findings(folder, arguments);
    all.iter()
        .find(|finding| finding["rule"] == rule)
        .unwrap_or_else(|| panic!("no {rule} in {all:#?}"))
        .clone()
}

fn explained(folder: &Folder, arguments: &str) -> Value {
    folder.scratchlint(&format!("why --format json {arguments}")).exits(0).json()["kernels"].take()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The numbers that follow `marker` in a compiler's assembly, in order.
fn numbers_after(assembly: &str, marker: &str) -> Vec<u64> {
    assembly.lines().filter_map(|line| line.trim().strip_prefix(marker)?.trim().parse().ok()).collect()
}

/// Instructions that keep `bytes` on the stack.
fn buffer(bytes: u64) -> String {
    format!(
        "%buffer = alloca [{bytes} x i8], align 4, addrspace(5)
        call void asm sideeffect \"; $0\", \"v\"(ptr addrspace(5) %buffer)\n"
    )
}
