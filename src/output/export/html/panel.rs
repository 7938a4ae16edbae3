//! The parts of one kernel's panel: all that `lint`, `why` and `advise` say of it.

use serde::Serialize;
use serde_json::{Value, json};

use super::calls::sign;
use super::shared::text;
use crate::analysis::Kernel;
use crate::analysis::explain::Explanation;
use crate::analysis::explain::rows::{self, Room};
use crate::analysis::explain::spills::{spilled_scalars, spilled_values};
use crate::commands::advise::{Choice, KernelAdvice};
use crate::commands::lint::Finding;
use crate::output::columns::{TYPESET, cell_text, shown_for_variants};
use crate::program::Location;

const SCALAR_GROUPS: usize = 2;
const ROOM: Room = Room { frames: 100, objects: 32, entries: 32, path_ends: 16, hint: "" };

/// Something that takes memory: its bytes, its name, its place, and why it is there.
type Part = (Option<u64>, String, Option<String>, Option<String>);

#[derive(Serialize)]
pub struct Step {
    name: String,
    bytes: u64,
    /// In the further levels of a recursion.
    repeated: u64,
    sign: &'static str,
    /// False for a row that stands for several frames, or for unknown ones.
    is_frame: bool,
    remarks: Vec<String>,
    parts: Vec<Part>,
}

fn place(location: Option<&Location>) -> Option<String> {
    location.filter(|location| location.line > 0).map(text)
}

pub fn finding(finding: &Finding) -> Value {
    json!({
        "level": finding.level,
        "rule": finding.rule,
        "message": text(&finding.message),
        "notes": Vec::from_iter(finding.notes.iter().map(text)),
        "remedy": text(&finding.remedy),
        "place": place(finding.location.as_ref()),
        "path": ROOM.call_path(finding.path.iter().map(String::as_str), 0).map(text),
    })
}

/// Sentences on its scratch, on what it is granted, and on its registers; the title of its causes; its launches.
pub fn remarks(explanation: &Explanation<'_>) -> Value {
    let granted = explanation.grant_reason().into_iter().chain(explanation.device_remark());
    let spills = explanation.spill_remark().map(|(words, _)| format!("Spills: {words}"));
    let mut registers = Vec::from_iter(explanation.budget_remark().map(|words| format!("Budget: {words}")));
    registers.extend(spills);
    registers.extend(explanation.spill_count_remark());
    registers.extend(explanation.inspected.iter().flat_map(spilled_scalars).take(SCALAR_GROUPS));
    registers.extend(explanation.occupancy_remarks());
    json!([
        Vec::from_iter(explanation.scratch_remarks().iter().map(text)),
        Vec::from_iter(granted.map(text)),
        Vec::from_iter(registers.iter().map(text)),
        explanation.causes_title(),
        Vec::from_iter(explanation.launch_remarks().iter().map(text)),
    ])
}

/// Each group of spilled values: its registers, and what they hold.
pub fn spilled(explanation: &Explanation<'_>) -> Vec<(u32, String)> {
    let Some(inspected) = &explanation.inspected else { return Vec::new() };
    let registers = inspected.spilled_values().into_iter().map(|(_, values)| values.registers);
    registers.zip(spilled_values(inspected).iter().map(text)).take(ROOM.entries).collect()
}

pub fn steps(explanation: &Explanation<'_>) -> Vec<Step> {
    explanation.steps(&ROOM).into_iter().map(step).collect()
}

fn step(step: rows::Step<'_>) -> Step {
    let mut remarks = Vec::from_iter(step.further_levels.map(|(bytes, words)| format!("{bytes} in {words}")));
    remarks.extend(step.remarks.into_iter().chain(step.beyond.map(text)).chain(place(step.location)));
    let overhead =
        step.overhead.into_iter().map(|(bytes, words)| (Some(bytes), words.to_owned(), None, None));
    Step {
        name: text(step.name),
        bytes: step.bytes,
        repeated: step.further_levels.map_or(0, |(bytes, _)| bytes),
        sign: step.size.map_or("", sign),
        is_frame: step.size.is_some(),
        remarks,
        parts: step.objects.into_iter().map(part).chain(overhead).collect(),
    }
}

fn part(part: rows::Part<'_>) -> Part {
    let name = part.name.map(|name| format!("`{name}`")).unwrap_or_default();
    let share = part.share.map(|share| format!(", {share}")).unwrap_or_default();
    (part.bytes, text(name + &part.words + &share), place(part.location), part.reason.map(text))
}

pub fn lds(explanation: &Explanation<'_>) -> Vec<Part> {
    explanation.lds_rows(&ROOM).into_iter().map(part).collect()
}

/// Each cause's label, message, call path and place.
pub fn causes(explanation: &Explanation<'_>) -> Vec<Value> {
    let rows = explanation.cause_rows(&ROOM).into_iter();
    rows.map(|row| json!([row.label, text(row.message), row.path.map(text), place(row.location)])).collect()
}

/// Loop depth, stores, loads, what for, and where.
pub fn accesses(explanation: &Explanation<'_>) -> Vec<Value> {
    let rows = explanation.access_rows(&ROOM).into_iter();
    rows.map(|row| json!([row.loop_depth, row.stores, row.loads, row.purpose, text(row.place)])).collect()
}

pub fn advice(kernel: &Kernel, advice: &KernelAdvice, shows_source: bool) -> Value {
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
    let patch = if shows_source { advice.choices.first().and_then(Choice::diff) } else { None };
    json!({
        "titles": titles,
        "before": figures(kernel),
        "options": Vec::from_iter(options),
        "remarks": remarks,
        "patch": patch.map(|diff| Vec::from_iter(diff.lines().map(|line| text(line.replace('\t', "    "))))),
    })
}
