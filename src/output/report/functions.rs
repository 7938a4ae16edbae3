//! Each function's frame, flags and inferred attributes.

use std::cmp::Reverse;
use std::io::{self, Write};

use crate::analysis::Report;
use crate::analysis::explain::functions::{FunctionUsage, usages};
use crate::names::short_name;
use crate::output::terminal::{Column, STRONG, TOP_ROWS, escape_controls, paint, write_rest, write_table};
use crate::program::FrameSize;

fn cells(usage: &FunctionUsage<'_>) -> Vec<String> {
    let frame = match usage.function.frame.size {
        FrameSize::Exact(bytes) => bytes.to_string(),
        FrameSize::Estimate(bytes, _) => format!("~{bytes}"),
        FrameSize::Between { least, most: Some(most) } => format!("{least}..{most}"),
        size => format!(">={}", size.bytes()),
    };
    let attribute = |(name, value): (&String, &String)| {
        let name = name.trim_start_matches("amdgpu-");
        if value.is_empty() { name.to_owned() } else { format!("{name}={}", escape_controls(value)) }
    };
    vec![
        short_name(&usage.function.name).into(),
        frame,
        usage.total_bytes.map_or_else(|| "-".to_owned(), |bytes| bytes.to_string()),
        usage.flags().map(|(flag, _)| flag).collect::<Vec<_>>().join("\n"),
        usage.attributes.iter().map(attribute).collect::<Vec<_>>().join("\n"),
    ]
}

pub fn write(report: &Report, all_rows: bool, out: &mut dyn Write) -> io::Result<()> {
    let columns = [
        ("Function", Column::Name),
        ("Frame", Column::Number),
        ("Total", Column::Number),
        ("Flags", Column::Text),
        ("Inferred attributes", Column::Text),
    ];
    let mut left = if all_rows { usize::MAX } else { 2 * TOP_ROWS };
    let mut hidden = 0;
    for unit in &report.units {
        let mut rows = usages(unit);
        rows.sort_by_key(|row| Reverse((row.flags().next().is_some(), row.function.frame.size.bytes())));
        hidden += rows.len().saturating_sub(left);
        rows.truncate(left);
        left -= rows.len();
        if rows.is_empty() {
            continue;
        }
        writeln!(out, "\n{}", paint(STRONG, format!("Functions of {}", escape_controls(&unit.source))))?;
        write_table(&columns, rows.iter().map(cells).collect(), out)?;
        let mut reasons = rows
            .iter()
            .flat_map(|row| row.flags().map(move |(flag, cause)| (&row.function.name, flag, cause)))
            .peekable();
        if reasons.peek().is_some() {
            writeln!(out)?;
        }
        for (name, flag, cause) in reasons {
            writeln!(
                out,
                "{}",
                escape_controls(&format!("{} has {flag}: {}", short_name(name), cause.text()))
            )?;
        }
    }
    write_rest(hidden, "more functions", out)
}
