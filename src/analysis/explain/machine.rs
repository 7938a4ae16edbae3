//! What the machine code of a kernel and its callees shows: where scratch is touched, and where registers peak.

use std::cmp::Reverse;

use crate::analysis::Kernel;
use crate::launch::{BlockOccupancy, Limiter, Need, NextOccupancy, Occupancy, vgpr_budget};
use crate::needed::StackAnalysis;
use crate::program::{
    AccessKind, Figures, Function, Inspection, LinePressure, Location, PrematureSpill, ScratchAccess,
    SpilledValues,
};
use crate::support::group::grouped;
use crate::support::phrase::count;
use crate::target::{Agprs, Hardware, MAX_BLOCK_SIZE};

/// The kernel first, then its callees, as far as they were inspected.
pub struct Inspected<'a>(Vec<(&'a Function, &'a Inspection)>);

/// The scratch instructions of one kind on one line.
pub struct Spot<'a> {
    pub function: &'a Function,
    pub line: Option<Location>,
    /// The first of them, which stands for the others.
    pub first: &'a ScratchAccess,
    pub loads: u32,
    pub stores: u32,
}

impl<'a> Inspected<'a> {
    /// `None` for a kernel whose code was not looked at, although it may touch scratch.
    pub fn of(stacks: Option<&StackAnalysis<'a>>, kernel: &Kernel) -> Option<Self> {
        let Some((stacks, id)) =
            stacks.zip(kernel.function).filter(|(stacks, id)| stacks.program[*id].inspection.is_some())
        else {
            let is_compiled = kernel.reported.vgprs.is_some();
            return (is_compiled && !kernel.reported.private_segment_enabled).then(|| Self(Vec::new()));
        };
        let mut reached =
            indexmap::IndexSet::<_>::from_iter(stacks.program.below(id, stacks.steps_per_kernel()));
        // Of a pointer's targets, the one on the deepest path stands for all.
        if kernel.reported.has_dynamic_stack() {
            reached.extend(stacks.deepest_path(id).steps.iter().map(|step| step.function));
        }
        let functions = reached.into_iter().map(|id| &stacks.program[id]);
        Some(Self(
            functions.filter_map(|function| Some((function, function.inspection.as_deref()?))).collect(),
        ))
    }

    /// Deepest loops first.
    pub fn accesses(&self) -> Vec<(&'a Function, &'a ScratchAccess)> {
        let of = |&(function, inspection): &(&'a Function, &'a Inspection)| {
            inspection.accesses.iter().map(move |access| (function, access))
        };
        let mut accesses: Vec<_> = self.0.iter().flat_map(of).collect();
        accesses.sort_by_key(|(_, access)| Reverse((access.loop_depth, access.loads + access.stores)));
        accesses
    }

    /// The accesses for people: columns do not count, and instructions without a line go with the nearest.
    pub fn spots(&self) -> Vec<Spot<'a>> {
        let mut spots: indexmap::IndexMap<_, Spot<'a>> = indexmap::IndexMap::new();
        for (function, first) in self.accesses() {
            let line = first.place().map(Location::whole_line);
            let offset = if line.is_none() { first.offset } else { None };
            let key = (&function.name, line.clone(), offset, first.loop_depth, first.kind);
            let spot = spots.entry(key).or_insert(Spot { function, line, first, loads: 0, stores: 0 });
            spot.loads += first.loads;
            spot.stores += first.stores;
        }
        let mut spots: Vec<_> = spots.into_values().collect();
        spots.sort_by_key(|spot| Reverse((spot.first.loop_depth, spot.loads + spot.stores)));
        spots
    }

    /// Largest group first.
    pub fn spilled_values(&self) -> Vec<(&'a Function, &'a SpilledValues)> {
        let mut groups = Vec::new();
        for &(function, inspection) in &self.0 {
            groups.extend(inspection.spilled_values.iter().map(|values| (function, values)));
        }
        groups.sort_by_key(|(_, values)| Reverse(values.registers));
        groups
    }

    /// The kernel's own, largest group first.
    pub fn spilled_scalars(&self) -> Vec<(&'a Function, &'a SpilledValues)> {
        let mut groups = Vec::new();
        for &(function, inspection) in &self.0 {
            groups.extend(inspection.spilled_scalars.iter().map(|values| (function, values)));
        }
        groups
    }

    /// The kernel's own code, if it was looked at.
    pub fn own(&self) -> Option<&'a Inspection> {
        Some(self.0.first()?.1)
    }

    pub fn premature_spill(&self) -> Option<(&'a Function, &'a PrematureSpill)> {
        self.0
            .iter()
            .find_map(|&(function, inspection)| Some((function, inspection.premature_spill.as_ref()?)))
    }

    pub fn worst_spill(&self) -> Option<Spot<'a>> {
        self.spots().into_iter().find(|spot| spot.first.kind == AccessKind::Spill)
    }

    /// `None` unless the kernel's own was counted.
    pub fn pressure(&self) -> Option<Vec<(&'a Function, &'a [LinePressure])>> {
        self.0.first()?.1.pressure.as_ref()?;
        Some(
            self.0
                .iter()
                .filter_map(|&(function, inspection)| Some((function, inspection.pressure.as_deref()?)))
                .collect(),
        )
    }

    pub fn peak(&self) -> Option<&'a LinePressure> {
        let lines = self.pressure()?.into_iter().flat_map(|(_, lines)| lines);
        lines.max_by_key(|line| (line.location.is_some(), line.live_vgprs))
    }
}

impl Spot<'_> {
    /// `4 stores and 8 loads`.
    pub fn instructions(&self) -> String {
        let counts = [(self.stores, "store"), (self.loads, "load")];
        let parts = counts
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|&(number, what)| count(number as usize, what));
        Vec::from_iter(parts).join(" and ")
    }

    /// `k.hip:12`, `near k.hip:12, inlined at main.hip:3`, or `+0x1a4`.
    pub fn place(&self) -> String {
        let Some(line) = &self.line else {
            return self.first.offset.map_or("no line".into(), |offset| format!("+{offset:#x}"));
        };
        let near = if self.first.location.is_none() { "near " } else { "" };
        let outer =
            self.first.inlined_at.as_ref().map(|outer| format!(", inlined at {}", outer.whole_line()));
        format!("{near}{line}{}", outer.unwrap_or_default())
    }
}

/// The VGPRs and AGPRs that a compiled kernel could use. One that spills has used all that it was allowed.
pub fn register_budget(figures: &Figures, hardware: &'static Hardware) -> u32 {
    let by_block = vgpr_budget(
        figures,
        hardware,
        figures.max_block_size.unwrap_or(MAX_BLOCK_SIZE).clamp(1, MAX_BLOCK_SIZE),
    );
    let used = if figures.vgpr_spills > Some(0) { figures.vgprs } else { None };
    let budget = used.map_or(by_block, |used| {
        by_block.min(used.next_multiple_of(hardware.vgpr_granule(figures.wave_size)))
    });
    if hardware.agprs == Agprs::Separate { 2 * budget } else { budget }
}

/// `its 169 VGPRs`.
pub fn limiter(occupancy: &Occupancy, figures: &Figures) -> Option<String> {
    Some(match occupancy.limited_by {
        Limiter::Hardware => return None,
        Limiter::Vgprs => format!("its {}", figures.vector_registers()),
        Limiter::WavesPerEu => "its waves-per-eu setting".into(),
        Limiter::Sgprs => format!("its {} SGPRs", figures.sgprs.unwrap_or(0)),
        Limiter::BlockSize => "its block size".into(),
        Limiter::Lds => "its LDS".into(),
    })
}

/// `168 VGPRs give 3 waves; it has 169`.
pub fn next_wave(next: &NextOccupancy) -> String {
    let unit = |need: &Need| match need.resource {
        Limiter::Sgprs => "SGPRs",
        Limiter::Lds => "bytes of LDS",
        _ => "VGPRs",
    };
    let joined = |part: &dyn Fn(&Need) -> String| Vec::from_iter(next.needs.iter().map(part)).join(" and ");
    let most = joined(&|need| format!("{} {}", need.at_most, unit(need)));
    format!(
        "{most} give {}; it has {}",
        count(next.waves as usize, "wave"),
        joined(&|need| need.has.to_string())
    )
}

/// `by block size: 5 waves with 64, 128 or 256 threads; 4 with 512`, if the size makes a difference.
///
/// It lists the powers of two, and another size only if that is better than all of them.
pub fn waves_by_block_size(sizes: &[BlockOccupancy]) -> Option<String> {
    let best = sizes.iter().max_by_key(|size| (size.waves, size.threads.is_power_of_two()))?;
    let mut shown =
        Vec::from_iter(sizes.iter().filter(|size| size.threads.is_power_of_two() || *size == best));
    shown.sort_by_key(|size| Reverse(size.waves));
    let mut parts = Vec::new();
    for same in grouped(shown, |size| size.waves) {
        let mut threads = Vec::from_iter(same.iter().map(|size| size.threads.to_string()));
        let last = threads.pop()?;
        let threads = if threads.is_empty() { last } else { format!("{} or {last}", threads.join(", ")) };
        parts.push(if parts.is_empty() {
            format!("{} with {threads} threads", count(same[0].waves as usize, "wave"))
        } else {
            format!("{} with {threads}", same[0].waves)
        });
    }
    (parts.len() > 1).then(|| format!("by block size: {}", parts.join("; ")))
}
