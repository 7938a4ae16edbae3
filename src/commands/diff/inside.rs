//! What changed within one kernel.

use std::cmp::Reverse;

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::explain::Explanation;
use crate::analysis::{Kernel, Options, Unit};
use crate::names::display_name;
use crate::program::{Function, Location};

/// Field names are JSON keys.
#[derive(Serialize)]
pub struct InnerChange {
    pub part: Part,
    /// The function, the variable or the line.
    pub name: String,
    /// `None` where that side has no such part.
    pub old: Option<u64>,
    pub new: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// In bytes, on the deepest path.
    Frame,
    /// In bytes, in those frames or in LDS.
    Object,
    ScratchInstructions,
    LiveRegisters,
}

/// By part, and then the largest change first.
pub fn changes(old: (&Unit, &Kernel), new: (&Unit, &Kernel), options: &Options) -> Vec<InnerChange> {
    let before = amounts(old, options);
    let after = amounts(new, options);
    let keys = after.keys().chain(before.keys().filter(|key| !after.contains_key(*key)));
    let all = keys.map(|key| InnerChange {
        part: key.0,
        name: key.1.clone(),
        old: before.get(key).copied(),
        new: after.get(key).copied(),
    });
    // A line that only one side has code for says nothing about how full the registers are.
    let is_telling = |change: &InnerChange| match change.part {
        Part::LiveRegisters => change.old.zip(change.new).is_some_and(|(old, new)| old != new),
        _ => change.old.unwrap_or(0) != change.new.unwrap_or(0),
    };
    let mut changes = Vec::from_iter(all.filter(is_telling));
    changes.sort_by_key(|change| {
        (change.part, Reverse(change.old.unwrap_or(0).abs_diff(change.new.unwrap_or(0))))
    });
    changes
}

fn amounts((unit, kernel): (&Unit, &Kernel), options: &Options) -> IndexMap<(Part, String), u64> {
    let stacks = unit.stacks(options);
    let explanation = Explanation::new(unit, kernel, stacks.as_ref());
    let mut amounts = IndexMap::new();
    let mut add = |part, name, amount: u64| {
        let total: &mut u64 = amounts.entry((part, name)).or_default();
        *total = if part == Part::LiveRegisters { amount.max(*total) } else { total.saturating_add(amount) };
    };
    for frame in &explanation.deepest_path {
        let function = frame.function;
        add(Part::Frame, name_of(function), function.frame.size.bytes());
        for object in function.objects.iter().filter(|object| !object.name.is_empty()) {
            add(Part::Object, format!("{} in {}", object.name, name_of(function)), object.bytes.unwrap_or(0));
        }
    }
    for variable in &explanation.lds {
        add(Part::Object, format!("{} in LDS", variable.name), variable.bytes);
    }
    if let Some(inspected) = &explanation.inspected {
        for spot in inspected.spots() {
            let count = u64::from(spot.loads) + u64::from(spot.stores);
            add(Part::ScratchInstructions, place(spot.function, spot.line.as_ref()), count);
        }
        for (function, lines) in inspected.pressure().unwrap_or_default() {
            for line in lines {
                add(Part::LiveRegisters, place(function, line.location.as_ref()), line.live_vgprs.into());
            }
        }
    }
    amounts
}

/// The kernel itself may have been renamed.
fn name_of(function: &Function) -> String {
    if function.is_kernel { "the kernel".into() } else { display_name(&function.name) }
}

/// Without folders, since two builds are often of two checkouts.
fn place(function: &Function, line: Option<&Location>) -> String {
    line.map_or_else(|| name_of(function), Location::briefly)
}
