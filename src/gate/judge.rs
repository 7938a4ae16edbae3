//! Whether one kernel got worse, given that the two compilers may record different things.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::snapshot::{Record, Stack, Values};
use super::{Kind, Metric, Settings, Value};
use crate::analysis::Origin;
use crate::quantity::Tolerance;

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
                Metric::VgprSpills => spills(old, new, caveats),
                _ => amount(metric, old, new, self.settings.tolerance_of(metric), caveats),
            }?;
            Some(Difference { kind, metric, old: value(old, metric), new: value(new, metric), message })
        };
        self.gated.iter().filter_map(difference).collect()
    }

    /// The regression of a kernel that has no predecessor.
    pub fn arrival(&self, new: &Record) -> Option<Difference> {
        let metric = Metric::DynamicStack;
        let message = if is_dynamic(new) {
            "is new and has a dynamic stack".to_owned()
        } else if holds_call_guess(new) {
            format!("is new and seems to have a dynamic stack: {}", guess_remark(new))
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
    (is_dynamic(record) || holds_call_guess(record), record.values.scratch, record.values)
}

fn is_dynamic(record: &Record) -> bool {
    record.values.stack >= Stack::Implied
}

/// Whether the compiler adds a guess to the size of a stack that it cannot bound.
fn guesses(record: &Record) -> bool {
    record.build.cov < 5 || !record.build.release().guesses_end_with_cov5
}

/// Whether the size is large enough to hold a guess of `bytes`, and nothing says that it does not.
fn may_hold(record: &Record, bytes: u64) -> bool {
    guesses(record) && record.values.stack != Stack::No && record.values.scratch >= bytes
}

fn holds_call_guess(record: &Record) -> bool {
    may_hold(record, record.build.release().external_call_bytes)
}

fn guess_remark(record: &Record) -> String {
    let guess = record.build.release().external_call_bytes;
    format!("the flag is not recorded, and the size can hold the {guess} bytes assumed for an unbounded call")
}

type Outcome = Option<(Kind, String)>;

fn dynamic_stack(old: &Record, new: &Record, caveats: &mut Vec<Caveat>) -> Outcome {
    let gained = |remark: &str| Some((Kind::Regression, format!("gains a dynamic stack{remark}")));
    let alloca_guess = old.build.release().dynamic_alloca_bytes;
    match (old.values.stack, new.values.stack) {
        (Stack::No, _) if is_dynamic(new) => gained(""),
        (_, Stack::No) if is_dynamic(old) => {
            Some((Kind::Improvement, "no longer has a dynamic stack".into()))
        }
        (Stack::Unrecorded, _) if is_dynamic(new) => {
            let (before, after) = (old.values.scratch, new.values.scratch);
            // A guess already in the old size would have stayed as it was, or left with the guesses.
            let guess_was_there =
                if guesses(new) { after < before.saturating_add(alloca_guess) } else { after < before };
            let left_no_trace = before > 0 && !old.build.release().covs.contains(&5);
            if holds_call_guess(old) || (may_hold(old, alloca_guess) && guess_was_there) || left_no_trace {
                caveats.push(Caveat::FlagNewlyRecorded);
                return None;
            }
            gained(" (the old build does not record the flag, but its size shows no sign of one)")
        }
        (Stack::No | Stack::Implied | Stack::Yes, Stack::Unrecorded) => {
            caveats.push(Caveat::FlagNoLongerRecorded);
            None
        }
        _ => None,
    }
}

/// The least and the most that the size can be once the guesses are taken out.
///
/// A guess stands in for the frames below it, and a path can hold several. All are multiples of the smallest.
fn without_guesses(record: &Record) -> (u64, u64) {
    let smallest = record.build.release().dynamic_alloca_bytes.max(1);
    let size = record.values.scratch;
    (if may_hold(record, smallest) { size % smallest } else { size }, size)
}

fn scratch(old: &Record, new: &Record, tolerance: Tolerance, caveats: &mut Vec<Caveat>) -> Outcome {
    let (before, after) = (old.values.scratch, new.values.scratch);
    // A stack with a bound has the same size whether or not the compiler guesses.
    let flag_replaces_guess =
        guesses(old) != guesses(new) && is_dynamic(if guesses(old) { new } else { old });
    let ((least_before, most_before), (least_after, most_after)) = match flag_replaces_guess {
        true => (without_guesses(old), without_guesses(new)),
        false => ((before, before), (after, after)),
    };
    let mut margin = tolerance.margin(before);
    let from_ir = |record: &Record| record.build.origin == Origin::Predicted;
    let mixed = from_ir(old) != from_ir(new) && (old.values.is_estimate || new.values.is_estimate);
    if mixed {
        margin = margin.max(Tolerance::ESTIMATE.margin(before));
        caveats.push(Caveat::EstimateAgainstFigure);
    }
    let (kind, verb) = if least_after > most_before.saturating_add(margin) {
        (Kind::Regression, "grows")
    } else if most_after.saturating_add(margin) < least_before {
        (Kind::Improvement, "shrinks")
    } else {
        if least_before != most_before || least_after != most_after {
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
    if new.values.stack == Stack::Unrecorded && holds_call_guess(new) && !holds_call_guess(old) {
        message += &format!(", which may be a dynamic stack: {}", guess_remark(new));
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

fn spills(old: &Record, new: &Record, caveats: &mut Vec<Caveat>) -> Outcome {
    let (before, after) = both(Metric::VgprSpills, old, new, caveats)?;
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
