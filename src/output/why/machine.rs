//! Where scratch is touched, and the source with the live registers of each line.

use std::io::{self, Write};

use super::frames::bar;
use crate::analysis::explain::machine::{Inspected, Spot};
use crate::analysis::explain::rows::AccessRow;
use crate::names::display_name;
use crate::output::excerpt::{Sources, Withheld};
use crate::output::terminal::{BAD, FAINT, STRONG, escape_controls, paint, shorten, width};
use crate::program::{Function, LinePressure};
use crate::support::phrase::count;

/// Of a function's lines, those with the most live registers.
const LINES_SHOWN: usize = 30;
/// What stands before the source text in a row.
const MARGIN: usize = 46;

pub fn write_accesses(rows: &[AccessRow], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "  {}", paint(FAINT, "Loop depth  Stores  Loads  For"))?;
    for AccessRow { loop_depth, stores, loads, purpose, place } in rows {
        let depth = loop_depth.map(|depth| depth.to_string()).unwrap_or_default();
        writeln!(out, "  {depth:>10}  {stores:>6}  {loads:>5}  {purpose:<14}  {}", escape_controls(place))?;
    }
    Ok(())
}

pub struct Listing<'a> {
    pub budget: u32,
    pub all: bool,
    pub sources: &'a mut Sources,
}

impl Listing<'_> {
    pub fn write(&mut self, inspected: &Inspected<'_>, out: &mut dyn Write) -> io::Result<()> {
        let spots = inspected.spots();
        for (function, lines) in inspected.pressure().unwrap_or_default() {
            self.write_function(function, lines, &spots, out)?;
        }
        Ok(())
    }

    fn write_function(
        &mut self,
        function: &Function,
        lines: &[LinePressure],
        spots: &[Spot<'_>],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let peak = lines.iter().map(|line| line.live_vgprs).max().unwrap_or(0);
        let title =
            format!("Live registers in {}: at most {peak} of {}", display_name(&function.name), self.budget);
        writeln!(out, "\n  {}", paint(STRONG, escape_controls(&title)))?;
        let mut placed: Vec<_> =
            lines.iter().filter_map(|line| Some((line.location.as_ref()?, line.live_vgprs))).collect();
        if placed.is_empty() {
            return writeln!(
                out,
                "  {}",
                paint(FAINT, "Build with -g or -gline-tables-only to see them by line.")
            );
        }
        let total = placed.len();
        if !self.all {
            placed.sort_by_key(|&(_, live)| std::cmp::Reverse(live));
            placed.truncate(LINES_SHOWN);
            placed.sort();
        }
        for of_file in placed.chunk_by(|one, other| one.0.file == other.0.file) {
            let header =
                format!("Live{:18}Stores  Loads   Line  {}", "", escape_controls(&of_file[0].0.file));
            writeln!(out, "  {}", paint(FAINT, header))?;
            if let Some(remark) = self.sources.withheld(of_file[0].0).and_then(Withheld::remark) {
                writeln!(out, "  {}", paint(FAINT, format!("({remark})")))?;
            }
            for &(location, live) in of_file {
                let here = || {
                    spots.iter().filter(|spot| {
                        spot.function.name == function.name && spot.line.as_ref() == Some(location)
                    })
                };
                let total =
                    |of: fn(&Spot<'_>) -> u32| Some(here().map(of).sum::<u32>()).filter(|&sum| sum > 0);
                let [stores, loads] = [total(|spot| spot.stores), total(|spot| spot.loads)]
                    .map(|sum| sum.map(|sum| sum.to_string()).unwrap_or_default());
                let source = self.sources.line(location).unwrap_or_default().replace('\t', "  ");
                let source = escape_controls(source.trim_end());
                let source = shorten(
                    &source,
                    width().map_or(usize::MAX, |columns| columns.saturating_sub(MARGIN).max(20)),
                );
                let scratch = paint(BAD, format!("{stores:>6}  {loads:>5}"));
                let bar = bar(live.into(), self.budget.into());
                writeln!(
                    out,
                    "{}",
                    format!("  {live:>4} {bar} {scratch}  {:>5}  {source}", location.line).trim_end()
                )?;
            }
        }
        if placed.len() < total {
            let rest =
                format!("{} with no more; `--all` lists them", count(total - placed.len(), "other line"));
            writeln!(out, "  {}", paint(FAINT, rest))?;
        }
        Ok(())
    }
}
