//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::annotation::{Annotation, Annotations, Rule, source_file};
use crate::names::{demangle, display_name};
use crate::output::terminal::escape_controls;
use crate::program::Location;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub keeps no more of a run, and rejects a file with over 25,000.
const MOST_RESULTS: usize = 5000;
/// Of a longer call path only the end is drawn, as a run's paths have a limit too.
const MOST_FLOW_STEPS: usize = 100;

const GATE_HELP: &str =
    "`scratchlint why` explains a kernel's figures. `scratchlint gate --update` accepts them.";

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'a str,
    version: &'a str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
struct Run<'a> {
    #[serde(flatten)]
    head: Value,
    results: Results<'a>,
}

/// Made one at a time: as a tree, thousands of call paths would take gigabytes.
struct Results<'a> {
    annotations: &'a Annotations<'a>,
    rules: &'a [&'a Rule],
}

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kept = self.annotations.list.iter().zip(self.annotations.fingerprints()).take(MOST_RESULTS);
        serializer
            .collect_seq(kept.map(|(annotation, fingerprint)| result(annotation, &fingerprint, self.rules)))
    }
}

pub fn write(annotations: &Annotations<'_>, out: &mut dyn Write) -> io::Result<()> {
    let rules = Vec::from_iter(annotations.list.iter().map(|found| &found.rule).collect::<BTreeSet<_>>());
    let notification = |level: &str, line: &str| json!({ "level": level, "message": message(&[line]) });
    let errors = annotations.problems.iter().map(|problem| notification("error", &problem.to_string()));
    let notes = annotations.notes.iter().map(|note| notification("note", note));
    let cut = annotations.list.len().checked_sub(MOST_RESULTS).filter(|&more| more > 0).map(|more| {
        let text = format!("these are the gravest {MOST_RESULTS} results, and {more} more are left out; --format json has all");
        notification("warning", &text)
    });
    // It has no `automationDetails`, which would override the category that the upload is given.
    let head = json!({
        "tool": { "driver": {
            "name": "scratchlint",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": Value::from_iter(rules.iter().copied().map(descriptor)),
        }},
        "invocations": [{
            "executionSuccessful": annotations.problems.is_empty(),
            "toolExecutionNotifications": Value::from_iter(errors.chain(cut).chain(notes)),
        }],
    });
    let results = Results { annotations, rules: &rules };
    let log = Log { schema: SCHEMA, version: "2.1.0", runs: [Run { head, results }] };
    serde_json::to_writer_pretty(&mut *out, &log)?;
    writeln!(out)
}

fn descriptor(rule: &Rule) -> Value {
    let summary = message(&[&rule.summary]);
    let help = rule.page.unwrap_or(GATE_HELP);
    json!({
        "id": rule.id,
        "shortDescription": summary,
        "fullDescription": summary,
        "help": { "text": help, "markdown": help },
    })
}

fn result(annotation: &Annotation<'_>, fingerprint: &str, rules: &[&Rule]) -> Value {
    let Annotation { rule, name, target, .. } = annotation;
    let mut location = json!({ "logicalLocations": [function(name)] });
    if let Some(file) = annotation.file() {
        // A binary has no lines, but code scanning wants a region for every result.
        let mut region =
            json!({ "startLine": annotation.location.map_or(1, |location| location.line.max(1)) });
        if let Some(column) = annotation.location.map(|location| location.column).filter(|&column| column > 0)
        {
            region["startColumn"] = column.into();
        }
        location["physicalLocation"] = json!({ "artifactLocation": { "uri": uri(&file) }, "region": region });
    }
    let mut lines = annotation.lines.clone();
    lines.iter_mut().take(1).for_each(|first| *first += &format!(" ({target})"));
    let mut result = json!({
        "ruleId": rule.id,
        "ruleIndex": rules.partition_point(|known| *known < rule),
        "level": annotation.level.word(),
        "message": message(&lines),
        "locations": [location],
        "partialFingerprints": {
            "kernel/v1": format!("{}/{target}/{name}", rule.id),
            // The only one that GitHub reads. Left to itself it hashes the line, which a binary's results all share.
            "primaryLocationLineHash": fingerprint,
        },
        "properties": { "name": name, "target": target, "source": annotation.source },
    });
    if annotation.path.len() > 1 {
        let frame = |symbol: &String| json!({ "location": { "logicalLocations": [function(symbol)] } });
        result["stacks"] = json!([{ "frames": Value::from_iter(annotation.path.iter().rev().map(frame)) }]);
    }
    let sites = annotation.path.iter().zip(annotation.call_sites);
    let steps = Vec::from_iter(sites.filter_map(|(callee, site)| Some(call_step(callee, site.as_ref()?))));
    if !steps.is_empty() {
        let steps = &steps[steps.len().saturating_sub(MOST_FLOW_STEPS)..];
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps }] }]);
    }
    result
}

fn call_step(callee: &str, site: &Location) -> Value {
    let place = json!({ "artifactLocation": { "uri": uri(&source_file(site)) }, "region": { "startLine": site.line.max(1) } });
    json!({ "location": { "physicalLocation": place, "message": message(&[format!("calls {}", display_name(callee))]) } })
}

fn function(symbol: &str) -> Value {
    json!({ "kind": "function", "decoratedName": symbol, "fullyQualifiedName": demangle(symbol) })
}

/// In a SARIF message, braces are placeholders and `[text](target)` is a link.
fn message(lines: &[impl AsRef<str>]) -> Value {
    let plain = |line: &str| {
        let line = escape_controls(line).replace('{', "{{").replace('}', "}}");
        if line.contains("](") {
            line.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]")
        } else {
            line
        }
    };
    json!({ "text": Vec::from_iter(lines.iter().map(|line| plain(line.as_ref()))).join("\n") })
}

fn uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED))
}
