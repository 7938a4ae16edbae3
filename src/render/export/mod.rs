//! CSV, Markdown, HTML, SARIF and GitHub annotations.

use std::io::{self, Write};

use super::Format;
use crate::analysis::{Options, Report};
use crate::lint::Finding;

/// `report` as CSV, Markdown or HTML, and `why` as HTML.
pub fn report(_format: Format, _report: &Report, _options: &Options, _out: &mut dyn Write) -> io::Result<()> {
    Err(io::Error::other("this format is not written yet"))
}

/// `lint` as CSV, Markdown, SARIF or GitHub annotations.
pub fn findings(
    _format: Format,
    _findings: &[Finding],
    _report: &Report,
    _out: &mut dyn Write,
) -> io::Result<()> {
    Err(io::Error::other("this format is not written yet"))
}

/// `gate` as CSV, Markdown, HTML, SARIF or GitHub annotations.
pub fn gate(
    _format: Format,
    _verdict: &crate::gate::Verdict,
    _report: &Report,
    _options: &Options,
    _out: &mut dyn Write,
) -> io::Result<()> {
    Err(io::Error::other("this format is not written yet"))
}
