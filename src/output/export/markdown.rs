//! Markdown for a pull request. Long lists are cut, so that it fits in a comment.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::findings_summary;
use crate::analysis::{Kernel, Metric, Report, Unit};
use crate::commands::diff::Diff;
use crate::commands::gate::{Kind, Trend, Verdict};
use crate::commands::lint::Finding;
use crate::names::heading_name;
use crate::output::columns::{TYPESET, cell_text, is_number, shown_for};
use crate::output::context::assumptions;
use crate::output::diff;
use crate::output::gate::words::{Folded, advice, cause_line, folded, remarks, summary};
use crate::output::terminal::{escape_controls, shorten};
use crate::support::phrase::count;
use crate::support::problem::Problem;

// GitHub refuses a comment of more than 65,536 characters. These keep every document below that.
const MAIN_LIST_BYTES: usize = 30_000;
const OTHER_LIST_BYTES: usize = 5_000;
const NAME_COLUMNS: usize = 120;
const SENTENCE_COLUMNS: usize = 600;

pub fn kernels(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let kernels = report.in_order();
    let with = |has: fn(&Kernel) -> bool| kernels.iter().filter(|(_, kernel)| has(kernel)).count();
    writeln!(out, "### scratchlint report\n")?;
    writeln!(
        out,
        "{}: {} with scratch, {} with a dynamic stack.",
        count(kernels.len(), "kernel"),
        with(|kernel| kernel.reported.scratch_bytes > 0),
        with(|kernel| kernel.reported.has_dynamic_stack()),
    )?;
    write_problems(&report.problems, out)?;
    let metrics = shown_for(kernels.iter().map(|&(_, kernel)| kernel));
    let titles: String = metrics.iter().map(|metric| format!(" {} |", metric.figure().title)).collect();
    let alignments: String =
        metrics.iter().map(|&metric| if is_number(metric) { "--:|" } else { "---|" }).collect();
    let header = format!("| Kernel | Target |{titles}\n|---|---|{alignments}\n");
    let rows = kernels.iter().map(|(unit, kernel)| kernel_row(unit, kernel, &metrics));
    write_list(&header, rows, MAIN_LIST_BYTES, out)?;
    let bases: BTreeSet<String> = report.units.iter().map(assumptions).collect();
    let remarks: Vec<String> =
        bases.into_iter().chain(report.all_notes().into_iter().map(|note| note.text)).collect();
    write_list("", remarks.iter().map(|note| bullet(note)), OTHER_LIST_BYTES, out)
}

fn kernel_row(unit: &Unit, kernel: &Kernel, metrics: &[Metric]) -> String {
    let configuration = kernel.configuration.map(|options| format!(" {}", code(&options.to_string())));
    let mut cells =
        vec![name(&kernel.name) + &configuration.unwrap_or_default(), code(&unit.target.to_string())];
    for &metric in metrics {
        let text = cell_text(metric, kernel, TYPESET);
        cells.push(if (metric.figure().is_alarming)(kernel) { format!("**{text}**") } else { text });
    }
    row(&cells)
}

pub fn findings(findings: &[Finding], report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "### scratchlint lint\n\n{}", findings_summary(findings, report, &[]))?;
    write_problems(&report.problems, out)?;
    let mut gravest_first = Vec::from_iter(findings);
    gravest_first.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    let rows = gravest_first.into_iter().map(|finding| {
        let place = finding.location.as_ref().map(|location| format!(" at {}", code(&location.to_string())));
        row(&[
            finding.level.word().into(),
            code(finding.rule),
            name(&finding.name),
            code(&finding.target.to_string()),
            prose(&finding.message) + &place.unwrap_or_default(),
            prose(&finding.remedy.replace('\n', " ")),
        ])
    });
    write_list(
        "| Level | Rule | Kernel | Target | Finding | Remedy |\n|---|---|---|---|---|---|\n",
        rows,
        MAIN_LIST_BYTES,
        out,
    )?;
    write_list("", report.all_notes().iter().map(|note| bullet(&note.text)), OTHER_LIST_BYTES, out)
}

pub fn verdict(verdict: &Verdict, out: &mut dyn Write) -> io::Result<()> {
    let (outcome, counts) = summary(verdict);
    writeln!(out, "### scratchlint gate\n\n**{outcome}:** {counts}.")?;
    write_problems(&verdict.problems, out)?;
    for (kind, title, room) in [
        (Kind::Regression, "Regressions", MAIN_LIST_BYTES),
        (Kind::Growth, "More spills, not gated", OTHER_LIST_BYTES),
        (Kind::Improvement, "Improvements", OTHER_LIST_BYTES),
        (Kind::Added, "Added", OTHER_LIST_BYTES),
        (Kind::Removed, "Removed", OTHER_LIST_BYTES),
    ] {
        let header = format!("#### {title}\n\n| Kernel | Targets | Change |\n|---|---|---|\n");
        write_list(&header, folded(verdict, kind).iter().map(change_row), room, out)?;
    }

    write_list("#### Notes\n\n", remarks(verdict).iter().map(|note| bullet(note)), OTHER_LIST_BYTES, out)?;
    advice(verdict).map_or(Ok(()), |advice| writeln!(out, "\n{}", prose(&advice)))
}

pub fn rows(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let summary = diff::summary(&diff.rows, diff.problems().is_empty());
    writeln!(out, "### scratchlint diff\n\n{summary}")?;
    write_problems(diff.problems(), out)?;
    let rows = Vec::from_iter(&diff.rows.changed);
    let metrics = diff::telling_metrics(&rows);
    let titles: String = metrics.iter().map(|&metric| format!(" {} |", diff::title(metric))).collect();
    let header = format!(
        "| Kernel | Target | Change |{titles} Code |\n|---|---|---|{}--:|\n",
        "--:|".repeat(metrics.len())
    );
    let lines = rows.iter().map(|changed| {
        let name = diff::name_of(changed, [&diff.new, &diff.old]);
        let mut cells = vec![code(&shorten(&name, NAME_COLUMNS)), code(&changed.target.to_string())];
        cells.push(changed.trend().map_or("", Trend::word).into());
        cells.extend(metrics.iter().map(|&metric| diff::figure(changed, metric)));
        cells.push(diff::code_size(changed));
        row(&cells)
    });
    write_list(&header, lines, MAIN_LIST_BYTES, out)?;
    write_list("", diff.notes().iter().map(|note| bullet(&note.text)), OTHER_LIST_BYTES, out)
}

fn change_row(entry: &Folded<'_>) -> String {
    let cause = entry.change.cause.as_ref().map(|cause| format!("<br>{}", prose(&cause_line(cause))));
    let change = prose(&entry.change.message) + &cause.unwrap_or_default();
    row(&[name(&entry.change.name), code(&entry.target_list()), change])
}

fn write_problems(problems: &[Problem], out: &mut dyn Write) -> io::Result<()> {
    write_list(
        "#### Errors\n\n",
        problems.iter().map(|problem| bullet(&problem.to_string())),
        OTHER_LIST_BYTES,
        out,
    )
}

/// Writes as many of `lines` as fit in `room` bytes, under `header`, and counts the rest.
fn write_list(
    header: &str,
    lines: impl ExactSizeIterator<Item = String>,
    mut room: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut left = lines.len();
    if left > 0 {
        write!(out, "\n{header}")?;
    }
    for line in lines {
        let Some(rest) = room.checked_sub(line.len() + 1) else {
            return writeln!(out, "\n… and {left} more; `--format json` lists them all.");
        };
        writeln!(out, "{line}")?;
        (room, left) = (rest, left - 1);
    }
    Ok(())
}

fn row(cells: &[String]) -> String {
    let cells: Vec<String> = cells.iter().map(|cell| cell.replace('|', r"\|")).collect();
    format!("| {} |", cells.join(" | "))
}

fn bullet(text: &str) -> String {
    format!("- {}", prose(text))
}

fn name(symbol: &str) -> String {
    code(&shorten(&heading_name(symbol), NAME_COLUMNS))
}

/// A code span, within which nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    // Parsers differ on a backslash before a table's escaped bar, so it is kept away from it.
    let text = escape_controls(text).replace(r"\|", r"\ |");
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let padding = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A sentence that may hold names. Its `quoted` parts, and any word that could act, become code.
fn prose(text: &str) -> String {
    let is_plain = |word: &str| {
        word.chars().all(|c| c.is_alphanumeric() || ".,;:()'\"%=+-/→…".contains(c))
            && !word.trim_end_matches(':').contains(':')
            && !word.to_lowercase().contains("www.")
    };
    let word = |word: &str| if is_plain(word) { word.to_owned() } else { code(word) };
    let part = |(position, part): (usize, &str)| match position % 2 {
        1 if !part.is_empty() => code(part),
        _ => Vec::from_iter(part.split(' ').map(word)).join(" "),
    };
    shorten(text, SENTENCE_COLUMNS).split('`').enumerate().map(part).collect()
}
