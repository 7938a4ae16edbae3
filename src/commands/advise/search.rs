//! One kernel's variants, in rounds: the settings, the levers that keep its waves, then the best with others added.

use rayon::prelude::*;

use super::effects::Effects;
use super::rank::Rank;
use super::trial::{Trial, helping};
use super::variants::{Variant, VariantCompiler};
use super::{Choice, KernelAdvice, Subject, candidates, left_out, levers, peak, untried};
use crate::analysis::Kernel;
use crate::analysis::explain::edit::Edit;
use crate::analysis::explain::runtimes::RuntimeFrame;
use crate::support::note::{Note, NoteKind};
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Language;

/// How often edits are added to the best so far.
const LATER_ROUNDS: usize = 2;
/// With the source as it is, and once more for the names of its variables, that makes twelve compiles.
const MOST_FROM_SOURCE: usize = 10;
const KEPT_FOR_LATER_ROUNDS: usize = 2;

struct Search<'a> {
    subject: &'a Subject<'a>,
    kernel: &'a Kernel,
    compiler: VariantCompiler<'a>,
    language: Language,
    /// The threads that the source launches it with.
    launched: Option<u32>,
    before: Rank,
    begun: Vec<Vec<Edit>>,
    trials: Vec<Trial>,
    notes: Vec<Note>,
    compiles: usize,
    /// The variants that the time limit kept from running.
    late: usize,
    /// The last of a compiler's.
    failure: Option<Problem>,
}

/// `None` for a kernel that has no figures only because another does not compile.
pub fn advice<'a>(subject: &'a Subject<'a>, index: usize) -> Option<KernelAdvice> {
    let kernel = &subject.unit.kernels[index];
    let mut search = Search::new(subject, kernel);
    if !kernel.is_measured && search.compiler.compiles_alone() {
        return None;
    }
    search.run();
    let failure = search.why_nothing_ran();
    let choices = search.choices();
    let Search { language, mut notes, compiles, late, launched, .. } = search;
    if late > 0 {
        notes.push(untried(late, false));
    }
    notes.extend(launched.map(|threads| {
        NoteKind::Assumption
            .note(format!("the source launches it with {threads} threads, so no bound is below that"))
    }));
    if let Some((program, id)) = subject.unit.program.as_ref().zip(kernel.function)
        && let Some(frame) = RuntimeFrame::of(program, id)
    {
        notes.push(NoteKind::Unknown.note(format!("{}; no variant removes that call", frame.in_words())));
    }
    notes.extend(super::julia::note(subject.unit, kernel));
    let peak = peak(subject.unit, kernel, subject.rebuilder.options);
    Some(KernelAdvice { kernel: index, language, choices, peak, compiles, notes, failure })
}

impl<'a> Search<'a> {
    fn new(subject: &'a Subject<'a>, kernel: &'a Kernel) -> Self {
        let launched = match (&subject.source, kernel.launch.block_size) {
            (Some(source), None) => source.launched_block(kernel),
            _ => None,
        };
        Self {
            subject,
            kernel,
            compiler: VariantCompiler::new(subject, kernel),
            language: subject.unit.language_of(kernel),
            launched,
            before: Rank::of(subject.unit, kernel).launched_with(launched),
            begun: Vec::new(),
            trials: Vec::new(),
            notes: Vec::new(),
            compiles: 0,
            late: 0,
            failure: None,
        }
    }

    fn run(&mut self) {
        let Subject { unit, source, .. } = self.subject;
        let alone = |edits: Vec<Edit>| Vec::from_iter(edits.into_iter().map(|edit| vec![edit]));
        let mut waiting = candidates::settings(unit, self.kernel, &[], self.launched);
        if !self.before.is_clear() {
            waiting.extend(alone(levers::for_kernel(unit, self.kernel, source.as_ref())));
        }
        self.try_first(waiting.clone(), KEPT_FOR_LATER_ROUNDS);

        // Options for the whole file come last, as they change most.
        waiting.extend(alone(candidates::options(unit, self.kernel)));
        for rounds_left in (0..LATER_ROUNDS).rev() {
            let mut variants = match self.helping().split_first() {
                Some((best, _)) if best.rank.is_clear() => return,
                None if self.before.is_clear() => return,
                Some((best, others)) => self.built_on(best, others),
                None => Vec::new(),
            };
            variants.extend_from_slice(&waiting);
            self.try_first(variants, rounds_left);
        }
    }

    /// Best first.
    fn helping(&self) -> Vec<&Trial> {
        let mut trials = Vec::from_iter(self.trials.iter().filter(|trial| trial.rank.helps(&self.before)));
        trials.sort_by_key(|trial| trial.rank);
        trials
    }

    fn built_on(&self, best: &Trial, others: &[&Trial]) -> Vec<Vec<Edit>> {
        let kept = &best.variant.edits;
        let is_other_kind = |other: &&&Trial| !other.variant.edits.iter().any(|edit| best.has_kind_of(edit));
        let partner = others.iter().find(is_other_kind);
        let mut variants = Vec::from_iter(partner.map(|other| [&kept[..], &other.variant.edits].concat()));
        let (unit, kernel) = best.state();
        variants.extend(candidates::settings(unit, kernel, kept, self.launched));
        variants
    }

    /// Compiles those that are new, as far as the limit allows with `spare` compiles left over.
    fn try_first(&mut self, wanted: Vec<Vec<Edit>>, spare: usize) {
        let mut variants: Vec<Variant> = Vec::new();
        for edits in wanted {
            if self.subject.source.is_some() && self.begun.len() + spare >= MOST_FROM_SOURCE {
                break;
            }
            let is_same = |other: &Vec<Edit>| {
                other.len() == edits.len() && other.iter().all(|edit| edits.contains(edit))
            };
            if !self.begun.iter().any(is_same)
                && let Some(variant) = self.compiler.variant(edits)
            {
                self.begun.push(variant.edits.clone());
                variants.push(variant);
            }
        }
        let outcomes: Vec<_> = variants.par_iter().map(|variant| self.compiler.try_out(variant)).collect();
        for (variant, outcome) in variants.iter().zip(outcomes) {
            self.compiles += usize::from(outcome.is_some());
            match outcome {
                Some(Ok(mut trial)) => {
                    trial.rank = trial.rank.launched_with(self.launched);
                    self.trials.push(trial);
                }
                Some(Err(problem)) => {
                    self.notes.push(left_out(&variant.edits, self.language, &problem.message));
                    self.failure = Some(problem);
                }
                None => self.late += 1,
            }
        }
    }

    fn why_nothing_ran(&self) -> Option<Problem> {
        match &self.failure {
            _ if !self.trials.is_empty() => None,
            Some(failure) => {
                Some(Problem::tool(format!("no variant could be compiled: {}", failure.message)))
            }
            None if self.late > 0 => {
                Some(Problem::new(ProblemKind::Unchecked, "no variant was tried in time; raise --time-limit"))
            }
            None => None,
        }
    }

    /// Those that end the trouble come first, and among them those that cost other kernels nothing.
    fn choices(&mut self) -> Vec<Choice> {
        let unit = self.subject.unit;
        let mut kept: Vec<(Trial, Effects, bool)> = Vec::new();
        for trial in helping(std::mem::take(&mut self.trials), &self.before) {
            if kept.iter().any(|(other, _, is_harmful)| !is_harmful && other.beats(&trial)) {
                continue;
            }
            match Effects::of(self.subject, &self.compiler, self.kernel, &trial) {
                Ok(effects) => {
                    let is_harmful = effects.harm_others(unit, self.kernel);
                    let is_beaten = kept.iter().any(|(other, ..)| other.beats(&trial));
                    // One more wave is not worth another kernel's loss.
                    if !is_harmful || !(is_beaten || self.before.is_clear()) {
                        kept.push((trial, effects, is_harmful));
                    }
                }
                Err(problem) => {
                    self.notes.push(left_out(&trial.variant.edits, self.language, &problem.message))
                }
            }
        }
        kept.sort_by_key(|(trial, _, is_harmful)| (!trial.rank.is_clear(), *is_harmful));
        let choice = |(trial, effects, _): (Trial, Effects, bool)| {
            Choice::new(trial.variant.clone(), trial.state().1, effects, (unit, self.kernel), self.language)
        };
        kept.into_iter().map(choice).collect()
    }
}
