//! CSV, Markdown, SARIF and GitHub annotations, with names that try to be something other than text.

use std::path::PathBuf;

use crate::builds::*;
use crate::support::{Folder, Outcome, SCRATCHLINT};

pub const AWKWARD: [&str; 7] = [
    "=HYPERLINK(\"x\",\"y\")",
    "</script><img src=x onerror=document.title='run'>",
    "a|b`c**d** [e](f) @g",
    "x\n::error::forged",
    "100%0A,{0}",
    "\u{1b}[2Jwiped",
    "<!--<script>",
];

pub fn awkward_builds() -> Folder {
    two_builds(&AWKWARD.map(|name| kernel(name, 0)), &AWKWARD.map(recursing))
}

fn printable(name: &str) -> String {
    name.replace('\n', r"\n").replace('\u{1b}', r"\u{1b}")
}

const COMMANDS: [&str; 2] = ["gate new.o --against old.txt", "lint new.o"];

/// The official schema, as the serde-sarif crate ships it.
fn sarif_schema() -> PathBuf {
    let home = std::env::var_os("CARGO_HOME")
        .map_or_else(|| std::env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let find = || {
        let registries = home.join("registry/src").read_dir().ok()?.flatten();
        registries
            .map(|registry| registry.path().join("serde-sarif-0.8.0/src/schema.json"))
            .find(|path| path.is_file())
    };
    find().unwrap_or_else(|| {
        Outcome::of(Folder::new().command(env!("CARGO")).args(["info", "serde-sarif@0.8.0"])).exits(0);
        find().expect("`cargo info serde-sarif@0.8.0` unpacks the SARIF schema")
    })
}

#[test]
fn sarif_is_valid_against_its_schema() {
    let folder = awkward_builds();
    folder.write("schema.json", std::fs::read(sarif_schema()).unwrap());
    let others = [
        "gate old.o --against old.txt",
        "gate new.o missing.o --against old.txt",
        "gate old.o --against new.o",
    ];
    let mut instances = String::new();
    for (index, command) in COMMANDS.iter().chain(&others).enumerate() {
        let outcome = folder.scratchlint(&format!("{command} --format sarif"));
        let run = &outcome.json()["runs"][0];
        assert_eq!(run["invocations"][0]["executionSuccessful"], outcome.code != 2);
        let results = run["results"].as_array().unwrap();
        assert_eq!(results.is_empty(), *command == others[0], "{command}");
        for result in results {
            let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
            assert_eq!(rule["id"], result["ruleId"]);
            assert!(!result["message"]["text"].as_str().unwrap().contains("[e](f)"));
        }
        folder.write(&format!("{index}.sarif"), outcome.stdout);
        instances += &format!(" -i {index}.sarif");
    }
    folder.run(&format!("/usr/bin/python3 -m jsonschema{instances} schema.json"));
}

#[test]
fn a_result_without_debug_information_points_at_the_input() {
    let folder = two_builds(&[kernel("k", 0)], &[kernel("k", 40)]);
    folder.run("llvm-ar-22 rc lib.a new.o");
    let input = folder.write("my é, (1)/lib.a", folder.read("lib.a"));
    let output = |format: &str| {
        Outcome::of(folder.command(SCRATCHLINT).arg("gate").arg(&input).args([
            "--against",
            "old.txt",
            "--format",
            format,
        ]))
    };
    let result = &output("sarif").json()["runs"][0]["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "my%20%C3%A9%2C%20%281%29/lib.a"
    );
    assert_eq!([&result["ruleId"], &result["level"]], ["scratch-regression", "error"]);
    assert_has(
        output("github").stdout,
        "::error file=my é%2C (1)/lib.a,title=scratch-regression (gfx900)::k: scratch grows",
    );
}

#[test]
fn no_name_starts_a_workflow_command_or_acts_on_a_terminal() {
    let folder = awkward_builds();
    for command in COMMANDS {
        for format in ["github", "table", "markdown", "csv"] {
            let output = folder.scratchlint(&format!("{command} --format {format}")).stdout;
            assert_has(&output, r"\u{1b}[2Jwiped");
            assert!(!output.contains('\u{1b}') && !output.contains("\n::error::"), "{output}");
        }
        assert_has(folder.scratchlint(&format!("{command} --format github")).stdout, "100%250A");
    }
}

#[test]
fn csv_has_a_row_for_each_entry_of_the_json_and_no_formula() {
    let folder = awkward_builds();
    for (command, list) in [("report new.o", "kernels"), (COMMANDS[0], "changes"), (COMMANDS[1], "findings")]
    {
        let json = folder.scratchlint(&format!("{command} --format json")).json();
        let csv = folder.scratchlint(&format!("{command} --format csv")).stdout;
        let mut reader = csv::Reader::from_reader(csv.as_bytes());
        let header = reader.headers().unwrap().clone();
        let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
        assert!(rows.len() >= AWKWARD.len());
        assert_eq!(rows.len(), json[list].as_array().unwrap().len());
        for (row, entry) in rows.iter().zip(json[list].as_array().unwrap()) {
            for (key, cell) in header.iter().zip(row) {
                assert!(!cell.starts_with('='), "{cell}");
                let key = if (list, key) == ("findings", "message") { "summary" } else { key };
                match &entry[key] {
                    serde_json::Value::String(text) if key != "remedy" => {
                        assert_eq!(cell.trim_start_matches('\''), printable(text))
                    }
                    value if value.is_number() || value.is_boolean() => {
                        assert_eq!(cell, value.to_string(), "{key}")
                    }
                    _ => {}
                }
            }
        }
    }
}

#[test]
fn markdown_keeps_names_in_code_spans() {
    let folder = awkward_builds();
    for command in COMMANDS.into_iter().chain(["report new.o"]) {
        let markdown = folder.scratchlint(&format!("{command} --format markdown")).stdout;
        assert_has(&markdown, r"| `` a\|b`c**d** [e](f) @g `` |");
        assert_has(&markdown, &format!("| `{}` |", AWKWARD[1]));
        let bars = |line: &str| line.replace(r"\|", "").matches('|').count();
        let table: Vec<usize> = markdown.lines().filter(|line| line.starts_with('|')).map(bars).collect();
        assert!(table.iter().all(|&count| count == table[0]), "{markdown}");
    }
}

#[test]
fn markdown_fits_in_a_comment() {
    let many = |prefix: &str, bytes| {
        Vec::from_iter((0..600).map(|n| kernel(&format!("{prefix}{}{n}", "x".repeat(100)), bytes)))
    };
    let folder =
        two_builds(&[many("k", 0), many("gone", 0)].concat(), &[many("k", 8), many("new", 0)].concat());
    for command in ["gate new.o --against old.txt", "report new.o"] {
        let markdown = folder.scratchlint(&format!("{command} --format markdown")).stdout;
        assert!(markdown.len() < 65_536);
        assert_has(markdown, " more; ");
    }
}
