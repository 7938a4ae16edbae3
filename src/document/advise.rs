//! The document of `advise`.

use serde::Serialize;
use serde_json::Value;

use super::parts::{LocationJson, NotesJson, UnitJson, document};
use crate::analysis::KernelEntry;
use crate::analysis::{Kernel, Unit};
use crate::commands::Advised;
use crate::commands::advise::{Change, Choice, KernelAdvice};
use crate::target::{Language, Target};

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    target: &'a Target,
    language: Language,
    before: KernelEntry,
    options: Vec<OptionJson<'a>>,
    peak_location: Option<LocationJson<'a>>,
    peak_live_vgprs: Option<u32>,
    compiles: usize,
    #[serde(flatten)]
    notes: NotesJson,
}

#[derive(Serialize)]
struct OptionJson<'a> {
    #[serde(flatten)]
    whole: ChangeJson<'a>,
    after: KernelEntry,
    costs: &'a [String],
    changes: Vec<ChangeJson<'a>>,
}

#[derive(Serialize)]
struct ChangeJson<'a> {
    kind: &'static str,
    value: Value,
    how: String,
    location: Option<LocationJson<'a>>,
}

pub fn advise(advised: &Advised) -> impl Serialize {
    #[derive(Serialize)]
    struct Body<'a> {
        kernels: Vec<Entry<'a>>,
        kernels_checked: usize,
        inputs: Vec<UnitJson<'a>>,
        #[serde(flatten)]
        notes: NotesJson,
    }
    let report = &advised.report;
    let body = Body {
        kernels: advised.kernels().map(entry).collect(),
        kernels_checked: report.kernels().count(),
        inputs: report.units.iter().map(UnitJson::new).collect(),
        notes: NotesJson::new(&report.notes),
    };
    document(body, &report.problems)
}

fn entry<'a>((unit, kernel, advice): (&'a Unit, &'a Kernel, &'a KernelAdvice)) -> Entry<'a> {
    Entry {
        name: &kernel.name,
        target: &unit.target,
        language: advice.language,
        before: KernelEntry::new(unit, kernel),
        options: advice.choices.iter().map(|choice| option(unit, choice)).collect(),
        peak_location: advice.peak.as_ref().and_then(|peak| peak.location.as_ref()).map(LocationJson),
        peak_live_vgprs: advice.peak.as_ref().map(|peak| peak.live_vgprs),
        compiles: advice.compiles,
        notes: NotesJson::new(&advice.notes),
    }
}

fn option<'a>(unit: &'a Unit, choice: &'a Choice) -> OptionJson<'a> {
    let whole = match &choice.changes[..] {
        [only] => change(only),
        _ => ChangeJson { kind: "combined", value: Value::Null, how: choice.how(), location: None },
    };
    let changes = choice.changes.iter().map(change).collect();
    OptionJson { whole, after: KernelEntry::new(unit, &choice.after), costs: &choice.costs, changes }
}

fn change(change: &Change) -> ChangeJson<'_> {
    let (kind, value) = change.edit.kind_and_value();
    ChangeJson { kind, value, how: change.how.clone(), location: change.location.as_ref().map(LocationJson) }
}
