//! Findings and changes in the one shape that SARIF and GitHub annotations need.

use std::path::{Path, PathBuf};

use super::findings_summary;
use crate::analysis::Report;
use crate::gate::{Change, Kind, Metric, Verdict};
use crate::lint::{self, Finding, Level};
use crate::problem::Problem;
use crate::program::Location;
use crate::render::context::first_notes;
use crate::render::gate::words::{advice, cause_line, remarks, summary};
use crate::symbol::{demangle, display_name};
use crate::target::Target;

pub struct Annotations<'a> {
    /// `lint` or `gate`.
    pub command: &'static str,
    pub list: Vec<Annotation<'a>>,
    pub notes: Vec<String>,
    pub problems: &'a [Problem],
    pub summary: String,
}

pub struct Annotation<'a> {
    pub rule: Rule,
    pub level: Level,
    pub name: &'a str,
    pub target: &'a Target,
    /// Its lines, none of which names the target.
    pub lines: Vec<String>,
    pub location: Option<&'a Location>,
    pub source: Option<&'a str>,
    pub path: &'a [String],
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub id: String,
    pub summary: String,
    /// Markdown.
    pub page: Option<&'static str>,
}

impl<'a> Annotations<'a> {
    pub fn of_findings(findings: &'a [Finding], report: &'a Report) -> Self {
        Self {
            command: "lint",
            list: findings.iter().map(Annotation::of_finding).collect(),
            notes: first_notes(report.all_notes()),
            problems: &report.problems,
            summary: findings_summary(findings, report),
        }
    }

    /// Kernels that came or went are only counted: an annotation asks for attention.
    pub fn of_verdict(verdict: &'a Verdict) -> Self {
        let changes = verdict.changes.iter().filter(|change| change.kind <= Kind::Improvement);
        let (outcome, counts) = summary(verdict);
        Self {
            command: "gate",
            list: changes.map(|change| Annotation::of_change(change, verdict)).collect(),
            notes: remarks(verdict).into_iter().chain(advice(verdict)).collect(),
            problems: &verdict.problems,
            summary: format!("{outcome}: {counts}."),
        }
    }
}

impl<'a> Annotation<'a> {
    fn of_finding(finding: &'a Finding) -> Self {
        let rule = lint::Rule::named(finding.rule);
        let path: Vec<_> = finding.path.iter().map(|symbol| display_name(symbol)).collect();
        let mut lines = vec![format!("{}: {}", demangle(&finding.name), finding.message)];
        lines.extend((path.len() > 1).then(|| path.join(" → ")));
        lines.extend(finding.notes.iter().cloned());
        lines.extend(finding.remedy.lines().map(str::to_owned));
        Self {
            rule: Rule {
                id: finding.rule.into(),
                summary: rule.map_or(finding.rule, lint::Rule::summary).into(),
                page: rule.map(lint::Rule::page),
            },
            level: finding.level,
            name: &finding.name,
            target: &finding.target,
            lines,
            location: finding.location.as_ref(),
            source: Some(&finding.source),
            path: &finding.path,
        }
    }

    fn of_change(change: &'a Change, verdict: &Verdict) -> Self {
        let cause = change.cause.as_ref();
        let mut lines = vec![format!("{}: {}", demangle(&change.name), change.message)];
        lines.extend(cause.map(cause_line));
        Self {
            rule: rule_of(change),
            level: if verdict.fails_on(change) { Level::Error } else { Level::Note },
            name: &change.name,
            target: &change.target,
            lines,
            location: cause.and_then(|cause| cause.location.as_ref()).or(change.location.as_ref()),
            source: change.source.as_deref(),
            path: cause.map_or(&[], |cause| &cause.path),
        }
    }

    /// The source file, or without debug information the input: relative to the current folder if within it.
    pub fn file(&self) -> Option<PathBuf> {
        let path = match self.location {
            Some(location) => {
                // With -fdebug-prefix-map, the file is relative to the project and not to the compiler's folder.
                let (file, joined) =
                    (Path::new(&*location.file), Path::new(&*location.directory).join(&*location.file));
                if !joined.exists() && file.exists() { file.into() } else { joined }
            }
            None => file_within(self.source?).into(),
        };
        // Build systems name sources as `build/../src/k.hip`, which no code host resolves.
        let path = path_clean::clean(path);
        let within =
            std::env::current_dir().ok().and_then(|folder| Some(path.strip_prefix(folder).ok()?.into()));
        Some(within.unwrap_or(path))
    }
}

fn rule_of(change: &Change) -> Rule {
    let metric = change.metric;
    let (suffix, summary) = match (change.kind, change.budget, metric) {
        (_, Some(_), _) => ("budget", format!("A kernel is over its budget for {metric}")),
        (Kind::Regression, _, Metric::DynamicStack) => {
            ("regression", "A kernel gained a dynamic stack".into())
        }
        (Kind::Regression, ..) => ("regression", format!("A kernel got worse in {metric}")),
        _ => ("improvement", format!("A kernel got better in {metric}")),
    };
    Rule { id: format!("{}-{suffix}", metric.name()), summary, page: None }
}

/// The file that a source such as `libm.a(fft.o, gfx90a)` begins with. A path can hold parentheses too.
fn file_within(source: &str) -> &str {
    let mut prefixes = source.rmatch_indices('(').map(|(end, _)| &source[..end]);
    prefixes
        .find(|prefix| Path::new(prefix).is_file())
        .filter(|_| !Path::new(source).is_file())
        .unwrap_or(source)
}
