//! `why` for people.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::frames::{Rows, place};
use super::{causes, frames};
use crate::analysis::{Options, Report};
use crate::explain::words::{amount, device_total};
use crate::explain::{Explanation, lds, most_notable};
use crate::launch::Limiter;
use crate::need::Bound;
use crate::render::context::{assumptions, write_notes};
use crate::render::terminal::{BAD, CAUTION, FAINT, STRONG, escape_controls, paint};
use crate::symbol::{demangle, display_name};
use crate::util::phrase::count;

const KERNELS_SHOWN: usize = 10;
const VARIABLES_SHOWN: usize = 8;

pub fn text(report: &Report, options: &Options, all: bool, out: &mut dyn Write) -> io::Result<()> {
    let kernels = most_notable(report, if all { usize::MAX } else { KERNELS_SHOWN });
    let mut analysed = FxHashMap::default();
    for &(index, kernel) in &kernels {
        let unit = &report.units[index];
        let stacks = analysed.entry(index).or_insert_with(|| {
            unit.stacks(options).map(|stacks| stacks.for_kernels(unit.kernels.len().min(kernels.len())))
        });
        Page { explanation: Explanation::new(unit, kernel, stacks.as_ref()), all }.write(out)?;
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
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Explanation { unit, kernel, .. } = self.explanation;
        let (name, full_name) = (display_name(&kernel.name), demangle(&kernel.name));
        let configuration = kernel.configuration.map(|options| format!(" ({options})")).unwrap_or_default();
        writeln!(out, "{}{configuration}", paint(STRONG, escape_controls(&name)))?;
        if name.contains('…') {
            writeln!(out, "  {}", paint(FAINT, escape_controls(&full_name)))?;
        }
        writeln!(
            out,
            "  {}\n",
            paint(FAINT, escape_controls(&format!("{}: {}", unit.source, assumptions(unit))))
        )?;
        self.figures(out)?;
        self.stack(out)?;
        self.lds(out)
    }

    fn figures(&self, out: &mut dyn Write) -> io::Result<()> {
        let Explanation { unit, kernel, .. } = self.explanation;
        let (reported, launch, hardware) = (&kernel.reported, &kernel.launch, unit.target.hardware());
        let about = if reported.scratch_exact { "" } else { "about " };
        let dynamic = if reported.has_dynamic_stack() {
            paint(CAUTION, ", and a dynamic stack")
        } else {
            String::new()
        };
        writeln!(out, "  reported   {about}{} bytes of scratch per lane{dynamic}", reported.scratch_bytes)?;
        if reported.scratch_range.most != Some(reported.scratch_range.least) {
            writeln!(out, "             the compiler will give {}", reported.scratch_range)?;
        }
        for (bytes, what) in &self.explanation.assumed {
            writeln!(
                out,
                "             {bytes} of them are the compiler's guess for {}",
                escape_controls(what)
            )?;
        }
        if self.explanation.counts_freed_frames {
            writeln!(out, "             that includes frames which a tail call has freed")?;
        }
        let grant = launch.grant(reported, hardware);
        if (grant.bytes, kernel.needed.bytes) != (0, 0) || kernel.needed.bound == Bound::AtLeast {
            writeln!(out, "  needed     {}", amount(kernel.needed))?;
            let short = kernel.needed.bytes.checked_sub(grant.bytes).filter(|&short| short > 0);
            let short = short.map(|short| paint(BAD, format!(", {short} too few"))).unwrap_or_default();
            writeln!(out, "  granted    {} bytes{short}: {}", grant.bytes, grant.reason(launch.runtime))?;
        }
        let on_device = launch.device_scratch(grant.bytes, reported.wave_size);
        if let Some(total) = on_device.filter(|total| total.bytes > 0) {
            writeln!(out, "  device     {}", device_total(&total))?;
        }
        if let Some(spills) = reported.vgpr_spills.filter(|&spills| spills > 0) {
            writeln!(out, "  spills     {}", count(spills as usize, "VGPR"))?;
        }
        if let Some(occupancy) = &self.explanation.occupancy {
            let limit = match occupancy.limited_by {
                Limiter::Hardware => String::new(),
                Limiter::Vgprs => format!(", limited by its {}", reported.vector_registers()),
                Limiter::WavesPerEu => ", limited by its waves-per-eu setting".into(),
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

    fn stack(&self, out: &mut dyn Write) -> io::Result<()> {
        let Explanation { kernel, deepest_path, causes, .. } = &self.explanation;
        if deepest_path.is_empty() {
            if causes.is_empty() && kernel.reported.scratch_bytes > 0 {
                let hint =
                    "Compiled code does not name what is in a frame; `why` on its IR, built with -g, does.";
                writeln!(out, "\n  {}", paint(FAINT, hint))?;
            }
        } else if kernel.needed.bytes > 0 || (deepest_path.len() > 1 && kernel.needed.bound == Bound::AtLeast)
        {
            heading("Deepest path, in bytes", out)?;
            frames::write(&self.explanation, self.all, out)?;
        }
        if causes.is_empty() {
            return Ok(());
        }
        if kernel.reported.has_dynamic_stack() {
            heading("Why the stack is dynamic", out)?;
        } else {
            heading("What the compiler could not count", out)?;
        }
        causes::write(&self.explanation, self.all, out)
    }

    fn lds(&self, out: &mut dyn Write) -> io::Result<()> {
        let Explanation { unit, kernel, lds: parts, .. } = &self.explanation;
        let (own, total) = (kernel.reported.lds_bytes, kernel.lds_bytes());
        if total == 0 && parts.is_empty() {
            return Ok(());
        }
        heading(&format!("LDS: {total} of {} bytes", unit.target.hardware().lds_bytes), out)?;
        let mut rows = Rows { total, out };
        let (shown, others) =
            parts.split_at(if self.all { parts.len() } else { parts.len().min(VARIABLES_SHOWN) });
        for part in shown {
            let remark = part.remark.map(|remark| format!(" ({remark})")).unwrap_or_default();
            rows.main(
                Some(part.bytes),
                &format!("{}{remark}{}", escape_controls(&part.name), place(part.location)),
            )?;
        }
        let sum = |parts: &[lds::Part<'_>]| parts.iter().map(|part| part.bytes).fold(0, u64::saturating_add);
        let rest = if parts.is_empty() { "in variables whose names are not kept" } else { "padding" };
        let totals = [
            (sum(others), count(others.len(), "smaller variable")),
            (own.saturating_sub(sum(parts)), rest.into()),
            (total - own, "added by the launch".into()),
        ];
        let is_telling = |&(bytes, _): &(u64, String)| bytes > 0 && (bytes < total || own == 0);
        totals.into_iter().filter(is_telling).try_for_each(|(bytes, what)| rows.main(Some(bytes), &what))
    }
}

fn heading(title: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n  {}", paint(STRONG, title))
}
