//! The parts of one kernel's panel: all that `lint`, `why` and `advise` say of it.
//!
//! Where a list is cut, the smallest entries go, and a last one says how many.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::{Value, json};

use super::calls::sign;
use super::shared::text;
use crate::analysis::Kernel;
use crate::commands::advise::KernelAdvice;
use crate::commands::lint::Finding;
use crate::explain::frames::{PathFrame, static_bytes};
use crate::explain::machine::{limiter, next_wave, waves_by_block_size};
use crate::explain::words::{crowding_of, device_total};
use crate::explain::{Explanation, objects};
use crate::names::display_name;
use crate::output::columns::{TYPESET, cell_text, shown_for_variants};
use crate::program::{Location, StackObject};
use crate::support::phrase::{abridged, count};

const MOST_FRAMES: usize = 100;
const MOST_ENTRIES: usize = 32;
/// Of a longer call path, this many calls at each end are shown.
const PATH_ENDS: usize = 16;

/// Something that takes memory: its bytes, its name, its place, and why it is there.
type Part = (Option<u64>, String, Option<String>, Option<String>);

#[derive(Default, Serialize)]
pub struct Step {
    name: String,
    bytes: u64,
    /// In the further levels of a recursion.
    repeated: u64,
    sign: &'static str,
    remarks: Vec<String>,
    parts: Vec<Part>,
}

fn place(location: Option<&Location>) -> Option<String> {
    location.filter(|location| location.line > 0).map(text)
}

fn call_path<'a>(symbols: impl Iterator<Item = &'a str>, omitted: usize) -> Option<String> {
    let names = Vec::from_iter(symbols.map(display_name));
    (names.len() > 1).then(|| text(abridged(names, PATH_ENDS, omitted).join(" → ")))
}

pub fn finding(finding: &Finding) -> Value {
    json!({
        "level": finding.level,
        "rule": finding.rule,
        "message": text(&finding.message),
        "notes": Vec::from_iter(finding.notes.iter().map(text)),
        "remedy": text(&finding.remedy),
        "place": place(finding.location.as_ref()),
        "path": call_path(finding.path.iter().map(String::as_str), 0),
    })
}

/// Sentences on its scratch, on what it is granted, and on its registers.
pub fn remarks(explanation: &Explanation<'_>) -> [Vec<String>; 3] {
    let Explanation { unit, kernel, assumed, occupancy, next_occupancy, crowded, .. } = explanation;
    let (reported, hardware) = (&kernel.reported, unit.target.hardware());
    let range = reported.scratch_range;
    let mut scratch =
        Vec::from_iter((range.most != Some(range.least)).then(|| format!("the compiler will give {range}")));
    scratch.extend(
        assumed.iter().map(|(bytes, what)| text(format!("{bytes} are the compiler's guess for {what}"))),
    );
    scratch.extend(explanation.counts_freed_frames.then(|| "with frames that a tail call has freed".into()));

    let grant = kernel.launch.grant(reported, hardware);
    let mut granted =
        Vec::from_iter((!kernel.has_one_stack_size()).then(|| text(grant.reason(kernel.launch.runtime))));
    let on_device = kernel.launch.device_scratch(grant.bytes, reported.wave_size);
    granted.extend(on_device.filter(|total| total.bytes > 0).map(|total| device_total(&total)));

    let spills = crowded.map(|(function, crowding)| {
        text(format!("Spills are {}: {}", crowding.risk.word(), crowding_of(function, crowding)))
    });
    let waves = occupancy.as_ref().map(|occupancy| {
        let limit = limiter(occupancy, reported).map(|limit| format!(", limited by {limit}"));
        format!(
            "{} of {} waves per SIMD{}",
            occupancy.waves,
            hardware.waves_per_simd,
            limit.unwrap_or_default()
        )
    });
    let by_block_size = explanation.occupancy_by_block_size.as_deref().and_then(waves_by_block_size);
    let registers =
        spills.into_iter().chain(waves).chain(next_occupancy.as_ref().map(next_wave)).chain(by_block_size);
    [scratch, granted, registers.collect()]
}

/// The deepest path. Each run of frames that is left out becomes one step.
pub fn steps(explanation: &Explanation<'_>) -> Vec<Step> {
    let path = &explanation.deepest_path;
    let mut by_size = Vec::from_iter(0..path.len());
    by_size.sort_by_key(|&depth| Reverse((depth == 0, path[depth].total_bytes())));
    by_size.truncate(MOST_FRAMES);
    let frames =
        Vec::from_iter(path.iter().enumerate().map(|(depth, frame)| (by_size.contains(&depth), frame)));
    let step_of = |run: &[(bool, &PathFrame<'_>)]| match run {
        [(true, frame)] => step(frame),
        _ => Step {
            name: count(run.len(), "smaller frame"),
            bytes: run.iter().map(|(_, frame)| frame.total_bytes()).fold(0, u64::saturating_add),
            ..Step::default()
        },
    };
    let mut steps = Vec::from_iter(frames.chunk_by(|one, next| !one.0 && !next.0).map(step_of));
    if explanation.omitted_bytes > 0 {
        let name = "the rest of the path, which is too long to list".into();
        steps.push(Step { name, bytes: explanation.omitted_bytes, ..Step::default() });
    }
    steps
}

fn step(frame: &PathFrame<'_>) -> Step {
    let mut remarks = frame.remarks.clone();
    remarks.extend(frame.beyond_frame().map(text));
    remarks.extend(place(frame.called_at.or(frame.function.location.as_ref())));
    let objects = frame.objects();
    let (shown, others) = objects.split_at(objects.len().min(MOST_ENTRIES));
    let mut parts = Vec::from_iter(shown.iter().map(|object| part(object)));
    parts.extend(
        (!others.is_empty()).then(|| rest(static_bytes(others), count(others.len(), "smaller object"))),
    );
    parts.extend(frame.overhead().into_iter().map(|(bytes, what)| rest(bytes, what)));
    Step {
        name: text(display_name(&frame.function.name)),
        bytes: frame.step.bytes,
        repeated: frame.step.repeated_bytes,
        sign: sign(frame.function.frame.size),
        remarks,
        parts: if frame.step.leaves_by_tail_call { Vec::new() } else { parts },
    }
}

fn part(object: &StackObject) -> Part {
    (object.bytes, text(objects::name(object)), place(object.location.as_ref()), reason(object))
}

fn reason(object: &StackObject) -> Option<String> {
    objects::reason(object).map(|reason| text(format!("it {reason}")))
}

fn rest(bytes: u64, what: impl Into<String>) -> Part {
    (Some(bytes), what.into(), None, None)
}

pub fn lds(Explanation { kernel, lds: variables, .. }: &Explanation<'_>) -> Vec<Part> {
    let mut parts = Vec::from_iter(variables.iter().take(MOST_ENTRIES).map(|variable| {
        let name = text(format!("`{}`{}", variable.name, variable.remark_after(", ")));
        (Some(variable.bytes), name, place(variable.location), variable.promoted.and_then(reason))
    }));
    let sum = |from| variables.iter().skip(from).map(|variable| variable.bytes).fold(0, u64::saturating_add);
    let own = kernel.reported.lds_bytes;
    let unnamed = if variables.is_empty() { "in variables whose names are not kept" } else { "padding" };
    let totals = [
        rest(sum(MOST_ENTRIES), count(variables.len().saturating_sub(MOST_ENTRIES), "smaller variable")),
        rest(own.saturating_sub(sum(0)), unnamed),
        rest(kernel.lds_bytes() - own, "added by the launch"),
    ];
    parts.extend(totals.into_iter().filter(|total| total.0 > Some(0)));
    parts
}

/// Each cause's label, message, call path and place. A remark on the list has only a message.
pub fn causes(explanation: &Explanation<'_>) -> Vec<Value> {
    let mut rows = Vec::new();
    for of_kind in explanation.causes.chunk_by(|one, next| one.kind == next.kind) {
        let label = of_kind[0].kind.label();
        rows.extend(of_kind.iter().take(MOST_ENTRIES).map(|cause| {
            let path = call_path(cause.path.iter().copied(), cause.path_omits);
            json!([label, text(&cause.message), path, place(cause.location)])
        }));
        let more = of_kind.len().saturating_sub(MOST_ENTRIES);
        rows.extend((more > 0).then(|| json!([label, format!("{more} more, further from the kernel")])));
    }
    let cut_short = "There are more than can be listed for so many kernels; choose one with `--kernel`.";
    let remarks = explanation.caveat.into_iter().chain(explanation.are_causes_cut_short.then_some(cut_short));
    rows.extend(remarks.map(|remark| json!([null, remark])));
    rows
}

/// Loop depth, stores, loads, what for, and where.
pub fn accesses(explanation: &Explanation<'_>) -> Vec<Value> {
    let spots = explanation.inspected.as_ref().map(|inspected| inspected.spots()).unwrap_or_default();
    let (shown, others) = spots.split_at(spots.len().min(MOST_ENTRIES));
    let mut rows = Vec::from_iter(shown.iter().map(|spot| {
        let within = (!spot.function.is_kernel).then(|| format!(" in {}", display_name(&spot.function.name)));
        let place = text(spot.place() + &within.unwrap_or_default());
        json!([spot.first.loop_depth, spot.stores, spot.loads, spot.first.kind.word(), place])
    }));
    if !others.is_empty() {
        let (stores, loads) =
            others.iter().fold((0, 0), |sum, spot| (sum.0 + spot.stores, sum.1 + spot.loads));
        rows.push(json!([null, stores, loads, "", count(others.len(), "more place")]));
    }
    rows
}

pub fn advice(kernel: &Kernel, advice: &KernelAdvice) -> Value {
    let metrics = shown_for_variants(advice.variants(kernel));
    let titles = Vec::from_iter(metrics.iter().map(|metric| metric.figure().title));
    let figures = |kernel| Vec::from_iter(metrics.iter().map(|&metric| cell_text(metric, kernel, TYPESET)));
    let options = advice.choices.iter().map(|choice| {
        let location = choice.changes.iter().find_map(|change| change.location.as_ref());
        json!({
            "how": text(choice.how()),
            "place": place(location.map(Location::whole_line).as_ref()),
            "costs": Vec::from_iter(choice.costs.iter().map(text)),
            "figures": figures(&choice.after),
        })
    });
    let mut remarks = Vec::from_iter(advice.choices.is_empty().then(|| text(advice.verdict(kernel))));
    remarks.extend(advice.notes.iter().map(text));
    json!({ "titles": titles, "before": figures(kernel), "options": Vec::from_iter(options), "remarks": remarks })
}
