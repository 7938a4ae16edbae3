//! Advice that has been tried: variants of a kernel are compiled, and those that help are listed.
//!
//! `candidates` and `levers` name the edits that fit a kernel's trouble, and `source` makes them in copies of its files.
//! `search` has `variants` compile them, `rank` compares what comes out, and `effects` finds what else changes.

mod cache;
mod candidates;
pub mod document;
mod effects;
mod julia;
mod levers;
mod places;
mod rank;
mod rebuilder;
mod rewrite;
mod run;
mod search;
mod source;
mod trial;
#[doc(hidden)]
pub mod triton;
mod variants;

use std::sync::Arc;

use cache::Cache;
pub(crate) use candidates::has_something_to_try;
use effects::Effects;
pub(crate) use levers::likeliest_lever;
use rayon::prelude::*;
use rebuilder::Rebuilder;
pub use run::{Advice, AdviseOptions, run};
use source::{Source, place_of};
use trial::Trial;
pub use trial::TriedOn;
use variants::Variant;

use crate::analysis::explain::edit::Edit;
use crate::analysis::explain::machine::Inspected;
use crate::analysis::{Kernel, Modules, Options, Plan, Unit};
use crate::containers::Progress;
use crate::program::{LinePressure, Location};
use crate::support::note::{Note, NoteKind};
use crate::support::phrase::count;
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Language;

pub struct KernelAdvice {
    /// Its place among the unit's kernels.
    pub kernel: usize,
    pub language: Language,
    /// Best first.
    pub choices: Vec<Choice>,
    /// Where most registers are live.
    pub peak: Option<LinePressure>,
    pub compiles: usize,
    pub notes: Vec<Note>,
    /// Why no variant ran, if there were any.
    pub failure: Option<Problem>,
}

/// One way to change a kernel.
#[derive(Clone)]
pub struct Choice {
    pub changes: Vec<Change>,
    pub after: Kernel,
    /// What is given up for it.
    pub costs: Vec<String>,
    language: Language,
    variant: Variant,
    effects: Effects,
}

impl Choice {
    fn new(
        variant: Variant,
        after: &Kernel,
        effects: Effects,
        (unit, kernel): (&Unit, &Kernel),
        language: Language,
    ) -> Self {
        let change = |edit: &Edit| {
            let location = match edit {
                Edit::Inline(names) => names.first().and_then(|name| place_of(unit, name)),
                Edit::NoInline { place, .. } | Edit::Unroll { place, .. } | Edit::Barrier { place } => {
                    Some(place)
                }
                Edit::Fences(places) => places.first(),
                _ if edit.is_launch_setting() => place_of(unit, &kernel.name),
                _ => None,
            };
            let how = edit.written_for(&kernel.name, language).unwrap_or_default();
            Change { how, edit: edit.clone(), location: location.cloned() }
        };
        let mut costs = rank::costs(kernel, after, &variant.edits);
        costs.extend_from_slice(&variant.remarks);
        costs.extend(effects.costs(unit, kernel));
        // Two edits can cost the same.
        let costs = Vec::from_iter(indexmap::IndexSet::<String>::from_iter(costs));
        let changes = variant.edits.iter().map(change).collect();
        Self { changes, after: after.clone(), costs, language, variant, effects }
    }

    pub fn tried_on(&self) -> TriedOn {
        self.variant.tried_on
    }

    pub fn has_patch(&self) -> bool {
        !self.variant.variation.patch.is_empty()
    }

    /// Its edit of the source, as a unified diff.
    pub fn diff(&self) -> Option<String> {
        self.has_patch().then(|| self.variant.variation.patch.diff())
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let places =
            |choice: &Self| Vec::from_iter(choice.changes.iter().map(|change| change.location.clone()));
        match (self.tried_on(), other.tried_on()) {
            (TriedOn::Source, TriedOn::Source) => self.variant.variation == other.variant.variation,
            _ => self.variant.edits == other.variant.edits && places(self) == places(other),
        }
    }

    pub fn how(&self) -> String {
        // HIP writes the waves within the launch bound, which then need not be given alone.
        let has_waves = self.changes.iter().any(|change| matches!(change.edit, Edit::WavesPerEu { .. }));
        let is_within_waves = |change: &&Change| {
            has_waves && self.language == Language::Hip && matches!(change.edit, Edit::MaxBlockSize(_))
        };
        let parts = self.changes.iter().filter(|change| !is_within_waves(change));
        Vec::from_iter(parts.map(|change| change.how.as_str())).join(", and ")
    }
}

impl KernelAdvice {
    /// The kernel as it is, then with each choice.
    pub fn variants<'a>(&'a self, kernel: &'a Kernel) -> impl Iterator<Item = &'a Kernel> + Clone {
        std::iter::once(kernel).chain(self.choices.iter().map(|choice| &choice.after))
    }

    /// For a kernel that has no choices.
    pub fn verdict(&self, kernel: &Kernel) -> String {
        match &self.failure {
            Some(failure) if failure.kind == ProblemKind::Unchecked => return "Not tried.".into(),
            Some(_) => return "No variant could be compiled.".into(),
            None => {}
        }
        let tried = match self.compiles {
            0 => "No setting bears on this".into(),
            compiles => format!("None of {} helps", count(compiles, "variant")),
        };
        let spills = kernel.spills_vgprs();
        match &self.peak {
            Some(LinePressure { location: Some(location), live_vgprs }) if spills => {
                format!(
                    "{tried}. Registers peak at {location}, with {live_vgprs} live: hold fewer values there."
                )
            }
            _ if spills => {
                format!("{tried}. Hold fewer values at once; with -g, `why --pressure` shows where.")
            }
            _ => format!("{tried}. `scratchlint why` shows what takes the room."),
        }
    }
}

#[derive(Clone)]
pub struct Change {
    pub edit: Edit,
    pub how: String,
    /// Where to make it, if that is in the source.
    pub location: Option<Location>,
}

/// One module that has been measured, and what can compile it again.
struct Subject<'a> {
    rebuilder: &'a Rebuilder<'a>,
    modules: &'a Modules<'a>,
    plan: &'a Plan,
    unit: &'a Unit,
    source: Option<Source<'a>>,
    edited: Cache<EditsOfTemplate, Result<Arc<Unit>, Problem>>,
}

/// The first instance, unless the edits are the same for every kernel.
type EditsOfTemplate = (Option<String>, Vec<Edit>);

/// For each kernel that has something to gain. `share` is the module's part of the progress bar.
fn advise<'a>(subject: &'a Subject<'a>, progress: &Progress, share: u64) -> Vec<KernelAdvice> {
    let unit = subject.unit;
    let is_wanted = |&index: &usize| {
        !unit.kernels[index].is_stub && rank::has_something_to_gain(unit, &unit.kernels[index])
    };
    let mut wanted: Vec<usize> = (0..unit.kernels.len()).filter(is_wanted).collect();
    // The time may not do for all.
    wanted.sort_by_key(|&index| std::cmp::Reverse(unit.kernels[index].severity()));
    let share = share / wanted.len().max(1) as u64;
    let advise = |&index: &usize| {
        let advice = search::advice(subject, index);
        progress.advance(share);
        advice
    };
    // Each variant of a source is built whole, and so serves the kernels that come after.
    let mut all: Vec<_> = match subject.source {
        Some(_) => wanted.iter().filter_map(advise).collect(),
        None => wanted.iter().par_bridge().filter_map(advise).collect(),
    };
    all.sort_by_key(|advice| (std::cmp::Reverse(unit.kernels[advice.kernel].severity()), advice.kernel));
    all
}

fn peak(unit: &Unit, kernel: &Kernel, options: &Options) -> Option<LinePressure> {
    Inspected::of(unit.stacks(options).as_ref(), kernel)?.peak().cloned()
}

fn untried(variants: usize, had_time: bool) -> Note {
    let variants = count(variants, "variant");
    NoteKind::Unknown.note(if had_time {
        format!("the limit on compiles left {variants} untried")
    } else {
        format!("the time limit left {variants} untried; --time-limit raises it")
    })
}

fn left_out(edits: &[Edit], language: Language, cause: &str) -> Note {
    let written = Vec::from_iter(edits.iter().filter_map(|edit| edit.written_in(language))).join(" with ");
    NoteKind::Uncompilable.note(format!("{written} is left out, as it could not be compiled: {cause}"))
}

/// For a variant that reaches only its own kernel.
fn choice(trial: Trial, unit: &Unit, kernel: &Kernel, language: Language) -> Choice {
    let effects = Effects::on_itself(unit, kernel, &trial);
    Choice::new(trial.variant.clone(), trial.state().1, effects, (unit, kernel), language)
}
