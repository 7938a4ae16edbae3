//! The document of `advise`.
#![allow(missing_docs, reason = "each field is the JSON key of its name, which docs/formats.md describes")]

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{Advice, Change, Choice, KernelAdvice, TriedOn};
use crate::analysis::{Kernel, KernelEntry, Unit};
use crate::commands::document::{Location, about_inputs};
use crate::support::note::{NoteKind, texts_and_kinds};
use crate::target::Language;

/// One kernel that has something to gain, and the changes that help it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AdvisedKernel {
    pub name: String,
    pub target: String,
    pub language: Language,
    pub before: KernelEntry,
    pub options: Vec<Remedy>,
    pub peak_location: Option<Location>,
    pub peak_live_vgprs: Option<u32>,
    pub compiles: usize,
    pub notes: Vec<String>,
    pub note_kinds: Vec<NoteKind>,
}

/// One way to change a kernel, and the figures that it gave.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Remedy {
    /// Its one edit, or all its `changes` as one of the kind `combined`.
    #[serde(flatten)]
    pub whole: Edit,
    pub after: KernelEntry,
    pub costs: Vec<String>,
    pub changes: Vec<Edit>,
    pub tried_on: TriedOn,
    pub patch: Option<String>,
    pub arguments: Vec<String>,
    pub effects: Vec<Effect>,
}

/// A kernel whose figures a remedy changes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Effect {
    pub name: String,
    pub target: String,
    pub before: KernelEntry,
    pub after: KernelEntry,
}

/// A change to the source or to the compiler's options.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Edit {
    pub kind: &'static str,
    pub value: Value,
    pub how: String,
    pub location: Option<Location>,
}

impl Advice {
    /// The kernels that have something to gain, worst first within each module.
    pub fn kernels(&self) -> Vec<AdvisedKernel> {
        self.by_kernel().map(entry).collect()
    }
}

impl Serialize for Advice {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Body {
            kernels: Vec<AdvisedKernel>,
            kernels_checked: usize,
        }
        let report = &self.report;
        let body = Body { kernels: self.kernels(), kernels_checked: report.kernels().count() };
        about_inputs(body, vec![report], &report.notes, &report.problems).serialize(output)
    }
}

fn entry((unit, kernel, advice): (&Unit, &Kernel, &KernelAdvice)) -> AdvisedKernel {
    let (notes, note_kinds) = texts_and_kinds(&advice.notes);
    AdvisedKernel {
        name: kernel.name.clone(),
        target: unit.target.to_string(),
        language: advice.language,
        before: KernelEntry::new(unit, kernel),
        options: advice.choices.iter().map(|choice| remedy(unit, choice)).collect(),
        peak_location: Location::of(advice.peak.as_ref().and_then(|peak| peak.location.as_ref())),
        peak_live_vgprs: advice.peak.as_ref().map(|peak| peak.live_vgprs),
        compiles: advice.compiles,
        notes,
        note_kinds,
    }
}

fn remedy(unit: &Unit, choice: &Choice) -> Remedy {
    let whole = match &choice.changes[..] {
        [only] => edit(only),
        _ => Edit { kind: "combined", value: Value::Null, how: choice.how(), location: None },
    };
    let changes = choice.changes.iter().map(edit).collect();
    let variation = &choice.variant.variation;
    Remedy {
        whole,
        after: KernelEntry::new(unit, &choice.after),
        costs: choice.costs.clone(),
        changes,
        tried_on: choice.tried_on(),
        patch: choice.diff(),
        arguments: variation.arguments.clone(),
        effects: choice.effects.changed.iter().map(effect).collect(),
    }
}

fn effect(effect: &super::effects::Effect) -> Effect {
    let before = effect.before.entry.clone();
    Effect {
        name: before.name.clone(),
        target: before.target.clone(),
        before,
        after: effect.after.entry.clone(),
    }
}

fn edit(change: &Change) -> Edit {
    let (kind, value) = change.edit.kind_and_value();
    Edit { kind, value, how: change.how.clone(), location: Location::of(change.location.as_ref()) }
}
