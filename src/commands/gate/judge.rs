//! Whether one kernel got worse, given that the two compilers may record different things.

use std::collections::BTreeSet;

use super::guess::{flag_stands_for_guess, was_perhaps_dynamic};
use super::snapshot::Record;
use super::values::{Stack, Stored, Values};
use super::{GateOptions, Kind, Value};
use crate::analysis::Metric;
use crate::analysis::Origin;
use crate::needed::Bound;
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
    /// It differs from a figure that was recorded before scratchlint corrected how it counts.
    Corrected(Metric),
    CalleeSpillsNotRecorded,
}

pub struct Judge<'a> {
    pub settings: &'a GateOptions,
    pub gated: &'a BTreeSet<Metric>,
}

impl Judge<'_> {
    pub fn compare(&self, old: &Record, new: &Record, caveats: &mut Vec<Caveat>) -> Vec<Difference> {
        if self.gated.contains(&Metric::VgprSpills)
            && !old.values.is_detailed()
            && new.values.callee_spills > 0
        {
            caveats.push(Caveat::CalleeSpillsNotRecorded);
        }
        let new = &like(old, new);
        let mut differences: Vec<Difference> = Vec::new();
        for &metric in self.gated {
            let tolerance = self.settings.tolerance_of(metric);
            let outcome = match metric {
                Metric::DynamicStack => dynamic_stack(old, new, caveats),
                Metric::Scratch => scratch(old, new, tolerance, caveats),
                Metric::Needed if !self.needed_tells_more(old, new, &differences) => None,
                Metric::VgprSpills => self.spills(old, new, caveats),
                Metric::Vgprs => vector_registers(old, new, tolerance, caveats),
                _ => amount(metric, old, new, tolerance, caveats),
            };
            let Some((kind, message)) = outcome else { continue };
            if old.values.predates_correction_of(metric) {
                caveats.push(Caveat::Corrected(metric));
            }
            differences.push(Difference {
                kind,
                metric,
                old: value(old, metric),
                new: value(new, metric),
                message,
            });
        }
        differences
    }

    /// Whether the needed stacks can be compared, and say something that the change in scratch does not.
    ///
    /// They can if they are equally sure. An estimate counts only where it grows and is more than a launch gets.
    fn needed_tells_more(&self, old: &Record, new: &Record, found: &[Difference]) -> bool {
        let bound = new.values.needed_bound;
        let are_equally_sure = old.values.needed_bound == bound && bound != Bound::Estimate;
        let may_overflow = new.falls_short && new.values.get(Metric::Needed) > old.values.get(Metric::Needed);
        let are_comparable = old.values.is_detailed() && (are_equally_sure || may_overflow);
        let is_said = found.iter().any(|difference| difference.kind == Kind::Regression);
        let has_hidden_stack = old.has_hidden_stack() || new.has_hidden_stack();
        are_comparable && (self.settings.asks_for(Metric::Needed) || (has_hidden_stack && !is_said))
    }

    /// Whether the needed stack is gated, and code changed whose part in it is not known.
    pub fn may_miss_growth(&self, old: &Record, new: &Record) -> bool {
        self.gated.contains(&Metric::Needed)
            && old.values.is_detailed()
            && new.values.hidden_frames.is_some()
            && new.values.hidden_frames != old.values.hidden_frames
    }

    /// By default only the first spill to memory fails. If the metric was asked for, any growth does.
    fn spills(&self, old: &Record, new: &Record, caveats: &mut Vec<Caveat>) -> Outcome {
        let metric = Metric::VgprSpills;
        if self.settings.asks_for(metric) {
            return amount(metric, old, new, self.settings.tolerance_of(metric), caveats);
        }
        let (before, after) = both(metric, old, new, caveats)?;
        match (has_spills_in_memory(old, new), has_spills_in_memory(new, old)) {
            (Some(false), Some(true)) => Some((
                Kind::Regression,
                format!("starts to spill vector registers to memory ({after} spilled)"),
            )),
            (Some(true), Some(false)) => {
                Some((Kind::Improvement, "no longer spills vector registers to memory".into()))
            }
            _ if after > before => Some((Kind::Growth, format!("{metric} up from {before} to {after}"))),
            _ => None,
        }
    }

    /// The regression of a kernel that has no predecessor, if its stack is dynamic.
    pub fn dynamic_arrival(&self, new: &Record) -> Option<Difference> {
        let message = if !self.gated.contains(&Metric::DynamicStack) {
            return None;
        } else if new.is_dynamic() {
            "is new and has a dynamic stack".to_owned()
        } else if new.may_hold_call_guess() {
            format!("is new and seems to have a dynamic stack: {}", new.guess_remark())
        } else {
            return None;
        };
        Some(Difference::of_new(Kind::Regression, Metric::DynamicStack, new, message))
    }

    /// A new kernel's scratch is held against that of the largest old kernel of its name, or else against none.
    pub fn scratch_arrival(&self, new: &Record, namesake: Option<&Record>) -> Option<Difference> {
        let metric = Metric::Scratch;
        if let Some(old) = namesake {
            let mut differences = self.compare(old, new, &mut Vec::new()).into_iter();
            let mut worse =
                differences.find(|found| found.kind == Kind::Regression && found.metric == metric)?;
            worse.message += ", against the largest of the old kernels of this name";
            return Some(worse);
        }
        let bytes = new.values.stored.scratch;
        let is_held = self.gated.contains(&metric) && self.settings.deny_new_scratch != Some(false);
        if !is_held || bytes <= self.settings.tolerance_of(metric).margin(0) {
            return None;
        }
        Some(Difference::of_new(
            Kind::Regression,
            metric,
            new,
            format!("is new and has {bytes} bytes of scratch"),
        ))
    }
}

impl Difference {
    /// For a kernel that only the new side has.
    pub fn of_new(kind: Kind, metric: Metric, new: &Record, message: String) -> Self {
        Self { kind, metric, old: Value::Absent, new: value(new, metric), message }
    }
}

/// `new` without the details that `old` cannot have, so that each figure means the same on both sides.
pub fn like(old: &Record, new: &Record) -> Record {
    let mut new = new.clone();
    if !old.values.is_detailed() {
        new.values.agpr_share = 0;
        new.values.callee_spills = 0;
    } else if is_same_stack_in_other_form(old, &new) {
        new.values.callee_spills = old.values.callee_spills;
    }
    new
}

/// Assembly marks a callee's spills, and in a code object they are inferred. If no frame changed, only that differs.
fn is_same_stack_in_other_form(old: &Record, new: &Record) -> bool {
    let stack = |record: &Record| (record.values.stored.scratch, record.values.get(Metric::Needed));
    (old.build.origin == Origin::Compiled) != (new.build.origin == Origin::Compiled)
        && stack(old) == stack(new)
}

pub fn value(record: &Record, metric: Metric) -> Value {
    match (metric, record.values.stored.stack) {
        (Metric::DynamicStack, Stack::Yes) => Value::Flag(true),
        (Metric::DynamicStack, Stack::No) => Value::Flag(false),
        (Metric::Scratch, _) => Value::Amount(record.values.stored.scratch),
        _ => record.values.get(metric).map_or(Value::Absent, |amount| Value::Amount(amount.into())),
    }
}

/// Orders the copies of a kernel alike on both sides, whichever way each records a dynamic stack.
pub fn severity(record: &Record) -> (bool, u64, Values) {
    (record.is_dynamic() || record.may_hold_call_guess(), record.values.stored.scratch, record.values)
}

type Outcome = Option<(Kind, String)>;

fn dynamic_stack(old: &Record, new: &Record, caveats: &mut Vec<Caveat>) -> Outcome {
    let gained = |remark: &str| Some((Kind::Regression, format!("gains a dynamic stack{remark}")));
    match (old.values.stored.stack, new.values.stored.stack) {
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
    let Stored { scratch, wide_range: Some(range), .. } = record.values.stored else { return (0, 0) };
    (scratch.saturating_sub(range.least), range.most.map_or(u64::MAX, |most| most.saturating_sub(scratch)))
}

fn scratch(old: &Record, new: &Record, tolerance: Tolerance, caveats: &mut Vec<Caveat>) -> Outcome {
    let before = old.values.stored.scratch;
    let after = new.values.stored.scratch;
    let (least_before, least_after) = if flag_stands_for_guess(old, new) {
        (old.least_without_guesses(), new.least_without_guesses())
    } else {
        (before, after)
    };
    let mut margin = tolerance.margin(before);
    let from_ir =
        |record: &Record| record.build.origin == Origin::Predicted && record.values.stored.is_estimate;
    let mixed = from_ir(old) != from_ir(new);
    // Only a change that the estimate's range cannot account for counts.
    let mut up = 0;
    let mut down = 0;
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
        format!(
            "{}{}",
            if record.values.stored.is_estimate { "about " } else { "" },
            record.values.stored.scratch
        )
    };
    let mut message = format!("scratch {verb} from {} to {} bytes", size(old), size(new));
    if new.values.stored.stack == Stack::Unrecorded && new.may_hold_call_guess() && !old.may_hold_call_guess()
    {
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

/// `None` if they may have gone to AGPRs, which a kernel's own count includes. Those take no scratch, and so leave its
/// size as it is on the `other` side.
fn has_spills_in_memory(record: &Record, other: &Record) -> Option<bool> {
    let scratch = record.values.stored.scratch;
    if record.values.callee_spills > 0 {
        Some(true)
    } else if scratch == 0 || record.values.get(Metric::VgprSpills) == Some(0) {
        Some(false)
    } else if record.build.may_have_agprs() && scratch == other.values.stored.scratch {
        None
    } else {
        Some(true)
    }
}

/// Growth in AGPRs counts too, as they take the room of VGPRs.
fn vector_registers(old: &Record, new: &Record, tolerance: Tolerance, caveats: &mut Vec<Caveat>) -> Outcome {
    let alone = amount(Metric::Vgprs, old, new, tolerance, caveats);
    let before = old.values.stored.get(Metric::Vgprs)?;
    let after = new.values.stored.get(Metric::Vgprs)?;
    let have_grown = u64::from(after.saturating_sub(before)) > tolerance.margin(before.into());
    match alone {
        Some((Kind::Regression, _)) => alone,
        _ if have_grown => {
            Some((Kind::Regression, format!("VGPRs and AGPRs together up from {before} to {after}")))
        }
        _ => alone,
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
    let is_worse = metric.is_worse(after.into(), before.into());
    if u64::from(before.abs_diff(after)) <= tolerance.margin(before.into()) {
        caveats.extend(is_worse.then_some(Caveat::Tolerated(metric)));
        return None;
    }
    let direction = if after > before { "up" } else { "down" };
    let kind = if is_worse { Kind::Regression } else { Kind::Improvement };
    Some((kind, format!("{metric} {direction} from {before} to {after}{}", metric.figure().unit)))
}
