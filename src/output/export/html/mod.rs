//! One self-contained page. The data is embedded as JSON, and the script draws only the rows in view.

mod calls;
mod data;
mod listing;
mod panel;
mod shared;

use std::io::{self, Write};

use crate::analysis::{Options, Report};
use crate::commands::advise::Advice;
use crate::commands::diff::Diff;
use crate::commands::gate::Verdict;
use crate::commands::lint::Finding;
use crate::support::problem::Problem;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// Each uses only those before it.
const SCRIPTS: [&str; 10] = [
    include_str!("script/dom.js"),
    include_str!("script/rows.js"),
    include_str!("script/filter.js"),
    include_str!("script/address.js"),
    include_str!("script/table.js"),
    include_str!("script/columns.js"),
    include_str!("script/stack.js"),
    include_str!("script/panel.js"),
    include_str!("script/print.js"),
    include_str!("script/page.js"),
];

pub struct Page<'a> {
    pub job: Job<'a>,
    /// As the user named them.
    pub inputs: Vec<String>,
    pub report: &'a Report,
    pub options: &'a Options,
    pub findings: &'a [Finding],
    /// What `lint` could not have checked, and the command itself does not report.
    pub unchecked: Vec<Problem>,
    pub shows_source: bool,
}

/// The command that the page is for, with what only that has.
pub enum Job<'a> {
    Report,
    Why,
    Lint { fails: bool },
    Advise(&'a Advice),
    Diff { diff: &'a Diff, against: Vec<String> },
    Gate { verdict: &'a Verdict, against: Vec<String> },
}

pub fn write(page: &Page<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut shared = shared::Shared::default();
    let json = serde_json::to_string(&data::Data::new(page, &mut shared))?;
    write!(out, "{}", PAGE.replace("/* style */", STYLE))?;
    for (id, json) in [("data", json), ("shared", shared.into_json())] {
        // With no `<`, nothing in the data can end its element.
        writeln!(
            out,
            r#"<script id="{id}" type="application/json">{}</script>"#,
            json.replace('<', r"\u003c")
        )?;
    }
    writeln!(out, "<script>\n\"use strict\";\n{}</script>\n</body>\n</html>", SCRIPTS.join("\n"))
}
