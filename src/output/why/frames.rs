//! The deepest path as a tree: each frame with a bar, and what is in it.

use std::io::{self, Write};

use crate::explain::frames::{PathFrame, static_bytes};
use crate::explain::{Explanation, objects};
use crate::names::display_name;
use crate::output::terminal::{CAUTION, FAINT, STRONG, escape_controls, paint, width};
use crate::program::{Location, Placement, StackObject};
use crate::support::phrase::count;

const BAR_COLUMNS: u64 = 16;
const OBJECTS_SHOWN: usize = 4;
/// Of a longer path, this many frames at each end are shown.
const PATH_ENDS: usize = 10;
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
pub fn reason_lines(object: &StackObject) -> Vec<String> {
    const WIDEST: usize = 88;
    let Some(reason) = objects::reason(object) else { return Vec::new() };
    let room = width().map_or(WIDEST, |columns| columns.saturating_sub(40).clamp(30, WIDEST));
    let options =
        textwrap::Options::new(room).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&escape_controls(&format!("it {reason}")), options).into_iter().map(String::from).collect()
}

/// `  file:line`, faint.
pub fn place(location: Option<&Location>) -> String {
    let known = location.filter(|location| location.line > 0);
    known
        .map(|location| format!("  {}", paint(FAINT, escape_controls(&location.to_string()))))
        .unwrap_or_default()
}

/// The rows add up to what the kernel needs.
pub fn write(explanation: &Explanation<'_>, all: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut rows = Rows { total: explanation.kernel.needed.bytes, out };
    let path = &explanation.deepest_path;
    let skipped =
        if all || path.len() <= 2 * PATH_ENDS + 1 { 0..0 } else { PATH_ENDS..path.len() - PATH_ENDS };
    for (depth, frame) in path.iter().enumerate() {
        let indent = "   ".repeat(depth.saturating_sub(1).min(DEEPEST_INDENT));
        if !skipped.contains(&depth) {
            let (branch, stem) = match depth {
                0 => (String::new(), indent),
                _ => (format!("{indent}└─ "), format!("{indent}   ")),
            };
            let stem = stem + if depth + 1 == path.len() { " " } else { "│" };
            write_frame(frame, &branch, &stem, all, &mut rows)?;
        } else if depth == skipped.start {
            let bytes = path[skipped.clone()].iter().map(PathFrame::total_bytes).fold(0, u64::saturating_add);
            let text = format!("{indent}└─ {}; `--all` lists them", count(skipped.len(), "more frame"));
            rows.main(Some(bytes), &text)?;
        }
    }
    if explanation.omitted_bytes > 0 {
        rows.main(Some(explanation.omitted_bytes), "the rest of the path, which is too long to list")?;
    }
    let hidden_bytes = explanation.unlisted_bytes().saturating_sub(explanation.omitted_bytes);
    if hidden_bytes > 0 {
        rows.main(Some(hidden_bytes), "in frames whose size the machine code does not show")?;
    }
    Ok(())
}

/// `branch` leads to its name, and `stem` stands before the lines below that.
fn write_frame(
    frame: &PathFrame<'_>,
    branch: &str,
    stem: &str,
    all: bool,
    rows: &mut Rows<'_>,
) -> io::Result<()> {
    let name = paint(STRONG, escape_controls(&display_name(&frame.function.name)));
    let remarks =
        if frame.remarks.is_empty() { String::new() } else { format!(" ({})", frame.remarks.join("; ")) };
    let place = place(frame.called_at.or(frame.function.location.as_ref()));
    rows.main(frame.is_size_known.then_some(frame.step.bytes), &format!("{branch}{name}{remarks}{place}"))?;
    if !frame.step.leaves_by_tail_call {
        for line in contents(frame, all) {
            rows.under(&format!("{stem} {line}"))?;
        }
        if let Some(line) = frame.beyond_frame() {
            rows.under(&format!("{stem} {}", paint(FAINT, escape_controls(&line))))?;
        }
    }
    if frame.step.repeated_bytes > 0 {
        let text = format!("{stem} its further levels, to the depth in your facts");
        rows.main(Some(frame.step.repeated_bytes), &text)?;
    }
    Ok(())
}

fn contents(frame: &PathFrame<'_>, all: bool) -> Vec<String> {
    let columns = frame.function.frame.size.bytes().to_string().len();
    let objects = frame.objects();
    let shown = if all || objects.len() <= OBJECTS_SHOWN + 1 { objects.len() } else { OBJECTS_SHOWN };
    let (shown, others) = objects.split_at(shown);
    let (mut lines, mut last_reason) = (Vec::new(), Vec::new());
    for object in shown {
        lines.push(object_line(object, columns));
        let reason = reason_lines(object);
        if reason != last_reason {
            lines.extend(reason.iter().map(|line| format!("{:columns$}  {}", "", paint(CAUTION, line))));
        }
        last_reason = reason;
    }
    if !others.is_empty() {
        lines.push(format!("{:>columns$}  {}", static_bytes(others), count(others.len(), "smaller object")));
    }
    let overhead = frame.overhead();
    let words = match &overhead[..] {
        [] => return lines,
        [(_, only)] => (*only).to_owned(),
        parts => Vec::from_iter(parts.iter().map(|(bytes, what)| format!("{what} ({bytes})"))).join(", "),
    };
    let total = overhead.iter().map(|&(bytes, _)| bytes).fold(0, u64::saturating_add);
    lines.push(paint(FAINT, format!("{total:>columns$}  {words}")));
    lines
}

fn object_line(object: &StackObject, columns: usize) -> String {
    let bytes = object.total_bytes().map_or("?".into(), |bytes| bytes.to_string());
    let name = match (object.name.as_str(), &object.type_name) {
        ("", Some(type_name)) => format!("(unnamed {type_name})"),
        ("", None) => "(unnamed)".into(),
        (name, _) => name.into(),
    };
    let name = escape_controls(&name);
    let remark = match object.placement {
        Placement::Dynamic { in_loop: true } => match object.rounds {
            Some(rounds) => &format!(" (allocated {rounds} times in a loop)"),
            None => " (allocated in a loop)",
        },
        Placement::Dynamic { .. } => " (allocated at run time)",
        _ => "",
    };
    format!("{bytes:>columns$}  {name}{remark}{}", place(object.location.as_ref()))
}
