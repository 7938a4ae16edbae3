//! Whether one kernel got worse, given that the two compilers may record different things.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::guess::{flag_stands_for_guess, was_perhaps_dynamic};
use super::snapshot::{Record, Stack, Values};
use super::{Kind, Metric, Settings, Value};
use crate::analysis::Origin;
use crate::support::quantity::Tolerance;

/// A change in one metric.
pub struct Difference {
    pub kind: Kind,
    pub metric: Metric,
    pub old: Value,
    pub new: Value,
    pub message: String,
}

/// Why a comparison says less than it seems to. Each is announced once, with a count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    GuessAgainstFlag,
    FlagNewlyRecorded,
    FlagNoLongerRecorded,
    EstimateAgainstFigure,
    WideEstimate,
    Tolerated(Metric),
    OnlyInOld(Metric),
    OnlyInNew(Metric),
}

pub struct Judge<'a> {
    pub settings: &'a Settings,
    pub gated: &'a BTreeSet<Metric>,
}

impl Judge<'_> {
    pub fn compare(&self, old: &Record, new: &Record, caveats: &mut Vec<Caveat>) -> Vec<Difference> {
        let difference = |&metric: &Metric| {
            let (kind, message) = match metric {
                Metric::DynamicStack => dynamic_stack(old, new, caveats),
                Metric::Scratch => scratch(old, new, self.settings.tolerance_of(metric), caveats),
                Metric::VgprSpills => self.spills(old, new, caveats),
                _ => amount(metric, old, new, self.settings.tolerance_of(metric), caveats),
            }?;
            Some(Difference { kind, metric, old: value(old, metric), new: value(new, metric), message })
        };
        self.gated.iter().filter_map(difference).collect()
    }

    /// By default only the first spill to memory fails. If the metric was asked for, any growth does.
    fn spills(&self, old: &Record, new: &Record, caveats: &mut Vec<Caveat>) -> Outcome {
        let metric = Metric::VgprSpills;
        if self.settings.asks_for(metric) {
            return amount(metric, old, new, self.settings.tolerance_of(metric), caveats);
        }
        let (before, after) = both(metric, old, new, caveats)?;
        let growth = || (Kind::Growth, format!("{metric} up from {before} to {after}"));
        spills_to_memory((old, before), (new, after)).or_else(|| (after > before).then(growth))
    }

    /// The regression of a kernel that has no predecessor.
    pub fn arrival(&self, new: &Record) -> Option<Difference> {
        let metric = Metric::DynamicStack;
        let message = if new.is_dynamic() {
            "is new and has a dynamic stack".to_owned()
        } else if new.may_hold_call_guess() {
            format!("is new and seems to have a dynamic stack: {}", new.guess_remark())
        } else {
            return None;
        };
        let found = Difference {
            kind: Kind::Regression,
            metric,
            old: Value::Absent,
            new: value(new, metric),
            message,
        };
        self.gated.contains(&metric).then_some(found)
    }
}

pub fn value(record: &Record, metric: Metric) -> Value {
    match (metric, record.values.stack) {
        (Metric::DynamicStack, Stack::Yes) => Value::Flag(true),
        (Metric::DynamicStack, Stack::No) => Value::Flag(false),
        (Metric::Scratch, _) => Value::Amount(record.values.scratch),
        _ => record.values.get(metric).map_or(Value::Absent, |amount| Value::Amount(amount.into())),
    }
}

/// Orders the copies of a kernel alike on both sides, whichever way each records a dynamic stack.
pub fn severity(record: &Record) -> (bool, u64, Values) {
    (record.is_dynamic() || record.may_hold_call_guess(), record.values.scratch, record.values)
}

type Outcome = Option<(Kind, String)>;

fn dynamic_stack(old: &Record, new: &Record, caveats: &mut Vec<Caveat>) -> Outcome {
    let gained = |remark: &str| Some((Kind::Regression, format!("gains a dynamic stack{remark}")));
    match (old.values.stack, new.values.stack) {
        (Stack::No, _) if new.is_dynamic() => gained(""),
        (_, Stack::No) if old.is_dynamic() => {
            Some((Kind::Improvement, "no longer has a dynamic stack".into()))
        }
        (Stack::Unrecorded, _) if new.is_dynamic() => {
            if was_perhaps_dynamic(old, new) {
                caveats.push(Caveat::FlagNewlyRecorded);
                return None;
            }
            gained(" (the old build records no flag, and shows no sign of one)")
        }
        (Stack::No | Stack::Implied | Stack::Yes, Stack::Unrecorded) => {
            caveats.push(Caveat::FlagNoLongerRecorded);
            None
        }
        _ => None,
    }
}

/// How far a wide range reaches below and above the size.
fn reach(record: &Record) -> (u64, u64) {
    let Values { scratch, wide_range: Some(range), .. } = record.values else { return (0, 0) };
    (scratch.saturating_sub(range.least), range.most.map_or(u64::MAX, |most| most.saturating_sub(scratch)))
}

fn scratch(old: &Record, new: &Record, tolerance: Tolerance, caveats: &mut Vec<Caveat>) -> Outcome {
    let (before, after) = (old.values.scratch, new.values.scratch);
    let (least_before, least_after) = if flag_stands_for_guess(old, new) {
        (old.least_without_guesses(), new.least_without_guesses())
    } else {
        (before, after)
    };
    let mut margin = tolerance.margin(before);
    let from_ir = |record: &Record| record.build.origin == Origin::Predicted && record.values.is_estimate;
    let mixed = from_ir(old) != from_ir(new);
    // Only a change that the estimate's range cannot account for counts.
    let (mut up, mut down) = (0, 0);
    if mixed {
        margin = margin.max(Tolerance::CLOSE.margin(before));
        let ((old_below, old_above), (new_below, new_above)) = (reach(old), reach(new));
        (up, down) = (old_above.max(new_below), old_below.max(new_above));
        caveats.push(if up > margin || down > margin {
            Caveat::WideEstimate
        } else {
            Caveat::EstimateAgainstFigure
        });
    }
    let (kind, verb) = if least_after > before.saturating_add(margin.max(up)) {
        (Kind::Regression, "grows")
    } else if after.saturating_add(margin.max(down)) < least_before {
        (Kind::Improvement, "shrinks")
    } else {
        if least_before != before || least_after != after {
            caveats.push(Caveat::GuessAgainstFlag);
        } else if after > before && !mixed {
            caveats.push(Caveat::Tolerated(Metric::Scratch));
        }
        return None;
    };
    let size = |record: &Record| {
        format!("{}{}", if record.values.is_estimate { "about " } else { "" }, record.values.scratch)
    };
    let mut message = format!("scratch {verb} from {} to {} bytes", size(old), size(new));
    if new.values.stack == Stack::Unrecorded && new.may_hold_call_guess() && !old.may_hold_call_guess() {
        message += &format!(", which may be a dynamic stack: {}", new.guess_remark());
    }
    Some((kind, message))
}

/// Both amounts, or a caveat if only one side has the metric.
fn both(metric: Metric, old: &Record, new: &Record, caveats: &mut Vec<Caveat>) -> Option<(u32, u32)> {
    match (old.values.get(metric), new.values.get(metric)) {
        (Some(before), Some(after)) => return Some((before, after)),
        (Some(_), None) => caveats.push(Caveat::OnlyInOld(metric)),
        (None, Some(_)) => caveats.push(Caveat::OnlyInNew(metric)),
        (None, None) => {}
    }
    None
}

fn spills_to_memory((old, before): (&Record, u32), (new, after): (&Record, u32)) -> Outcome {
    // The count includes spills to AGPRs, which take no scratch and so leave its size as it was.
    let may_be_to_agprs = |record: &Record, other: &Record| {
        let (size, other_size) = (record.values.scratch, other.values.scratch);
        size == 0 || (record.build.may_have_agprs() && size == other_size)
    };
    let none_in_memory = |count: u32, record: &Record| count == 0 || record.values.scratch == 0;
    if none_in_memory(before, old) && after > 0 && !may_be_to_agprs(new, old) {
        Some((Kind::Regression, format!("starts to spill vector registers to memory ({after} spilled)")))
    } else if none_in_memory(after, new) && before > 0 && !may_be_to_agprs(old, new) {
        Some((Kind::Improvement, "no longer spills vector registers to memory".into()))
    } else {
        None
    }
}

fn amount(
    metric: Metric,
    old: &Record,
    new: &Record,
    tolerance: Tolerance,
    caveats: &mut Vec<Caveat>,
) -> Outcome {
    let (before, after) = both(metric, old, new, caveats)?;
    let worse = if metric == Metric::Occupancy { Ordering::Less } else { Ordering::Greater };
    let is_worse = after.cmp(&before) == worse;
    if u64::from(before.abs_diff(after)) <= tolerance.margin(before.into()) {
        caveats.extend(is_worse.then_some(Caveat::Tolerated(metric)));
        return None;
    }
    let direction = if after > before { "up" } else { "down" };
    let kind = if is_worse { Kind::Regression } else { Kind::Improvement };
    Some((kind, format!("{metric} {direction} from {before} to {after}{}", metric.unit())))
}
