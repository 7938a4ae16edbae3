//! CSV, Markdown, HTML, SARIF, and the reports of GitHub and GitLab. Text from an input stays text in each of them.

mod annotation;
mod csv;
mod github;
mod gitlab;
pub mod html;
mod markdown;
mod sarif;

use std::io::{self, Write};

use annotation::Annotations;

use super::Format;
use crate::analysis::Report;
use crate::commands::gate::Verdict;
use crate::commands::lint::{Finding, Level};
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

/// `lint` as CSV, Markdown, SARIF or GitHub annotations.
pub fn findings(
    format: Format,
    findings: &[Finding],
    report: &Report,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        Format::Csv => csv::findings(findings, out),
        Format::Markdown => markdown::findings(findings, report, out),
        Format::Sarif => sarif::write(&Annotations::of_findings(findings, report), out),
        Format::Github => github::write(&Annotations::of_findings(findings, report), out),
        Format::Gitlab => gitlab::write(&Annotations::of_findings(findings, report), out),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// `gate` as CSV, Markdown, SARIF or GitHub annotations.
pub fn gate(format: Format, verdict: &Verdict, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Csv => csv::changes(verdict, out),
        Format::Markdown => markdown::verdict(verdict, out),
        Format::Sarif => sarif::write(&Annotations::of_verdict(verdict), out),
        Format::Github => github::write(&Annotations::of_verdict(verdict), out),
        Format::Gitlab => gitlab::write(&Annotations::of_verdict(verdict), out),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// A document that holds only an error, in a format of `lint`.
pub fn refusal(format: Format, problem: &Problem, out: &mut dyn Write) -> io::Result<()> {
    findings(format, &[], &Report { problems: vec![problem.clone()], ..Report::default() }, out)
}

/// The count of findings at each level, as a sentence.
fn findings_summary(findings: &[Finding], report: &Report) -> String {
    let counts = [Level::Error, Level::Warning, Level::Note]
        .map(|level| count(findings.iter().filter(|finding| finding.level == level).count(), level.word()));
    let lead = if report.problems.is_empty() { "" } else { "Incomplete: " };
    format!("{lead}{} in {}.", counts.join(", "), count(report.kernels().count(), "kernel"))
}
