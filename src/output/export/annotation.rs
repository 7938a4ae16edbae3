//! Findings and changes in the one shape that code hosts need.

use std::cmp::Reverse;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::findings_summary;
use crate::analysis::Metric;
use crate::commands::gate::{Change, Kind, Verdict, stable_name};
use crate::commands::lint::{self, Finding, Level, Linted};
use crate::names::{display_name, heading_name};
use crate::output::context::first_notes;
use crate::output::gate::words::{advice, cause_line, remarks, summary};
use crate::output::terminal::shorten;
use crate::program::Location;
use crate::support::problem::Problem;
use crate::target::Target;

pub struct Annotations<'a> {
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
    /// For each entry of `path`, where it is called, as far as that is known.
    pub call_sites: &'a [Option<Location>],
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub id: String,
    pub summary: String,
    /// Markdown.
    pub page: Option<&'static str>,
}

impl<'a> Annotations<'a> {
    /// Findings at the level of a note are only counted, unless they were asked for.
    pub fn of_findings(Linted { findings, report, asked, .. }: &'a Linted) -> Self {
        let is_wanted = |finding: &&Finding| finding.level > Level::Note || asked.notes || asked.all;
        Self {
            list: gravest_first(findings.iter().filter(is_wanted).map(Annotation::of_finding)),
            notes: first_notes(report.all_notes()),
            problems: &report.problems,
            summary: findings_summary(findings, report, &[]),
        }
    }

    /// Kernels that came or went are only counted: an annotation asks for attention.
    pub fn of_verdict(verdict: &'a Verdict) -> Self {
        let changes = verdict.changes.iter().filter(|change| change.kind <= Kind::Growth);
        let (outcome, counts) = summary(verdict);
        Self {
            list: gravest_first(changes.map(|change| Annotation::of_change(change, verdict))),
            notes: remarks(verdict).into_iter().chain(advice(verdict)).collect(),
            problems: &verdict.problems,
            summary: format!("{outcome}: {counts}."),
        }
    }

    /// For each of the list, what identifies it from one run to the next, wherever its lines have moved.
    pub fn fingerprints(&self) -> impl Iterator<Item = String> {
        let mut seen: FxHashMap<String, usize> = FxHashMap::default();
        self.list.iter().map(move |Annotation { rule, name, target, .. }| {
            let hash = fingerprint(&format!("{}/{target}/{}", rule.id, stable_name(name)));
            let number = *seen.entry(hash.clone()).and_modify(|number| *number += 1).or_insert(1);
            format!("{hash}:{number}")
        })
    }
}

/// A hash that no release may change, so that an alert outlives an upgrade.
pub fn fingerprint(text: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}

/// Code hosts show only the first so many.
fn gravest_first<'a>(annotations: impl Iterator<Item = Annotation<'a>>) -> Vec<Annotation<'a>> {
    let mut list = Vec::from_iter(annotations);
    list.sort_by_key(|annotation| Reverse(annotation.level));
    list
}

/// It leaves room for the message, which GitHub cuts at 4,096 characters.
const LONGEST_NAME: usize = 200;

fn label(symbol: &str) -> String {
    shorten(&heading_name(symbol), LONGEST_NAME).into_owned()
}

impl<'a> Annotation<'a> {
    fn of_finding(finding: &'a Finding) -> Self {
        let rule = lint::Rule::named(finding.rule);
        let path: Vec<_> = finding
            .path
            .iter()
            .map(|symbol| shorten(&display_name(symbol), LONGEST_NAME).into_owned())
            .collect();
        let mut lines = vec![format!("{}: {}", label(&finding.name), finding.message)];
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
            call_sites: &finding.call_sites,
        }
    }

    fn of_change(change: &'a Change, verdict: &Verdict) -> Self {
        let cause = change.cause.as_ref();
        let mut lines = vec![format!("{}: {}", label(&change.name), change.message)];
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
            call_sites: &[],
        }
    }

    /// The source file, or without debug information the input.
    pub fn file(&self) -> Option<PathBuf> {
        match self.location {
            Some(location) => Some(source_file(location)),
            None => Some(relative(file_within(self.source?).into())),
        }
    }
}

pub fn source_file(location: &Location) -> PathBuf {
    // With -fdebug-prefix-map, the file is relative to the project and not to the compiler's folder.
    let file = Path::new(&*location.file);
    let joined = Path::new(&*location.directory).join(&*location.file);
    relative(if !joined.exists() && file.exists() { file.into() } else { joined })
}

/// Relative to the current folder, if it is within that.
fn relative(path: PathBuf) -> PathBuf {
    // Build systems name sources as `build/../src/k.hip`, which no code host resolves.
    let path = path_clean::clean(path);
    let within = std::env::current_dir().ok().and_then(|folder| Some(path.strip_prefix(folder).ok()?.into()));
    within.unwrap_or(path)
}

fn rule_of(change: &Change) -> Rule {
    let metric = change.metric;
    let (suffix, summary) = match (change.kind, change.budget, metric) {
        (_, Some(_), _) => ("budget", format!("A kernel is over its budget for {metric}")),
        (Kind::Regression, _, Metric::DynamicStack) => {
            ("regression", "A kernel gained a dynamic stack".into())
        }
        (Kind::Regression, ..) => ("regression", format!("A kernel got worse in {metric}")),
        (Kind::Growth, ..) => ("growth", format!("A kernel has more {metric}, which is not gated")),
        _ => ("improvement", format!("A kernel got better in {metric}")),
    };
    Rule { id: format!("{}-{suffix}", metric.name()), summary, page: None }
}

/// The file that a source such as `libm.a(fft.o, gfx90a)` begins with. A path can hold parentheses too.
fn file_within(source: &str) -> &str {
    let mut prefixes =
        std::iter::once(source).chain(source.rmatch_indices('(').map(|(end, _)| &source[..end]));
    prefixes.find(|prefix| Path::new(prefix).is_file()).unwrap_or(source)
}
