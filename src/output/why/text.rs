//! `why` for people.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::frames::{Rows, place, reason_lines};
use super::{causes, frames, machine};
use crate::analysis::{Options, Report};
use crate::explain::machine::{limiter, next_wave, register_budget, waves_by_block_size};
use crate::explain::words::{amount, crowding_of, device_total};
use crate::explain::{Explanation, lds, most_notable};
use crate::names::{demangle, display_name};
use crate::needed::Bound;
use crate::output::context::{assumptions, write_notes};
use crate::output::excerpt::Sources;
use crate::output::terminal::{BAD, CAUTION, FAINT, STRONG, escape_controls, paint};
use crate::support::phrase::count;

const KERNELS_SHOWN: usize = 10;
const VARIABLES_SHOWN: usize = 8;

pub fn text(report: &Report, options: &Options, all: bool, out: &mut dyn Write) -> io::Result<()> {
    let kernels = most_notable(report, if all { usize::MAX } else { KERNELS_SHOWN });
    let (mut analysed, mut sources) = (FxHashMap::default(), Sources::of(report));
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
    fn write(&self, sources: &mut Sources, out: &mut dyn Write) -> io::Result<()> {
        let Explanation { unit, kernel, .. } = self.explanation;
        let (name, full_name) = (display_name(&kernel.name), demangle(&kernel.name));
        let configuration = kernel.configuration.map(|options| format!(" ({options})")).unwrap_or_default();
        writeln!(out, "{}{configuration}", paint(STRONG, escape_controls(&name)))?;
        if self.all && name.contains('…') {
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
        let spots = inspected.spots();
        if !spots.is_empty() {
            heading("Scratch instructions, deepest loops first", out)?;
            machine::write_accesses(&spots, self.all, out)?;
        }
        let budget = register_budget(&kernel.reported, unit.target.hardware());
        machine::Listing { budget, all: self.all, sources }.write(inspected, out)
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
        writeln!(out, "  scratch    {about}{} bytes per lane{dynamic}", reported.scratch_bytes)?;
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
        if !kernel.has_one_stack_size() {
            writeln!(out, "  needed     {}", amount(kernel.needed))?;
            let short = kernel.needed.bytes.checked_sub(grant.bytes).filter(|&short| short > 0);
            let short = short.map(|short| paint(BAD, format!(", {short} too few"))).unwrap_or_default();
            writeln!(out, "  granted    {} bytes{short}: {}", grant.bytes, grant.reason(launch.runtime))?;
        }
        let on_device = launch.device_scratch(grant.bytes, reported.wave_size);
        if let Some(total) = on_device.filter(|total| total.bytes > 0) {
            writeln!(out, "  device     {}", device_total(&total))?;
        }
        self.registers(out)
    }

    fn registers(&self, out: &mut dyn Write) -> io::Result<()> {
        let Explanation { unit, kernel, occupancy, next_occupancy, crowded, .. } = &self.explanation;
        let counts = [(kernel.reported.vgpr_spills, ""), (kernel.callee_vgpr_spills, " in its callees")];
        let spills = counts.iter().filter_map(|&(spills, whose)| {
            spills
                .filter(|&spills| spills > 0)
                .map(|spills| format!("{}{whose}", count(spills as usize, "VGPR")))
        });
        if let spills @ [_, ..] = &Vec::from_iter(spills)[..] {
            writeln!(out, "  spills     {}", spills.join(", and "))?;
        }
        if let Some((function, crowding)) = crowded {
            let words = escape_controls(&crowding_of(function, crowding)).into_owned();
            writeln!(
                out,
                "  spills     {}: {words}{}",
                crowding.risk.word(),
                place(crowding.location.as_ref())
            )?;
        }
        if let Some(occupancy) = occupancy {
            let limit = limiter(occupancy, &kernel.reported)
                .map(|limit| format!(", limited by {limit}"))
                .unwrap_or_default();
            let most = unit.target.hardware().waves_per_simd;
            writeln!(out, "  occupancy  {} of {most} waves per SIMD{limit}", occupancy.waves)?;
        }
        if let Some(next) = next_occupancy {
            writeln!(out, "             {}", next_wave(next))?;
        }
        if let Some(sizes) = self.explanation.occupancy_by_block_size.as_deref().and_then(waves_by_block_size)
        {
            writeln!(out, "             {sizes}")?;
        }
        Ok(())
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
            frames::write(&self.explanation, self.all, out)?;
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
            if let Some((object, each)) = part.promoted.and_then(|object| Some((object, object.bytes?))) {
                rows.under(&format!("  {each} bytes for each of {} threads", part.bytes / each.max(1)))?;
                reason_lines(object)
                    .iter()
                    .try_for_each(|line| rows.under(&format!("  {}", paint(CAUTION, line))))?;
            }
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
