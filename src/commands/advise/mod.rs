//! Advice that has been tried: variants of a kernel are compiled, and those that help are listed.
//!
//! `candidates` names the edits that fit a kernel's trouble, `variants` compiles it with them, and `rank` compares what
//! comes out. The best edit is kept while others are tried beside it.

mod candidates;
pub mod document;
mod rank;
mod rewrite;
mod run;
mod trial;
#[doc(hidden)]
pub mod triton;
mod variants;

use std::time::Instant;

use rank::Rank;
use rayon::prelude::*;
pub use run::{Advice, AdviseOptions, run};
use trial::{Trial, unbeaten};
use variants::{Rebuilds, VariantCompiler};

use crate::analysis::{Kernel, Modules, Options, Plan, Unit};
use crate::compilers::toolchain::Tools;
use crate::containers::Progress;
use crate::explain::edit::Edit;
use crate::explain::machine::Inspected;
use crate::program::{LinePressure, Location};
use crate::support::note::{Note, NoteKind};
use crate::support::phrase::count;
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Language;

/// How often an edit can be added to the best so far.
const ROUNDS: usize = 3;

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
    /// What the compiler said, if it failed on every variant.
    pub failure: Option<Problem>,
}

/// One way to change a kernel.
pub struct Choice {
    pub changes: Vec<Change>,
    pub after: Kernel,
    /// What is given up for it.
    pub costs: Vec<String>,
    language: Language,
}

impl Choice {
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
        if self.failure.is_some() {
            return "No variant could be compiled.".into();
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

pub struct Change {
    pub edit: Edit,
    pub how: String,
    /// Where to make it, if that is in the source.
    pub location: Option<Location>,
}

/// One module that has been measured, and what can compile it again.
pub struct Subject<'a> {
    pub modules: &'a Modules<'a>,
    pub plan: &'a Plan,
    pub unit: &'a Unit,
    pub options: &'a Options,
    pub tools: &'a Tools,
    /// No variant is begun after this.
    pub deadline: Instant,
}

/// For each kernel that has something to gain. `share` is the module's part of the progress bar.
pub fn advise(subject: &Subject<'_>, progress: &Progress, share: u64) -> Vec<KernelAdvice> {
    let unit = subject.unit;
    let is_wanted = |&index: &usize| {
        !unit.kernels[index].is_stub && rank::has_something_to_gain(unit, &unit.kernels[index])
    };
    let mut wanted: Vec<usize> = (0..unit.kernels.len()).filter(is_wanted).collect();
    // The time may not do for all.
    wanted.sort_by_key(|&index| std::cmp::Reverse(unit.kernels[index].severity()));
    let (rebuilds, share) = (Rebuilds::default(), share / wanted.len().max(1) as u64);
    let advise = |&index: &usize| {
        let advice = for_kernel(subject, &rebuilds, index);
        progress.advance(share);
        advice
    };
    let mut all: Vec<_> = wanted.iter().par_bridge().map(advise).collect();
    all.sort_by_key(|advice| (std::cmp::Reverse(unit.kernels[advice.kernel].severity()), advice.kernel));
    all
}

fn for_kernel(subject: &Subject<'_>, rebuilds: &Rebuilds, index: usize) -> KernelAdvice {
    let unit = subject.unit;
    let kernel = &unit.kernels[index];
    let before = Rank::of(unit, kernel);
    let mut tried = Tried::new(VariantCompiler::new(subject, rebuilds, kernel), unit.language_of(kernel));

    tried.try_each(candidates::for_ir(unit, kernel, &[]));
    let mut built_on = None;
    let mut has_tried_source = !subject.modules.has_source();
    for _ in 1..ROUNDS {
        let best = tried.best(&before);
        if best.map_or(before, |best| tried.trials[best].rank).is_clear() {
            break;
        }
        let mut variants = Vec::new();
        if let Some(trial) = best.map(|best| &tried.trials[best])
            && best != built_on
        {
            let (unit, kernel) = trial.state();
            variants = candidates::for_ir(unit, kernel, &trial.edits);
        }
        // Each of these costs a run of the front end, so they wait until the others have not been enough.
        if !has_tried_source {
            variants.extend(candidates::for_source(unit, kernel).into_iter().map(|edit| vec![edit]));
            has_tried_source = true;
        }
        built_on = best;
        tried.try_each(variants);
    }

    let Tried { language, trials, mut notes, compiles, left_untried, failure, .. } = tried;
    let failure = if trials.is_empty() { failure } else { None };
    if left_untried > 0 {
        notes.push(untried(left_untried, false));
    }
    let choices =
        unbeaten(trials, &before).into_iter().map(|trial| choice(trial, unit, kernel, language)).collect();
    KernelAdvice {
        kernel: index,
        language,
        choices,
        peak: peak(unit, kernel, subject.options),
        compiles,
        notes,
        failure,
    }
}

/// What has come of one kernel's variants so far.
struct Tried<'a> {
    compiler: VariantCompiler<'a>,
    language: Language,
    trials: Vec<Trial>,
    notes: Vec<Note>,
    compiles: usize,
    left_untried: usize,
    /// The last of a compiler's.
    failure: Option<Problem>,
}

impl<'a> Tried<'a> {
    fn new(compiler: VariantCompiler<'a>, language: Language) -> Self {
        Self {
            compiler,
            language,
            trials: Vec::new(),
            notes: Vec::new(),
            compiles: 0,
            left_untried: 0,
            failure: None,
        }
    }

    /// Compiles those that the kernel's language can write.
    fn try_each(&mut self, mut variants: Vec<Vec<Edit>>) {
        variants.retain(|edits| edits.iter().all(|edit| edit.written_in(self.language).is_some()));
        let outcomes: Vec<_> = variants.par_iter().map(|edits| self.compiler.try_out(edits)).collect();
        for (edits, outcome) in variants.iter().zip(outcomes) {
            self.compiles += usize::from(outcome.is_some());
            match outcome {
                Some(Ok(trial)) => self.trials.push(trial),
                Some(Err(problem)) => {
                    self.notes.push(left_out(edits, self.language, &problem.message));
                    if problem.kind == ProblemKind::Tool {
                        self.failure = Some(problem);
                    }
                }
                None => self.left_untried += 1,
            }
        }
    }

    /// The position of the best trial that further edits can be added to.
    fn best(&self, before: &Rank) -> Option<usize> {
        let trials = self.trials.iter().enumerate();
        let helping = trials.filter(|(_, trial)| trial.rank.helps(before) && trial.can_be_added_to());
        helping.min_by_key(|(_, trial)| trial.rank).map(|(position, _)| position)
    }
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

fn choice(trial: Trial, unit: &Unit, kernel: &Kernel, language: Language) -> Choice {
    let after = trial.state().1.clone();
    let place_of = |name: &str| {
        unit.as_written()?.functions.iter().find(|function| function.name == name)?.location.clone()
    };
    let change = |edit: Edit| {
        let location = match &edit {
            Edit::MaxBlockSize(_) | Edit::WavesPerEu { .. } | Edit::NoRegisterCap => place_of(&kernel.name),
            Edit::Inline(names) => names.first().and_then(|name| place_of(name)),
            _ => None,
        };
        Change { how: edit.written_in(language).unwrap_or_default(), edit, location }
    };
    Choice {
        costs: rank::costs(kernel, &after, &trial.edits),
        changes: trial.edits.into_iter().map(change).collect(),
        after,
        language,
    }
}
