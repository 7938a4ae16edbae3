//! The list of lints, and each one's page.

use std::io::{self, Write};

use crate::commands::lint::{RULES, Rule};
use crate::output::terminal::{Column, STRONG, paint, write_table};

pub fn table(out: &mut dyn Write) -> io::Result<()> {
    let rows =
        RULES.iter().map(|rule| vec![rule.name.into(), rule.level.word().into(), rule.summary().into()]);
    write_table(
        &[("Lint", Column::Text), ("Level", Column::Text), ("Finds", Column::Text)],
        rows.collect(),
        out,
    )?;
    writeln!(out, "\n`scratchlint rules NAME` explains one, with examples.")
}

/// Markdown, which reads well enough as it is.
pub fn page(rule: &Rule, out: &mut dyn Write) -> io::Result<()> {
    let page = rule.page();
    let level = rule.level.word();
    let examples = [("Bad", rule.bad_example), ("Good", rule.good_example)]
        .map(|(title, code)| format!("\n## {title} example\n\n```llvm\n{code}```\n"))
        .concat();
    for line in format!("{page}\nDefault level: {level}.\n{examples}").lines() {
        writeln!(out, "{}", if line.starts_with('#') { paint(STRONG, line) } else { line.to_owned() })?;
    }
    Ok(())
}
