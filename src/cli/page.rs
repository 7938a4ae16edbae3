//! `--format html`, for the commands that have it.

use std::io;

use super::printing::Stdout;
use crate::analysis::{Inputs, Options, Report};
use crate::commands::lint::Finding;
use crate::output::export::html::{self, Job, Page};

#[derive(clap::Args)]
pub struct PageArgs {
    /// With --format html, leave the text of source files out of the page
    #[arg(long)]
    no_source: bool,
}

impl PageArgs {
    pub fn write(
        &self,
        job: Job<'_>,
        inputs: &Inputs<'_>,
        report: &Report,
        options: &Options,
        findings: &[Finding],
        out: &mut Stdout,
    ) -> io::Result<()> {
        let shows_source = !self.no_source;
        html::write(&Page { job, inputs: inputs.names(), report, options, findings, shows_source }, out)
    }
}
