//! Builds code objects, and reads the compiler's own account of them.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::Value;

use crate::support::{Folder, Outcome};

/// Each function's callees in order. `None` is a call through a pointer.
pub type Calls = BTreeMap<String, Vec<Option<String>>>;

pub const TRIPLE: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";

/// Compiles `NAME.ll` to `NAME.o` and links `NAME.so`. Returns the calls in the final machine IR.
pub fn build(folder: &Folder, llc: &str, name: &str) -> Calls {
    let line = format!("{llc} -filetype=obj -print-after=branch-relaxation {name}.ll -o {name}.o");
    let mut words = line.split_whitespace();
    let listing = Outcome::of(folder.command(words.next().unwrap()).args(words)).exits(0).stderr;
    folder.run(&format!("ld.lld-22 -shared {name}.o -o {name}.so"));

    let mut calls = Calls::new();
    for function in listing.split("# Machine code for function ").skip(1) {
        let sites = function.lines().filter(|line| line.contains("SI_CALL") || line.contains("SI_TCRETURN"));
        let callee = |line: &str| Some(line.split_once('@')?.1.split(',').next()?.to_owned());
        calls.insert(function.split(':').next().unwrap().to_owned(), sites.map(callee).collect());
    }
    calls
}

/// The frames in `llc-22`'s assembly for `NAME.ll`.
pub fn frames(folder: &Folder, llc: &str, name: &str) -> BTreeMap<String, u64> {
    let assembly = folder.run(&format!("{llc} {name}.ll -o -"));
    let own = Regex::new(r"\.set (?:\.L)?(\S+)\.private_seg_size, (\d+)").unwrap();
    own.captures_iter(&assembly).map(|found| (found[1].to_owned(), found[2].parse().unwrap())).collect()
}

pub fn report(folder: &Folder, file: &str) -> Value {
    folder.scratchlint(&format!("report --functions --format json {file}")).exits(0).json()
}

pub fn why(folder: &Folder, file: &str) -> Value {
    folder.scratchlint(&format!("why --format json {file}")).exits(0).json()
}

pub fn entries(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).iter()
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// The calls that scratchlint finds in `file`. Functions that have no symbol get theirs from `unstripped`.
pub fn recovered_calls(folder: &Folder, file: &str, unstripped: &str) -> Calls {
    let symbols = folder.run(&format!("llvm-nm-22 --defined-only {unstripped}"));
    let names: BTreeMap<String, &str> = (symbols.lines().map(|line| line.split(' ').collect::<Vec<_>>()))
        .filter(|fields| fields[1] == "t")
        .map(|fields| (format!("fn_0x{}", fields[0].trim_start_matches('0')), fields[2]))
        .collect();
    let name = |value: &Value| value.as_str().map(|name| names.get(name).unwrap_or(&name).to_string());
    let report = report(folder, file);
    let calls = |function: &Value| entries(&function["calls"]).map(name).collect();
    entries(&report["functions"])
        .map(|function| (name(&function["name"]).unwrap(), calls(function)))
        .collect()
}

/// The kinds of a kernel's causes, each once.
pub fn kinds(kernel: &Value) -> Vec<String> {
    let mut kinds: Vec<_> = entries(&kernel["causes"]).map(|cause| text(&cause["kind"])).collect();
    kinds.sort();
    kinds.dedup();
    kinds
}
