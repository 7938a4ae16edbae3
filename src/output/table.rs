//! Each command's result in the format `table`.

use std::io::{self, Write};

use super::diagnostics::Show;
use super::report::Parts;
use crate::commands::advise::Advice;
use crate::commands::advise::triton::Round;
use crate::commands::compare::Comparison;
use crate::commands::diff::Diff;
use crate::commands::gate::{Baseline, Gate};
use crate::commands::lint::Linted;
use crate::commands::report::Report;
use crate::commands::why::Why;

pub trait Table {
    /// With `all`, as if the command had been given `--all`.
    fn write_table(&self, all: bool, out: &mut dyn Write) -> io::Result<()>;
}

impl Table for Report {
    fn write_table(&self, all: bool, out: &mut dyn Write) -> io::Result<()> {
        let parts = Parts { all_rows: all || self.asked.all, functions: self.asked.functions };
        super::report::table(&self.report, &self.options, parts, out)
    }
}

impl Table for Why {
    fn write_table(&self, all: bool, out: &mut dyn Write) -> io::Result<()> {
        super::why::text(&self.report, &self.options, all || self.shows_all, out)
    }
}

impl Table for Linted {
    fn write_table(&self, all: bool, out: &mut dyn Write) -> io::Result<()> {
        super::diagnostics::text(&self.findings, &self.report, Show::of(&self.asked, all), out)
    }
}

impl Table for Advice {
    fn write_table(&self, _: bool, out: &mut dyn Write) -> io::Result<()> {
        super::advise::text(self, out)
    }
}

impl Table for Round {
    fn write_table(&self, all: bool, out: &mut dyn Write) -> io::Result<()> {
        self.advice.write_table(all, out)
    }
}

impl Table for Comparison {
    fn write_table(&self, all: bool, out: &mut dyn Write) -> io::Result<()> {
        super::compare::table(&self.sides, &self.pairs(), self.tolerance, all || self.shows_all, out)
    }
}

impl Table for Diff {
    fn write_table(&self, all: bool, out: &mut dyn Write) -> io::Result<()> {
        super::diff::table(self, all || self.shows_all, out)
    }
}

impl Table for Baseline {
    fn write_table(&self, _: bool, out: &mut dyn Write) -> io::Result<()> {
        match self.written {
            Some(_) => super::gate::recorded(self, out),
            None => out.write_all(self.text().unwrap_or_default().as_bytes()),
        }
    }
}

impl Table for Gate {
    fn write_table(&self, all: bool, out: &mut dyn Write) -> io::Result<()> {
        super::gate::table(&self.verdict, &self.report, all || self.shows_all, out)
    }
}
