//! The deepest path as a tree: each frame with a bar, and what is in it.

use std::io::{self, Write};

use crate::analysis::explain::rows::{Part, Step};
use crate::output::terminal::{CAUTION, FAINT, STRONG, escape_controls, paint, width};
use crate::program::Location;

const BAR_COLUMNS: u64 = 16;
const DEEPEST_INDENT: usize = 10;

/// Writes the rows of a breakdown, with bars in proportion to `total`.
pub struct Rows<'a> {
    pub total: u64,
    pub out: &'a mut dyn Write,
}

impl Rows<'_> {
    /// `text` must have its controls escaped. Without `bytes`, the size is unknown.
    pub fn main(&mut self, bytes: Option<u64>, text: &str) -> io::Result<()> {
        let number = bytes.map_or("?".into(), |bytes| bytes.to_string());
        writeln!(self.out, "  {number:>8}  {}  {text}", bar(bytes.unwrap_or(0), self.total))
    }

    pub fn under(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "{:1$}{text}", "", BAR_COLUMNS as usize + 14)
    }
}

/// Always as wide, and filled in proportion.
pub fn bar(amount: u64, total: u64) -> String {
    let share = u128::from(amount) * u128::from(BAR_COLUMNS * 8);
    let eighths = share.div_ceil(total.max(1).into()).min((BAR_COLUMNS * 8).into()) as usize;
    let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    format!("{bar:<0$}", BAR_COLUMNS as usize)
}

/// Why an object is in memory, in lines that fit under it.
pub fn reason_lines(part: &Part<'_>) -> Vec<String> {
    const WIDEST: usize = 88;
    let Some(reason) = &part.reason else { return Vec::new() };
    let room = width().map_or(WIDEST, |columns| columns.saturating_sub(40).clamp(30, WIDEST));
    let options =
        textwrap::Options::new(room).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&escape_controls(reason), options).into_iter().map(|line| paint(CAUTION, line)).collect()
}

/// `  file:line`, faint.
pub fn place(location: Option<&Location>) -> String {
    let known = location.filter(|location| location.line > 0);
    known
        .map(|location| format!("  {}", paint(FAINT, escape_controls(&location.to_string()))))
        .unwrap_or_default()
}

/// Its name, its words and its place.
pub fn label(part: &Part<'_>) -> String {
    let text = format!("{}{}", part.name.as_deref().unwrap_or_default(), part.words);
    format!("{}{}", escape_controls(&text), place(part.location))
}

pub fn write(steps: &[Step<'_>], rows: &mut Rows<'_>) -> io::Result<()> {
    let last_frame = steps.iter().rposition(|step| step.size.is_some()).unwrap_or(0);
    for (depth, step) in steps.iter().enumerate() {
        let indent = "   ".repeat(depth.saturating_sub(1).min(DEEPEST_INDENT));
        let is_callee = (1..=last_frame).contains(&depth);
        let branch = if is_callee { format!("{indent}└─ ") } else { String::new() };
        if step.size.is_none() {
            rows.main(Some(step.bytes), &format!("{branch}{}", step.name))?;
            continue;
        }
        let mut stem = if is_callee { format!("{indent}   ") } else { indent };
        stem.push(if depth == last_frame { ' ' } else { '│' });
        write_frame(step, &branch, &stem, rows)?;
    }
    Ok(())
}

/// `branch` leads to its name, and `stem` stands before the lines below that.
fn write_frame(step: &Step<'_>, branch: &str, stem: &str, rows: &mut Rows<'_>) -> io::Result<()> {
    let name = paint(STRONG, escape_controls(&step.name));
    let remarks =
        if step.remarks.is_empty() { String::new() } else { format!(" ({})", step.remarks.join("; ")) };
    let bytes = step.is_size_known.then_some(step.bytes);
    rows.main(bytes, &format!("{branch}{name}{remarks}{}", place(step.location)))?;
    for line in contents(step) {
        rows.under(&format!("{stem} {line}"))?;
    }
    if let Some((bytes, words)) = step.further_levels {
        rows.main(Some(bytes), &format!("{stem} {words}"))?;
    }
    Ok(())
}

fn contents(step: &Step<'_>) -> Vec<String> {
    let columns = step.size.map_or(0, |size| size.bytes()).to_string().len();
    let mut lines = Vec::new();
    let mut last_reason = &None;
    for object in &step.objects {
        let bytes = object.bytes.map_or("?".into(), |bytes| bytes.to_string());
        lines.push(format!("{bytes:>columns$}  {}", label(object)));
        if object.reason != *last_reason {
            lines.extend(reason_lines(object).iter().map(|line| format!("{:columns$}  {line}", "")));
        }
        last_reason = &object.reason;
    }
    let words = match &step.overhead[..] {
        [(_, only)] => (*only).to_owned(),
        parts => Vec::from_iter(parts.iter().map(|(bytes, what)| format!("{what} ({bytes})"))).join(", "),
    };
    if !words.is_empty() {
        let total = step.overhead.iter().map(|&(bytes, _)| bytes).fold(0, u64::saturating_add);
        lines.push(paint(FAINT, format!("{total:>columns$}  {words}")));
    }
    lines.extend(step.beyond.iter().map(|line| paint(FAINT, escape_controls(line))));
    lines
}
