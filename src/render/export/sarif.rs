//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::annotation::{Annotation, Annotations, Rule};
use crate::render::terminal::escape_controls;
use crate::symbol::demangle;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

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
    annotations: &'a [Annotation<'a>],
    rules: &'a [&'a Rule],
}

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.annotations.iter().map(|annotation| result(annotation, self.rules)))
    }
}

pub fn write(annotations: &Annotations<'_>, out: &mut dyn Write) -> io::Result<()> {
    let rules = Vec::from_iter(annotations.list.iter().map(|found| &found.rule).collect::<BTreeSet<_>>());
    let notification = |level: &str, line: &str| json!({ "level": level, "message": message(&[line]) });
    let errors = annotations.problems.iter().map(|problem| notification("error", &problem.to_string()));
    let notes = annotations.notes.iter().map(|note| notification("note", note));
    let head = json!({
        "tool": { "driver": {
            "name": "scratchlint",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": Value::from_iter(rules.iter().copied().map(descriptor)),
        }},
        // Keeps an upload from one command from closing the alerts of the other.
        "automationDetails": { "id": format!("scratchlint/{}/", annotations.command) },
        "invocations": [{
            "executionSuccessful": annotations.problems.is_empty(),
            "toolExecutionNotifications": Value::from_iter(errors.chain(notes)),
        }],
    });
    let results = Results { annotations: &annotations.list, rules: &rules };
    let log = Log { schema: SCHEMA, version: "2.1.0", runs: [Run { head, results }] };
    serde_json::to_writer_pretty(&mut *out, &log)?;
    writeln!(out)
}

fn descriptor(rule: &Rule) -> Value {
    let mut descriptor = json!({ "id": rule.id, "shortDescription": message(&[&rule.summary]) });
    if let Some(page) = rule.page {
        descriptor["help"] = json!({ "text": page, "markdown": page });
    }
    descriptor
}

fn result(annotation: &Annotation<'_>, rules: &[&Rule]) -> Value {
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
        "partialFingerprints": { "kernel/v1": format!("{}/{target}/{name}", rule.id) },
        "properties": { "name": name, "target": target, "source": annotation.source },
    });
    if annotation.path.len() > 1 {
        let frame = |symbol: &String| json!({ "location": { "logicalLocations": [function(symbol)] } });
        result["stacks"] = json!([{ "frames": Value::from_iter(annotation.path.iter().rev().map(frame)) }]);
    }
    result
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
