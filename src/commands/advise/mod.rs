//! Advice that has been tried: variants of a kernel are compiled, and those that help are listed.
//!
//! `candidates` names the edits that fit a kernel's trouble, `lab` compiles it with them, and `merit` compares what
//! comes out. The best edit is kept while others are tried beside it.

mod candidates;
mod lab;
mod merit;
mod rewrite;
pub(super) mod run;

use std::time::Instant;

use lab::{Lab, Rebuilds, Trial};
use merit::Merit;
use rayon::prelude::*;

use crate::analysis::{Kernel, Modules, Options, Plan, Unit};
use crate::compilers::toolchain::Tools;
use crate::containers::Progress;
use crate::explain::edit::Edit;
use crate::explain::machine::Inspected;
use crate::program::{LinePressure, Location};
use crate::support::note::{Note, NoteKind};
use crate::support::phrase::count;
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
}

/// One way to change a kernel.
pub struct Choice {
    pub changes: Vec<Change>,
    pub after: Kernel,
    /// What is given up for it.
    pub costs: Vec<String>,
}

impl Choice {
    pub fn how(&self) -> String {
        // HIP writes the waves within the launch bound, which then need not be given alone.
        let is_within_another = |how: &str| {
            let start = how.strip_suffix(")`").map(|start| format!("{start}, "));
            start.is_some_and(|start| self.changes.iter().any(|other| other.how.starts_with(&start)))
        };
        let parts = self.changes.iter().map(|change| change.how.as_str());
        Vec::from_iter(parts.filter(|how| !is_within_another(how))).join(", and ")
    }
}

impl KernelAdvice {
    /// The kernel as it is, then with each choice.
    pub fn variants<'a>(&'a self, kernel: &'a Kernel) -> impl Iterator<Item = &'a Kernel> + Clone {
        std::iter::once(kernel).chain(self.choices.iter().map(|choice| &choice.after))
    }

    /// For a kernel that has no choices.
    pub fn verdict(&self, kernel: &Kernel) -> String {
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
        !unit.kernels[index].is_stub && merit::has_something_to_gain(unit, &unit.kernels[index])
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
    let (unit, kernel) = (subject.unit, &subject.unit.kernels[index]);
    let (lab, language) = (Lab::new(subject, rebuilds, kernel), unit.language_of(kernel));
    let before = Merit::of(unit, kernel);
    let (mut trials, mut notes, mut compiles, mut untried) = (Vec::<Trial>::new(), Vec::new(), 0, 0);
    let (mut best, mut last_best) = (None::<usize>, None);
    for round in 0..ROUNDS {
        let (state, kept) =
            best.map_or(((unit, kernel), &[][..]), |best| (trials[best].state(), &trials[best].edits));
        let mut variants: Vec<Vec<Edit>> = Vec::new();
        if round == 0 || best != last_best {
            variants.extend(candidates::for_ir(state.0, state.1, kept));
        }
        // Each of these costs a run of the front end, so they wait until the others have not been enough.
        if round == 1 && subject.modules.has_source() {
            variants.extend(candidates::for_source(unit, kernel).into_iter().map(|edit| vec![edit]));
        }
        variants.retain(|edits| edits.iter().all(|edit| edit.written_in(language).is_some()));
        let outcomes: Vec<_> = variants.par_iter().map(|edits| lab.try_out(edits)).collect();
        for (edits, outcome) in variants.iter().zip(outcomes) {
            compiles += usize::from(outcome.is_some());
            match outcome {
                Some(Ok(trial)) => trials.push(trial),
                Some(Err(fault)) => notes.push(left_out(edits, language, &fault.message)),
                None => untried += 1,
            }
        }
        let helping =
            (0..trials.len()).filter(|&at| trials[at].merit.helps(&before) && trials[at].can_be_added_to());
        last_best = std::mem::replace(&mut best, helping.min_by_key(|&at| trials[at].merit));
        if best.map_or(before, |best| trials[best].merit).is_clear() {
            break;
        }
    }
    if untried > 0 {
        notes.push(NoteKind::Unknown.note(format!(
            "the time limit left {} untried; --time-limit raises it",
            count(untried, "variant")
        )));
    }
    let stacks = unit.stacks(subject.options);
    let peak = Inspected::of(stacks.as_ref(), kernel).and_then(|inspected| inspected.peak().cloned());
    let choices =
        unbeaten(trials, &before).into_iter().map(|trial| choice(trial, unit, kernel, language)).collect();
    KernelAdvice { kernel: index, language, choices, peak, compiles, notes }
}

fn left_out(edits: &[Edit], language: Language, cause: &str) -> Note {
    let written = Vec::from_iter(edits.iter().filter_map(|edit| edit.written_in(language))).join(" with ");
    NoteKind::Uncompilable.note(format!("{written} is left out, as it could not be compiled: {cause}"))
}

/// Best first. Of two that give the same, the one with fewer edits stays.
fn unbeaten(mut trials: Vec<Trial>, before: &Merit) -> Vec<Trial> {
    trials.retain(|trial| trial.merit.helps(before) || trial.trades_scratch_for_waves(before));
    trials.sort_by_key(|trial| (trial.merit, trial.edits.len()));
    let mut kept: Vec<Trial> = Vec::new();
    for trial in trials {
        if !kept.iter().any(|other| other.merit.is_no_worse_than(&trial.merit)) {
            kept.push(trial);
        }
    }
    kept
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
        costs: merit::costs(kernel, &after, &trial.edits),
        changes: trial.edits.into_iter().map(change).collect(),
        after,
    }
}
