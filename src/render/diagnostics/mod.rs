//! Findings in the style of a compiler's diagnostics, and as JSON.

mod excerpt;
mod fold;
pub mod pages;
mod text;

use std::io::{self, Write};

use serde::Serialize;
pub use text::{Show, text};

use super::context::UnitJson;
use super::json::{LocationJson, write_document};
use crate::analysis::Report;
use crate::lint::{Finding, Level};
use crate::symbol::demangle;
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

pub fn json(findings: &[Finding], report: &Report, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Body<'a> {
        findings: Vec<FindingJson<'a>>,
        kernels_checked: usize,
        inputs: Vec<UnitJson<'a>>,
        notes: Vec<String>,
    }
    let findings = findings.iter().map(FindingJson::new).collect();
    let body = Body {
        findings,
        kernels_checked: report.kernels().count(),
        inputs: report.units.iter().map(UnitJson::new).collect(),
        notes: report.notes.iter().cloned().chain(report.notes_on_kernels()).collect(),
    };
    write_document(body, &report.problems, out)
}
