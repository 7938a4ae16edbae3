//! One self-contained page. The data is embedded as JSON, and the script draws only the rows in view.

mod data;
mod stack;

use std::io::{self, Write};

use crate::analysis::{Options, Report};
use crate::gate::Verdict;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 4] =
    [include_str!("dom.js"), include_str!("table.js"), include_str!("stack.js"), include_str!("page.js")];

pub fn write(
    report: &Report,
    verdict: Option<&Verdict>,
    options: &Options,
    out: &mut dyn Write,
) -> io::Result<()> {
    let json = serde_json::to_string(&data::Page::new(report, verdict, options))?;
    write!(out, "{}", PAGE.replace("/* style */", STYLE))?;
    // With no `<`, nothing in the data can end its element.
    writeln!(out, r#"<script id="data" type="application/json">{}</script>"#, json.replace('<', r"\u003c"))?;
    writeln!(out, "<script>\n\"use strict\";\n{}</script>\n</body>\n</html>", SCRIPTS.concat())
}
