//! The links, options, keys and tables that the pages refer to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use regex::Regex;
use serde_json::Value;

use crate::support::{Folder, repository};
use crate::{Page, files_under};

fn captures<'a>(pattern: &'static str, text: &'a str) -> Vec<&'a str> {
    static COMPILED: Mutex<BTreeMap<&str, Arc<Regex>>> = Mutex::new(BTreeMap::new());
    let regex = COMPILED
        .lock()
        .unwrap()
        .entry(pattern)
        .or_insert_with(|| Regex::new(pattern).unwrap().into())
        .clone();
    regex.captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

/// As GitHub makes them.
fn anchors(page: &Page) -> Vec<String> {
    let anchor = |heading: &str| {
        heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    captures(r"(?m)^#+ (.*)", &page.text).into_iter().map(anchor).collect()
}

#[test]
fn links_lead_somewhere() {
    for page in Page::all() {
        for link in page.prose().flat_map(|prose| captures(r"\]\(([^):]+)\)", prose)) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let leads_there = target.exists()
                && (anchor.is_empty() || anchors(&Page::at(target)).iter().any(|known| known == anchor));
            assert!(leads_there, "{}: {link}", page.path.display());
        }
    }
}

#[test]
fn the_options_in_the_manual_are_those_of_the_program() {
    // Those of clang, cargo and the benchmarks.
    let of_others = ["--offload-device-only", "--traits", "--no-default-features", "--workspace"];
    let man = Folder::new().scratchlint("man").exits(0).stdout.replace(r"\-", "-");
    let real: BTreeSet<&str> = captures(r"\\fB(--[a-z-]+)", &man).into_iter().collect();
    let pages = Page::all();
    let mentioned: BTreeSet<&str> =
        pages.iter().flat_map(Page::spans).flat_map(|span| captures(r"^(--[a-z-]+)", span)).collect();
    assert_eq!(
        Vec::from_iter(mentioned.difference(&real).filter(|option| !of_others.contains(option))),
        [&""; 0]
    );
    let is_documented = |option: &&&str| {
        ["--help", "--version"].contains(option)
            || pages.iter().any(|page| page.text.contains(**option))
            || **option == "--output"
    };
    assert_eq!(Vec::from_iter(real.iter().filter(|option| !is_documented(option))), [&""; 0]);
}

fn add_keys(value: &Value, keys: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_keys(item, keys)),
        Value::Object(fields) => {
            keys.extend(fields.keys().cloned());
            fields
                .iter()
                .filter(|(key, _)| *key != "attributes")
                .for_each(|(_, field)| add_keys(field, keys));
        }
        _ => {}
    }
}

#[test]
fn every_json_key_is_documented() {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.ll");
    folder.copy("rules/lints/stack-overflow/bad.ll");
    folder.write("spills.ll", std::fs::read(repository("rules/lints/likely-spill/bad.ll")).unwrap());
    let mut keys = BTreeSet::new();
    for command in [
        "report demo.ll --functions",
        "why demo.ll bad.ll absent.ll",
        "why spills.ll --measure --pressure",
        "why spills.ll",
        "advise spills.ll",
        "lint demo.ll",
        "compare demo.ll",
        "fix demo.ll -o fixed.ll",
        "baseline bad.ll -o kept",
        "gate demo.ll --against kept",
        "rules",
    ] {
        add_keys(&folder.scratchlint(&format!("{command} --format json")).json(), &mut keys);
    }
    let page = Page::named("docs/formats.md");
    // A key by itself, or several in braces. A word in a command or an option does not count.
    let is_key = Regex::new(r"^(\w+|\[?\{[\w, ]+\}\]?)$").unwrap();
    let documented: BTreeSet<&str> =
        page.spans().filter(|span| is_key.is_match(span)).flat_map(|span| captures(r"(\w+)", span)).collect();
    assert!(keys.len() > 100);
    assert_eq!(Vec::from_iter(keys.iter().filter(|key| !documented.contains(key.as_str()))), [""; 0]);
}

#[test]
fn the_table_of_lints_is_the_programs() {
    let rules = Folder::new().scratchlint("rules --format json").exits(0).json();
    let row = |rule: &Value| {
        let [name, level, summary] = ["name", "level", "summary"].map(|key| rule[key].as_str().unwrap());
        format!(
            "| [`{name}`](../rules/lints/{name}/README.md) | {level} | {} |\n",
            summary.trim_end_matches('.')
        )
    };
    let table: String = rules["rules"].as_array().unwrap().iter().map(row).collect();
    assert!(Page::named("docs/lint.md").text.contains(&table), "docs/lint.md should have:\n{table}");
}

#[test]
fn the_model_says_what_it_copies() {
    let constant =
        Regex::new(r"(?m)((?:^ *///.*\n)*)(?: *#\[cfg.*\n)? *(?:pub\S* )?const ([A-Z_]+): [^S]").unwrap();
    let mark = Regex::new(r"^ */// (ABI|Upstream|Empirical|Limit)\b").unwrap();
    let mut constants = 0;
    for path in files_under("src/model") {
        let source = std::fs::read_to_string(&path).unwrap();
        assert!(source.contains("//! Upstream"), "{} does not name its part of LLVM", path.display());
        for found in constant.captures_iter(&source) {
            assert!(mark.is_match(&found[1]), "{}: {} has no mark", path.display(), &found[2]);
            constants += 1;
        }
    }
    assert!(constants > 30);
}

#[test]
fn a_module_imports_only_from_the_layers_above_its_own() {
    let page = Page::named("docs/architecture.md");
    let rows = captures(r"(?m)^\| (`[a-z`, ]+`) \|", page.text.split_once("| Elsewhere |").unwrap().0);
    let layer = |module: &str| rows.iter().position(|row| row.contains(&format!("`{module}`")));
    let mut imports = 0;
    for path in files_under("src").filter(|path| path.extension().is_some_and(|ending| ending == "rs")) {
        let within = path.strip_prefix(repository("src")).unwrap().to_str().unwrap();
        let module = within.split(['/', '.']).next().unwrap();
        if ["lib", "bin", "fuzzing"].contains(&module) {
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        let named = captures(r"\bcrate::(\w+|\{[^}]*\})", &source)
            .into_iter()
            .flat_map(|names| captures(r"(\w+)", names));
        for other in named.filter(|other| *other != module) {
            assert!(
                layer(other).is_some_and(|above| Some(above) < layer(module)),
                "{within} imports {other}"
            );
            imports += 1;
        }
    }
    assert!(imports > 300);
}
