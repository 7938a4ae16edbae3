//! CSV, Markdown, HTML, SARIF, and the reports of GitHub and GitLab. Text from an input stays text in each of them.

mod annotation;
mod csv;
mod github;
mod gitlab;
pub mod html;
mod markdown;
mod sarif;
mod short;

use std::io::{self, Write};

use annotation::Annotations;

use super::Format;
use crate::analysis::Report;
use crate::commands::diff::Diff;
use crate::commands::gate::Verdict;
use crate::commands::lint::{Finding, Level, Linted};
use crate::support::phrase::count;
use crate::support::problem::Problem;

/// `report` as CSV or Markdown.
pub fn report(format: Format, report: &Report, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Csv => csv::kernels(report, out),
        Format::Markdown => markdown::kernels(report, out),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// `lint` in any format but a table, JSON or the page.
pub fn findings(format: Format, linted: &Linted, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Csv => csv::findings(&linted.findings, out),
        Format::Markdown => markdown::findings(&linted.findings, &linted.report, out),
        _ => annotate(format, &Annotations::of_findings(linted), out),
    }
}

/// `gate` in any format but a table, JSON or the page.
pub fn gate(format: Format, verdict: &Verdict, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Csv => csv::changes(verdict, out),
        Format::Markdown => markdown::verdict(verdict, out),
        _ => annotate(format, &Annotations::of_verdict(verdict), out),
    }
}

/// `diff` as CSV or Markdown.
pub fn diff(format: Format, diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Csv => csv::rows(diff, out),
        Format::Markdown => markdown::rows(diff, out),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

fn annotate(format: Format, annotations: &Annotations<'_>, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Sarif => sarif::write(annotations, out),
        Format::Github => github::write(annotations, out),
        Format::Gitlab => gitlab::write(annotations, out),
        Format::Short => short::write(annotations, out),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// A document that holds only an error, in a format of `lint`.
pub fn refusal(format: Format, problem: &Problem, out: &mut dyn Write) -> io::Result<()> {
    let report = Report { problems: vec![problem.clone()], ..Report::default() };
    findings(format, &Linted { report, ..Linted::default() }, out)
}

/// The count of findings at each level, as a sentence.
fn findings_summary(findings: &[Finding], report: &Report, unchecked: &[Problem]) -> String {
    let counts = [Level::Error, Level::Warning, Level::Note]
        .map(|level| count(findings.iter().filter(|finding| finding.level == level).count(), level.word()));
    let lead = if report.problems.is_empty() && unchecked.is_empty() { "" } else { "Incomplete: " };
    format!("{lead}{} in {}.", counts.join(", "), count(report.kernels().count(), "kernel"))
}
