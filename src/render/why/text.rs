//! `why` for people.

use std::cmp::Reverse;
use std::io::{self, Write};

use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::{Rows, place};
use super::{causes, frames};
use crate::analysis::{Kernel, Options, Report, Unit};
use crate::explain::guess::guesses;
use crate::explain::lds;
use crate::explain::words::{amount, device_total};
use crate::launch::Limiter;
use crate::need::{Bound, Stacks};
use crate::phrase::count;
use crate::program::FunctionId;
use crate::render::context::{assumptions, write_notes};
use crate::render::terminal::{BAD, CAUTION, FAINT, STRONG, inert, paint};
use crate::symbol::{brief, demangle};

const KERNELS_SHOWN: usize = 10;
const VARIABLES_SHOWN: usize = 8;

/// The kernels to explain, worst first, each with the position of its unit. Few are all explained.
fn most_notable(report: &Report, all: bool) -> Vec<(usize, &Kernel)> {
    let units = report.units.iter().enumerate();
    let mut kernels: Vec<_> =
        units.flat_map(|(index, unit)| unit.kernels.iter().map(move |kernel| (index, kernel))).collect();
    kernels.sort_by_key(|(_, kernel)| Reverse(kernel.gravity()));
    if !all && kernels.len() > KERNELS_SHOWN {
        // A library holds each kernel once for every target; its worst copy stands for the others.
        let mut names = FxHashSet::default();
        kernels.retain(|(_, kernel)| names.len() < KERNELS_SHOWN && names.insert(&kernel.name));
        kernels.retain(|(_, kernel)| kernel.gravity() != Default::default());
    }
    kernels
}

pub fn text(report: &Report, options: &Options, all: bool, out: &mut dyn Write) -> io::Result<()> {
    let kernels = most_notable(report, all);
    let mut analysed = FxHashMap::default();
    for &(index, kernel) in &kernels {
        let unit = &report.units[index];
        let stacks = analysed.entry(index).or_insert_with(|| {
            unit.stacks(options).map(|stacks| stacks.for_kernels(unit.kernels.len().min(kernels.len())))
        });
        Page { unit, kernel, graph: stacks.as_ref().zip(kernel.function), options, all }.write(out)?;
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
    unit: &'a Unit,
    kernel: &'a Kernel,
    graph: Option<(&'a Stacks<'a>, FunctionId)>,
    options: &'a Options,
    all: bool,
}

impl Page<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (unit, kernel) = (self.unit, self.kernel);
        let (name, full_name) = (brief(&kernel.name), demangle(&kernel.name));
        writeln!(out, "{}", paint(STRONG, inert(&name)))?;
        if name.contains('…') {
            writeln!(out, "  {}", paint(FAINT, inert(&full_name)))?;
        }
        writeln!(out, "  {}\n", paint(FAINT, inert(&format!("{}: {}", unit.source, assumptions(unit)))))?;
        self.figures(out)?;
        match self.graph {
            Some((stacks, function)) => self.stack(stacks, function, out)?,
            None if kernel.reported.has_dynamic_stack() => {
                heading("Why the stack is dynamic", out)?;
                writeln!(out, "    {}", causes::CALLS_NOT_READ)?;
            }
            None if kernel.reported.scratch_bytes > 0 => {
                let hint =
                    "Compiled code does not name what is in a frame; `why` on its IR, built with -g, does.";
                writeln!(out, "\n  {}", paint(FAINT, hint))?;
            }
            None => {}
        }
        self.lds(out)
    }

    fn figures(&self, out: &mut dyn Write) -> io::Result<()> {
        let (kernel, reported, launch) = (self.kernel, &self.kernel.reported, &self.options.launch);
        let hardware = self.unit.target.hardware();
        let about = if reported.scratch_exact { "" } else { "about " };
        let dynamic = if reported.has_dynamic_stack() {
            paint(CAUTION, ", and a dynamic stack")
        } else {
            String::new()
        };
        writeln!(out, "  reported   {about}{} bytes of scratch per lane{dynamic}", reported.scratch_bytes)?;
        for line in self.excess() {
            writeln!(out, "             {}", inert(&line))?;
        }
        let grant = launch.grant(reported, hardware);
        if (grant.bytes, kernel.needed.bytes) != (0, 0) || kernel.needed.bound == Bound::AtLeast {
            writeln!(out, "  needed     {}", amount(kernel.needed))?;
            let short = kernel.needed.bytes.checked_sub(grant.bytes).filter(|&short| short > 0);
            let short = short.map(|short| paint(BAD, format!(", {short} too few"))).unwrap_or_default();
            writeln!(out, "  granted    {} bytes{short}: {}", grant.bytes, grant.reason(launch.runtime()))?;
        }
        let on_device = launch.device_scratch(grant.bytes, reported.wave_size, &self.unit.target);
        if let Some(total) = on_device.filter(|total| total.bytes > 0) {
            writeln!(out, "  device     {}", device_total(&total))?;
        }
        if let Some(spills) = reported.vgpr_spills.filter(|&spills| spills > 0) {
            writeln!(out, "  spills     {}", count(spills as usize, "VGPR"))?;
        }
        if let Some(occupancy) = launch.occupancy(reported, hardware) {
            let limit = match occupancy.limited_by {
                Limiter::Hardware => String::new(),
                Limiter::Vgprs => {
                    format!(", limited by its {} VGPRs", reported.occupied_vgprs().unwrap_or(0))
                }
                Limiter::Sgprs => format!(", limited by its {} SGPRs", reported.sgprs.unwrap_or(0)),
                Limiter::BlockSize => ", limited by its block size".into(),
                Limiter::Lds => ", limited by its LDS".into(),
            };
            writeln!(
                out,
                "  occupancy  {} of {} waves per SIMD{limit}",
                occupancy.waves, hardware.waves_per_simd
            )?;
        }
        Ok(())
    }

    /// What the reported size counts that the kernel does not need.
    fn excess(&self) -> Vec<String> {
        let Some((stacks, function)) = self.graph else { return Vec::new() };
        let guesses = guesses(self.unit, stacks, function, &self.kernel.reported);
        let has_excess = self.kernel.reported.scratch_bytes > self.kernel.needed.bytes;
        if guesses.is_empty() && has_excess && stacks.reaches_tail_call(function) {
            return vec!["that includes frames which a tail call has freed".into()];
        }
        let line = |bytes, what| format!("{bytes} of them are the compiler's guess for {what}");
        guesses.iter().map(|guess| line(guess.bytes, guess.what(stacks.program))).collect()
    }

    fn stack(&self, stacks: &Stacks<'_>, function: FunctionId, out: &mut dyn Write) -> io::Result<()> {
        let (kernel, path) = (self.kernel, stacks.deepest_path(function));
        if kernel.needed.bytes > 0 || (path.steps.len() > 1 && kernel.needed.bound == Bound::AtLeast) {
            heading("Deepest path, in bytes", out)?;
            frames::write(stacks, &path, kernel.needed.bytes, self.all, out)?;
        }
        let causes = stacks.causes(function, &kernel.reported);
        if causes.list.is_empty() {
            return Ok(());
        }
        let title = match kernel.reported.dynamic_stack {
            Some(true) => "Why the stack is dynamic",
            _ => "What the compiler could not count",
        };
        heading(title, out)?;
        causes::write(stacks, &causes, (function, kernel), self.all, out)
    }

    fn lds(&self, out: &mut dyn Write) -> io::Result<()> {
        let own = self.kernel.reported.lds_bytes;
        let (total, parts) =
            (self.options.launch.lds_bytes(&self.kernel.reported), lds::parts(self.unit, self.kernel));
        if total == 0 && parts.is_empty() {
            return Ok(());
        }
        heading(&format!("LDS: {total} of {} bytes", self.unit.target.hardware().lds_bytes), out)?;
        let mut rows = Rows { total, out };
        let (shown, others) =
            parts.split_at(if self.all { parts.len() } else { parts.len().min(VARIABLES_SHOWN) });
        for part in shown {
            let remark = part.remark.map(|remark| format!(" ({remark})")).unwrap_or_default();
            rows.main(Some(part.bytes), &format!("{}{remark}{}", inert(&part.name), place(part.location)))?;
        }
        let sum = |parts: &[lds::Part<'_>]| parts.iter().map(|part| part.bytes).fold(0, u64::saturating_add);
        let rest = if parts.is_empty() { "in variables whose names are not kept" } else { "padding" };
        let totals = [
            (sum(others), count(others.len(), "smaller variable")),
            (own.saturating_sub(sum(&parts)), rest.into()),
            (total - own, "added by the launch".into()),
        ];
        let is_telling = |&(bytes, _): &(u64, String)| bytes > 0 && (bytes < total || own == 0);
        totals.into_iter().filter(is_telling).try_for_each(|(bytes, what)| rows.main(Some(bytes), &what))
    }
}

fn heading(title: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n  {}", paint(STRONG, title))
}
