//! One place in the source gets one edit, however many kernels are made from it.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::effects::Effects;
use super::source::Patch;
use super::variants::origin;
use super::{Advice, Choice, KernelAdvice};
use crate::analysis::Unit;
use crate::names::quoted;

/// The best edit of each place, as far as they do not meet.
#[derive(Default)]
pub struct Selection {
    pub patch: Patch,
    /// On what the patch cannot hold.
    pub remarks: Vec<String>,
}

/// Puts first, for all the kernels of a place that it helps, the choice that does most for them together.
pub fn agree(units: &[Unit], advice: &mut [Vec<KernelAdvice>]) {
    let mut places: IndexMap<String, Vec<(&Unit, &mut KernelAdvice)>> = IndexMap::new();
    for (unit, all) in units.iter().zip(advice) {
        for advice in all {
            let name = &unit.kernels[advice.kernel].name;
            let mut functions = unit.as_written().into_iter().flat_map(|written| &written.functions);
            if let Some(function) = functions.find(|function| function.name == *name) {
                places.entry(origin(function)).or_default().push((unit, advice));
            }
        }
    }
    for members in places.into_values().filter(|members| members.len() > 1) {
        let choices = members.iter().flat_map(|(_, advice)| &advice.choices);
        let Some(best) = choices.min_by_key(|choice| balance(&choice.effects)).cloned() else { continue };
        for (unit, advice) in members {
            let kernel = &unit.kernels[advice.kernel];
            let own = best.effects.changed.iter().find(|effect| effect.is_on(unit, kernel));
            if let Some(own) = own.filter(|own| own.after.rank.helps(&own.before.rank)) {
                let shared = Choice::new(
                    best.variant.clone(),
                    &own.after.kernel,
                    best.effects.clone(),
                    (unit, kernel),
                    advice.language,
                );
                advice.choices.retain(|choice| !choice.is_same_as(&shared));
                advice.choices.insert(0, shared);
            }
        }
    }
}

/// Less is better: the change in kernels with trouble, those harmed, the change in scratch, and the waves lost.
fn balance(effects: &Effects) -> [i64; 4] {
    let mut sums = [0; 4];
    for effect in &effects.changed {
        for (state, sign) in [(&effect.before, -1), (&effect.after, 1)] {
            sums[0] += sign * i64::from(!state.rank.is_clear());
            sums[2] +=
                sign * i64::from(u32::try_from(state.kernel.reported.scratch_bytes).unwrap_or(u32::MAX));
            sums[3] -= sign * i64::from(state.kernel.occupancy.unwrap_or(0));
        }
        sums[1] += i64::from(effect.is_harm());
    }
    sums
}

impl Advice {
    /// Two edits that change one kernel were not compiled together, so only the first is taken.
    pub(crate) fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        let mut taken: Vec<&Choice> = Vec::new();
        let mut changed = FxHashSet::default();
        for (_, kernel, advice) in self.by_kernel() {
            let name = quoted(&kernel.name);
            let Some(best) = advice.choices.first() else {
                if kernel.reported.scratch_bytes > 0 || advice.failure.is_some() {
                    selection.remarks.push(format!("{name}: {}", advice.verdict(kernel)));
                }
                continue;
            };
            if taken.iter().any(|other| other.is_same_as(best)) {
                continue;
            }
            taken.push(best);
            let patch = &best.variant.variation.patch;
            let arguments = &best.variant.variation.arguments;
            let entries = best.effects.changed.iter().map(|effect| &effect.before.entry);
            let reached = Vec::from_iter(entries.map(|entry| (&entry.source, &entry.name)));
            let meets_another = reached.iter().any(|kernel| changed.contains(kernel));
            let how = best.how();
            let mut remark = if patch.is_empty() && arguments.is_empty() {
                format!("{how} was tried on the IR, and is not in the patch")
            } else if meets_another || !selection.patch.join(patch) {
                format!(
                    "{how} is left out, as it was not compiled with the other changes; make those, and ask again"
                )
            } else {
                changed.extend(reached);
                match (patch.is_empty(), arguments.join(" ")) {
                    (true, options) => format!("compile with `{options}`"),
                    (false, options) if options.is_empty() => format!("the patch has {how}"),
                    (false, options) => format!("apply the patch, and compile with `{options}`"),
                }
            };
            best.costs.iter().for_each(|cost| remark += &format!("; {cost}"));
            selection.remarks.push(format!("{name}: {remark}"));
        }
        if !selection.patch.is_empty() && selection.patch.folder().parent().is_none() {
            selection
                .remarks
                .push("a file lies outside this folder, so apply the patch with `patch -d / -p1`".into());
        }
        selection
    }
}
