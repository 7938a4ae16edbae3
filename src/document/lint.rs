//! The documents of `lint` and `rules`.

use serde::Serialize;

use super::parts::{LocationJson, NotesJson, UnitJson, document};
use crate::commands::Linted;
use crate::commands::lint::{Finding, Level, Rule};
use crate::names::demangle;
use crate::target::Target;

#[derive(Serialize)]
struct FindingJson<'a> {
    rule: &'a str,
    level: Level,
    name: &'a str,
    demangled: std::borrow::Cow<'a, str>,
    target: &'a Target,
    source: &'a str,
    /// `summary`, `notes` and `remedy` in one text.
    message: String,
    summary: &'a str,
    notes: &'a [String],
    remedy: &'a str,
    location: Option<LocationJson<'a>>,
    path: &'a [String],
}

impl<'a> FindingJson<'a> {
    fn new(finding: &'a Finding) -> Self {
        let notes: String = finding.notes.iter().map(|note| format!("\nnote: {note}")).collect();
        Self {
            rule: finding.rule,
            level: finding.level,
            name: &finding.name,
            demangled: demangle(&finding.name),
            target: &finding.target,
            source: &finding.source,
            message: format!("{}{notes}\nhelp: {}", finding.message, finding.remedy),
            summary: &finding.message,
            notes: &finding.notes,
            remedy: &finding.remedy,
            location: finding.location.as_ref().map(LocationJson),
            path: &finding.path,
        }
    }
}

pub fn lint(Linted { findings, report, .. }: &Linted) -> impl Serialize {
    #[derive(Serialize)]
    struct Body<'a> {
        findings: Vec<FindingJson<'a>>,
        kernels_checked: usize,
        inputs: Vec<UnitJson<'a>>,
        #[serde(flatten)]
        notes: NotesJson,
    }
    let findings = findings.iter().map(FindingJson::new).collect();
    let body = Body {
        findings,
        kernels_checked: report.kernels().count(),
        inputs: report.units.iter().map(UnitJson::new).collect(),
        notes: NotesJson::new(report.notes.iter().chain(&Vec::from_iter(report.notes_on_kernels()))),
    };
    document(body, &report.problems)
}

pub fn rules(rules: &[Rule]) -> impl Serialize {
    #[derive(Serialize)]
    struct Entry {
        name: &'static str,
        level: Level,
        group: Option<&'static str>,
        summary: &'static str,
        page: &'static str,
    }
    #[derive(Serialize)]
    struct Body {
        rules: Vec<Entry>,
    }
    let entry = |rule: &Rule| Entry {
        name: rule.name,
        level: rule.level,
        group: rule.group(),
        summary: rule.summary(),
        page: rule.page(),
    };
    document(Body { rules: rules.iter().map(entry).collect() }, &[])
}
