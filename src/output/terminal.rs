//! What all output for people shares: colours, width, tables, and text that cannot act on a terminal.
//!
//! Renderers always write colours; the output stream drops them for pipes and under `NO_COLOR`.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, presets};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const FAINT: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();

/// How many rows a long table shows without `--all`.
pub const TOP_ROWS: usize = 20;

const COLUMN_GAP: u16 = 2;
const NARROWEST_NAME: usize = 12;
const READABLE_NAME: usize = 24;

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Text from an input, with control and direction characters written as escapes.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    let acts = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return text.into();
    }
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// The line under a list that `--all` would lengthen by `hidden` entries.
pub fn write_rest(hidden: usize, what: &str, out: &mut dyn Write) -> io::Result<()> {
    if hidden == 0 {
        return Ok(());
    }
    writeln!(out, "{}", paint(FAINT, format!("... and {hidden} {what}; --all shows them")))
}

/// The columns available: `COLUMNS`, else the terminal's. A pipe has no limit.
pub fn width() -> Option<usize> {
    let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    stated.or_else(|| terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0)))
}

/// Breaks a line between words to fit the terminal, indenting what continues it.
pub fn wrap(line: &str) -> String {
    width().map_or_else(
        || line.to_owned(),
        |columns| textwrap::fill(line, textwrap::Options::new(columns).subsequent_indent("  ")),
    )
}

/// Cuts the middle out of plain text, since names tend to differ at both ends.
pub fn shorten(text: &str, columns: usize) -> Cow<'_, str> {
    if text.width() <= columns {
        return text.into();
    }
    let fitting = |characters: &mut dyn Iterator<Item = char>, mut room: usize| -> Vec<char> {
        let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
        characters.take_while(fits).collect()
    };
    let tail = fitting(&mut text.chars().rev(), columns / 3);
    let head = fitting(&mut text.chars(), columns.saturating_sub(columns / 3 + 1));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

/// Namespaces go first, since most names of one table share them.
fn shorten_name(name: &str, columns: usize) -> Cow<'_, str> {
    if name.width() <= columns {
        return name.into();
    }
    let without_last_word =
        |part: &str| part.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').to_owned();
    let mut bare = String::new();
    for part in name.split_inclusive("::") {
        match part.strip_suffix("::").map(without_last_word) {
            Some(start) if start.len() + "::".len() < part.len() => bare += &start,
            _ => bare += part,
        }
    }
    shorten(&bare, columns).into_owned().into()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    /// Plain text from an input. Its controls are escaped, and it is shortened to fit the terminal.
    Name,
    Text,
    Number,
}

/// Writes a table without borders. Cells other than names may be painted.
pub fn write_table(
    columns: &[(&str, Column)],
    rows: Vec<Vec<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_narrowing_table(columns, columns.len(), rows, out)
}

/// A table whose columns after the first `essential` go if the terminal has no room for them.
pub fn write_narrowing_table(
    columns: &[(&str, Column)],
    essential: usize,
    mut rows: Vec<Vec<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let is_name = |index: usize| columns[index].1 == Column::Name;
    let change_names = |rows: &mut Vec<Vec<String>>, change: &dyn Fn(&str) -> Cow<'_, str>| {
        for (_, cell) in
            rows.iter_mut().flat_map(|row| row.iter_mut().enumerate()).filter(|&(index, _)| is_name(index))
        {
            *cell = change(cell).into_owned();
        }
    };
    change_names(&mut rows, &escape_controls);
    let mut kept = columns.len();
    if let Some(available) = width() {
        let widths = build(columns, &rows).column_max_content_widths();
        let fits = |kept: usize, longest_name: usize| {
            let width = |index: usize| {
                usize::from(widths[index]).min(if is_name(index) { longest_name } else { usize::MAX })
            };
            (0..kept).map(|index| width(index) + usize::from(COLUMN_GAP)).sum::<usize>()
                <= available + usize::from(COLUMN_GAP)
        };
        kept = (essential..=kept).rfind(|&kept| fits(kept, READABLE_NAME)).unwrap_or(essential);
        let longest_name = (NARROWEST_NAME..=available.min(u16::MAX.into()))
            .rfind(|&longest| fits(kept, longest))
            .unwrap_or(NARROWEST_NAME);
        rows.iter_mut().for_each(|row| row.truncate(kept));
        change_names(&mut rows, &|name| shorten_name(name, longest_name));
    }
    writeln!(out, "{}", build(&columns[..kept], &rows).trim_fmt())
}

fn build(columns: &[(&str, Column)], rows: &[Vec<String>]) -> comfy_table::Table {
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING).set_header(columns.iter().map(|(title, _)| paint(STRONG, title)));
    table.add_rows(rows);
    for (column, (_, kind)) in table.column_iter_mut().zip(columns) {
        column.set_padding((0, COLUMN_GAP));
        if *kind == Column::Number {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table
}
