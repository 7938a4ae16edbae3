//! Findings for people.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Origin, Renderer, Snippet};
use textwrap::core::Word;
use textwrap::wrap_algorithms::wrap_first_fit;

use super::fold::fold;
use crate::analysis::Report;
use crate::commands::lint::{Finding, Level, LintOptions, not_shown_to_fit};
use crate::names::{display_name, quoted, without_template_arguments};
use crate::output::context::{write_ir_assumptions, write_notes};
use crate::output::excerpt::{Sources, Withheld};
use crate::output::terminal::{BAD, CAUTION, GOOD, escape_controls, paint, width};
use crate::support::phrase::{abridged, count, list};

const GROUPS_PER_LINT: usize = 10;
const WIDEST_NOTE: usize = 98;
/// What the gutter and `= note: ` take.
const NOTE_INDENT: usize = 14;
/// Of a longer call path, this many calls at each end are shown.
const PATH_ENDS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Show {
    Usual,
    /// Notes in full.
    Notes,
    /// Every finding, with no repeats folded.
    All,
}

impl Show {
    pub fn of(asked: &LintOptions, all: bool) -> Self {
        match (all || asked.all, asked.notes) {
            (true, _) => Self::All,
            (false, true) => Self::Notes,
            (false, false) => Self::Usual,
        }
    }
}

pub fn text(findings: &[Finding], report: &Report, show: Show, out: &mut dyn Write) -> io::Result<()> {
    let notes = findings.iter().filter(|finding| finding.level == Level::Note);
    let shows_notes = show >= Show::Notes || are_few(notes);
    let is_shown = |finding: &&Finding| finding.level > Level::Note || shows_notes;
    let renderer = Renderer::styled().term_width(width().unwrap_or(140));
    let mut sources = Sources::of(report);
    write_ir_assumptions(report, out)?;
    let label_of = report.labeller();
    let mut printed = BTreeMap::new();
    let mut held_back = BTreeMap::new();
    for group in fold(findings.iter().filter(is_shown), show == Show::All) {
        let so_far: &mut usize = printed.entry((group[0].rule, group[0].level)).or_default();
        *so_far += 1;
        if *so_far <= GROUPS_PER_LINT || show == Show::All {
            writeln!(
                out,
                "{}\n",
                renderer.render(&[diagnostic(&group, &label_of(&group[0].name), &mut sources)])
            )?;
        } else {
            *held_back.entry(group[0].rule).or_default() += group.len();
        }
    }
    if !held_back.is_empty() {
        writeln!(out, "Not shown: {}; `--all` shows them.", tally(&held_back))?;
    }
    let mut notes = BTreeMap::new();
    findings
        .iter()
        .filter(|finding| !is_shown(finding))
        .for_each(|note| *notes.entry(note.rule).or_default() += 1);
    if !notes.is_empty() {
        writeln!(out, "Notes: {}; `--notes` shows them.", tally(&notes))?;
    }
    summary(findings, report, out)
}

/// A few notes are often the answer, and many would bury it.
fn are_few<'a>(notes: impl Iterator<Item = &'a Finding> + Clone) -> bool {
    const FEW: usize = 3;
    /// More are not worth folding to find out.
    const MOST_REPEATS: usize = 100;
    notes.clone().count() <= MOST_REPEATS && fold(notes, false).len() <= FEW
}

fn tally(by_rule: &BTreeMap<&str, usize>) -> String {
    by_rule.iter().map(|(rule, number)| format!("{number} {rule}")).collect::<Vec<_>>().join(", ")
}

fn summary(findings: &[Finding], report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let kernels = report.kernels().count();
    if kernels == 0 && findings.is_empty() {
        return Ok(());
    }
    write_notes(report, out)?;
    let of_level = |level| findings.iter().filter(|finding| finding.level == level).count();
    let verdict = match (of_level(Level::Error), of_level(Level::Warning)) {
        (0, 0) => paint(GOOD, "No errors or warnings"),
        (0, warnings) => paint(CAUTION, count(warnings, "warning")),
        (errors, 0) => paint(BAD, count(errors, "error")),
        (errors, warnings) => {
            format!("{} and {}", paint(BAD, count(errors, "error")), count(warnings, "warning"))
        }
    };
    write!(out, "{verdict} in {}.", count(kernels, "kernel"))?;
    match not_shown_to_fit(findings, report) {
        0 => {}
        1 => write!(out, " 1 kernel was not shown to fit its stack.")?,
        open => write!(out, " {open} kernels were not shown to fit their stack.")?,
    }
    if let Some(gravest) = findings
        .iter()
        .rev()
        .filter(|finding| finding.level > Level::Note)
        .max_by_key(|finding| finding.level)
    {
        write!(out, " `scratchlint rules {}` explains that lint.", gravest.rule)?;
    }
    writeln!(out)
}

fn diagnostic(group: &[&Finding], label: &str, sources: &mut Sources) -> Group<'static> {
    use annotate_snippets::Level as Kind;
    let finding = group[0];
    let plain = |text: &str| escape_controls(text).into_owned();
    let kind = match finding.level {
        Level::Error => Kind::ERROR,
        Level::Warning => Kind::WARNING,
        Level::Note => Kind::NOTE,
    };
    let title = plain(&format!("{label}: {}", finding.message));
    let mut diagnostic = Group::with_title(kind.primary_title(title).id(finding.rule));
    let place = format!("{} ({})", finding.source, finding.target);
    let place =
        plain(if finding.source.contains(&finding.target.processor) { &finding.source } else { &place });
    let subject = without_template_arguments(&display_name(finding.subject.as_deref().unwrap_or_default()));
    let name = finding.variable.as_deref().unwrap_or(&subject);
    let excerpt = finding.location.as_ref().map(|location| (location, sources.excerpt(location, name)));
    let has_changed = matches!(excerpt, Some((_, Err(Withheld::Changed))));
    diagnostic = match excerpt {
        Some((location, Ok((line, span)))) => diagnostic.element(
            Snippet::source(line.to_owned())
                .path(plain(&location.file))
                .line_start(location.line as usize)
                .annotation(AnnotationKind::Primary.span(span).label(plain(&finding.label))),
        ),
        Some((location, Err(_))) => diagnostic.element(Origin::path(plain(&location.to_string()))),
        None => diagnostic.element(Origin::path(place.clone())),
    };
    let mut lines = Vec::new();
    if has_changed {
        lines.extend(Withheld::Changed.remark().map(|remark| Kind::NOTE.message(remark)));
    }
    lines.extend(finding.location.is_some().then(|| Kind::NOTE.with_name("in").message(place)));
    lines.extend((finding.path.len() > 1).then(|| Kind::NOTE.with_name("path").message(call_path(finding))));
    lines.extend(finding.notes.iter().map(|note| Kind::NOTE.message(wrap(note))));
    lines.extend((group.len() > 1).then(|| Kind::NOTE.message(wrap(&repeats(group)))));
    diagnostic.elements(lines).element(Kind::HELP.message(wrap(&finding.remedy)))
}

/// Breaks a note into lines, but never within `code`, which people copy.
fn wrap(note: &str) -> String {
    let room = width().map_or(WIDEST_NOTE, |columns| columns.saturating_sub(NOTE_INDENT).min(WIDEST_NOTE));
    let note = escape_controls(note);
    let mut in_code = false;
    let words = note.split(|character| {
        in_code ^= character == '`';
        character == ' ' && !in_code
    });
    let spaced: Vec<String> = words.map(|word| format!("{word} ")).collect();
    let words: Vec<Word<'_>> = spaced.iter().map(|word| Word::from(word)).collect();
    let line = |words: &[Word<'_>]| Vec::from_iter(words.iter().map(|word| word.word)).join(" ");
    Vec::from_iter(wrap_first_fit(&words, &[room as f64]).into_iter().map(line)).join("\n")
}

/// On one line, or with a line for each call where their places are known.
fn call_path(finding: &Finding) -> String {
    let has_sites = finding.call_sites.iter().any(Option::is_some);
    let entry = |index: usize| {
        let site =
            finding.call_sites.get(index).and_then(Option::as_ref).map(|site| format!(", called at {site}"));
        escape_controls(&format!("{}{}", display_name(&finding.path[index]), site.unwrap_or_default()))
            .into_owned()
    };
    let entries = abridged((0..finding.path.len()).map(entry).collect(), PATH_ENDS, 0);
    let is_long = entries.iter().map(String::len).sum::<usize>() > 90;
    entries.join(if has_sites || is_long { "\n→ " } else { " → " })
}

fn repeats(group: &[&Finding]) -> String {
    let distinct =
        |of: fn(&Finding) -> String| group.iter().map(|finding| of(finding)).collect::<BTreeSet<_>>();
    let targets = distinct(|finding| finding.target.processor.clone());
    let own = quoted(&group[0].name);
    let others: BTreeSet<String> = group.iter().take(1000).map(|finding| quoted(&finding.name)).collect();
    let others: Vec<String> =
        others.into_iter().filter(|name| *name != own && name.len() < 60).take(2).collect();
    let such_as =
        if others.is_empty() { String::new() } else { format!(", such as {}", others.join(" and ")) };
    let on = match targets.len() {
        1 => String::new(),
        total => format!(", on {}", list(targets.into_iter(), total, 4)),
    };
    let worst = if group.iter().all(|finding| finding.weight == group[0].weight) {
        ""
    } else {
        "; this is the worst"
    };
    format!("{} kernels have this finding{such_as}{on}{worst}", group.len())
}
