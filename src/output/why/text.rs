//! `why` for people.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::frames::{self, Rows, label, place, reason_lines};
use super::machine;
use crate::analysis::explain::machine::register_budget;
use crate::analysis::explain::rows::{CauseRow, Room};
use crate::analysis::explain::spills::{spilled_scalars, spilled_values};
use crate::analysis::explain::words::amount;
use crate::analysis::explain::{Explanation, most_notable};
use crate::analysis::{Options, Report};
use crate::names::{demangle, short_name};
use crate::needed::Bound;
use crate::output::context::{assumptions, write_notes};
use crate::output::excerpt::Sources;
use crate::output::terminal::{BAD, CAUTION, FAINT, STRONG, escape_controls, paint};

const KERNELS_SHOWN: usize = 10;
const SCREEN: Room = Room { frames: 20, objects: 4, entries: 8, path_ends: 3, hint: "; `--all` lists them" };
const ALL: Room = Room { frames: usize::MAX, objects: usize::MAX, entries: usize::MAX, ..SCREEN };

pub fn text(report: &Report, options: &Options, all: bool, out: &mut dyn Write) -> io::Result<()> {
    let kernels = most_notable(report, if all { usize::MAX } else { KERNELS_SHOWN });
    let mut analysed = FxHashMap::default();
    let mut sources = Sources::of(report);
    for &(index, kernel) in &kernels {
        let unit = &report.units[index];
        let stacks = analysed.entry(index).or_insert_with(|| {
            unit.stacks(options).map(|stacks| stacks.for_kernels(unit.kernels.len().min(kernels.len())))
        });
        Page { explanation: Explanation::new(unit, kernel, stacks.as_ref()), all }
            .write(&mut sources, out)?;
        writeln!(out)?;
    }
    write_notes(report, out)?;
    let total = report.kernels().count();
    match kernels.len() {
        shown if shown == total => Ok(()),
        0 => writeln!(out, "None of the {total} kernels uses scratch or LDS."),
        shown => writeln!(
            out,
            "These are the worst {shown} of {total} kernels. Choose with `--kernel` and `--target`, \
             or see `--all`."
        ),
    }
}

/// Everything about one kernel.
struct Page<'a> {
    explanation: Explanation<'a>,
    all: bool,
}

impl Page<'_> {
    fn room(&self) -> &'static Room {
        if self.all { &ALL } else { &SCREEN }
    }

    fn write(&self, sources: &mut Sources, out: &mut dyn Write) -> io::Result<()> {
        let Explanation { unit, kernel, .. } = self.explanation;
        let name = kernel.label();
        let full_name = demangle(&kernel.name);
        let configuration = kernel.configuration.map(|options| format!(" ({options})")).unwrap_or_default();
        writeln!(out, "{}{configuration}", paint(STRONG, escape_controls(&name)))?;
        if self.all && name != short_name(&kernel.name) {
            writeln!(out, "  {}", paint(FAINT, escape_controls(&full_name)))?;
        }
        writeln!(
            out,
            "  {}\n",
            paint(FAINT, escape_controls(&format!("{}: {}", unit.source, assumptions(unit))))
        )?;
        self.figures(out)?;
        self.stack(out)?;
        self.lds(out)?;
        self.machine_code(sources, out)
    }

    fn machine_code(&self, sources: &mut Sources, out: &mut dyn Write) -> io::Result<()> {
        let Explanation { unit, kernel, inspected: Some(inspected), .. } = &self.explanation else {
            return Ok(());
        };
        let mut spilled = spilled_values(inspected);
        spilled.truncate(self.room().entries);
        spilled.extend(spilled_scalars(inspected).into_iter().take(self.room().objects));
        if !spilled.is_empty() {
            heading("What is spilled", out)?;
            for sentence in &spilled {
                writeln!(out, "    {}", escape_controls(sentence))?;
            }
        }
        let accesses = self.explanation.access_rows(self.room());
        if !accesses.is_empty() {
            heading("Scratch instructions, deepest loops first", out)?;
            machine::write_accesses(&accesses, out)?;
        }
        let budget = register_budget(&kernel.reported, unit.target.hardware());
        machine::Listing { budget, all: self.all, sources }.write(inspected, out)
    }

    fn figures(&self, out: &mut dyn Write) -> io::Result<()> {
        let explanation = &self.explanation;
        let kernel = explanation.kernel;
        let about = if kernel.reported.scratch_exact { "" } else { "about " };
        let mut scratch = format!("{about}{} bytes per lane", kernel.reported.scratch_bytes);
        if kernel.reported.has_dynamic_stack() {
            scratch += &paint(CAUTION, ", and a dynamic stack");
        }
        let remarks =
            explanation.scratch_remarks().into_iter().map(|remark| escape_controls(&remark).into_owned());
        titled("scratch", std::iter::once(scratch).chain(remarks), out)?;
        if let Some(reason) = explanation.grant_reason() {
            let mut granted = format!("{} bytes", kernel.granted_bytes);
            if kernel.falls_short() {
                granted += &paint(BAD, format!(", {} too few", kernel.needed.bytes - kernel.granted_bytes));
            }
            titled("needed", [amount(kernel.needed)], out)?;
            titled("granted", [format!("{granted}: {reason}")], out)?;
        }
        titled("launches", explanation.launch_remarks(), out)?;
        titled("device", explanation.device_remark(), out)?;
        titled("budget", explanation.budget_remark(), out)?;
        let spills = explanation.spill_remark();
        let spills =
            spills.map(|(words, location)| format!("{}{}", escape_controls(&words), place(location)));
        titled("spills", spills.into_iter().chain(explanation.spill_count_remark()), out)?;
        titled("occupancy", explanation.occupancy_remarks(), out)
    }

    fn stack(&self, out: &mut dyn Write) -> io::Result<()> {
        let Explanation { unit, kernel, deepest_path, causes, .. } = &self.explanation;
        if deepest_path.is_empty() {
            if causes.is_empty() && kernel.reported.scratch_bytes > 0 {
                let hint = "Its calls were not read, so what is in its frames is not known.";
                writeln!(out, "\n  {}", paint(FAINT, hint))?;
            }
        } else if kernel.needed.bytes > 0 || (deepest_path.len() > 1 && kernel.needed.bound == Bound::AtLeast)
        {
            heading("Deepest path, in bytes", out)?;
            frames::write(
                &self.explanation.steps(self.room()),
                &mut Rows { total: kernel.needed.bytes, out },
            )?;
            let mut objects = deepest_path.iter().flat_map(|frame| frame.function.frame_objects());
            if unit.ir().is_none() && objects.next().is_some() {
                writeln!(
                    out,
                    "  {}",
                    paint(FAINT, "`why` on the IR, or on the source with -p, tells why each is in memory.")
                )?;
            }
        }
        if causes.is_empty() {
            return Ok(());
        }
        heading(self.explanation.causes_title(), out)?;
        self.explanation.cause_rows(self.room()).iter().try_for_each(|row| write_cause(row, out))
    }

    fn lds(&self, out: &mut dyn Write) -> io::Result<()> {
        let Explanation { unit, kernel, lds, .. } = &self.explanation;
        let total = kernel.lds_bytes();
        if total == 0 && lds.is_empty() {
            return Ok(());
        }
        heading(&format!("LDS: {total} of {} bytes", unit.target.hardware().lds_bytes), out)?;
        let mut rows = Rows { total, out };
        for part in self.explanation.lds_rows(self.room()) {
            rows.main(part.bytes, &label(&part))?;
            for line in part.share.iter().chain(&reason_lines(&part)) {
                rows.under(&format!("  {line}"))?;
            }
        }
        Ok(())
    }
}

/// The title stands beside the first line.
fn titled(title: &str, lines: impl IntoIterator<Item = String>, out: &mut dyn Write) -> io::Result<()> {
    let titles = std::iter::once(title).chain(std::iter::repeat(""));
    titles.zip(lines).try_for_each(|(title, line)| writeln!(out, "  {title:<9}  {line}"))
}

fn write_cause(row: &CauseRow<'_>, out: &mut dyn Write) -> io::Result<()> {
    let message = escape_controls(&row.message);
    let Some(label) = row.label else { return writeln!(out, "    {}", paint(FAINT, message)) };
    writeln!(out, "    {}: {message}", paint(CAUTION, label))?;
    let trail =
        Vec::from_iter(row.path.clone().into_iter().chain(row.location.map(|place| format!("at {place}"))));
    if trail.is_empty() {
        return Ok(());
    }
    writeln!(out, "      {}", paint(FAINT, escape_controls(&trail.join(", "))))
}

fn heading(title: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n  {}", paint(STRONG, title))
}
