//! One kernel's variants, in rounds: the settings, the levers that keep its waves, then the best with others added.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::effects::Effects;
use super::rank::Rank;
use super::trial::{Trial, helping};
use super::variants::{Variant, VariantCompiler};
use super::{Choice, KernelAdvice, Subject, candidates, left_out, levers, peak, untried};
use crate::analysis::Kernel;
use crate::analysis::Modules;
use crate::analysis::explain::edit::Edit;
use crate::analysis::explain::runtimes::RuntimeFrame;
use crate::support::note::{Note, NoteKind};
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Language;

/// With the source as it is, and once more for the names of its variables, that makes twelve compiles.
const MOST_FROM_SOURCE: usize = 10;
/// Of those, how many the first round leaves, and how many each later one, which builds on what came before.
const LEFT_BY_FIRST_ROUND: usize = 4;
const LEFT_BY_LATER_ROUNDS: [usize; 3] = [2, 1, 0];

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
        NoteKind::Assumption.note(format!(
            "the given sources launch it with at most {threads} threads, so no bound is below that"
        ))
    }));
    if let Some((program, id)) = subject.unit.program.as_ref().zip(kernel.function)
        && let Some(frame) = RuntimeFrame::of(program, id)
    {
        notes.push(NoteKind::Unknown.note(format!("{}; no variant removes that call", frame.in_words())));
    }
    notes.extend(super::julia::note(subject.unit, kernel));
    if subject.source.is_none()
        && let Some(edit @ Edit::Define(_)) = levers::likeliest_lever(subject.unit, kernel)
        && let Some(how) = edit.written_in(language)
    {
        let text =
            format!("most spills are kept across an assertion; {how} can be tried only from the source");
        notes.push(NoteKind::Unknown.note(text));
    }
    let peak = peak(subject.unit, kernel, subject.rebuilder.options);
    Some(KernelAdvice { kernel: index, language, choices, peak, compiles, notes, failure })
}

impl<'a> Search<'a> {
    fn new(subject: &'a Subject<'a>, kernel: &'a Kernel) -> Self {
        let launched = match (&subject.source, kernel.launch.block_size) {
            (Some(source), None) => {
                source.launched_block(kernel, subject.rebuilder.modules.iter().flat_map(Modules::sources))
            }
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
        let settings = candidates::settings(unit, self.kernel, &[], self.launched);
        // The nearest bound loses fewest waves. If it is enough, the compiles are better spent on losing none.
        let mut bounds = Vec::from_iter(settings.iter().filter(|edits| bound_of(edits).is_some()));
        bounds.sort_by_key(|edits| Reverse(bound_of(edits)));
        let nearest = bounds.first().copied();
        let can_wait =
            |edits: &Vec<Edit>| source.is_some() && bound_of(edits).is_some() && Some(edits) != nearest;
        let (roomier, mut waiting): (Vec<_>, Vec<_>) = settings.iter().cloned().partition(can_wait);
        if !self.before.is_clear() {
            waiting.extend(alone(levers::for_kernel(unit, self.kernel, source.as_ref())));
        }
        self.try_first(waiting.clone(), LEFT_BY_FIRST_ROUND);

        // Options for the whole file come last, as they change most.
        waiting.extend(alone(candidates::options(unit, self.kernel)));
        for spare in LEFT_BY_LATER_ROUNDS {
            let helping = self.helping();
            let mut keeping = helping.clone();
            keeping.retain(|trial| !self.before.has_more_waves_than(&trial.rank));
            if keeping.first().is_some_and(|best| best.rank.is_clear()) {
                return;
            }
            let mut variants = Vec::new();
            if !helping.first().is_some_and(|best| best.rank.is_clear()) {
                variants.extend_from_slice(&roomier);
                variants.extend(self.built_on(&helping));
            }
            if let Some(best) = keeping.first() {
                variants.extend(self.best_pair(&keeping));
                variants.extend(self.with_next_bound(best, &bounds));
            }
            if !self.before.is_clear() {
                variants.extend_from_slice(&waiting);
            }
            self.try_first(variants, spare);
        }
    }

    /// With an edit that keeps the waves, a bound that was too tight alone may do. The nearest is first in `bounds`.
    fn with_next_bound(&self, trial: &Trial, bounds: &[&Vec<Edit>]) -> Option<Vec<Edit>> {
        let is_enough = |edits: &[Edit]| {
            self.trials.iter().any(|trial| are_same(&trial.variant.edits, edits) && trial.rank.is_clear())
        };
        let too_tight = bounds.iter().take_while(|bound| !is_enough(bound));
        let pairs = too_tight.filter_map(|bound| trial.joined_with(bound));
        pairs.take_while(|edits| !is_enough(edits)).find(|edits| !self.has_begun(edits))
    }

    fn has_begun(&self, edits: &[Edit]) -> bool {
        self.begun.iter().any(|other| are_same(other, edits))
    }

    /// Best first.
    fn helping(&self) -> Vec<&Trial> {
        let mut trials = Vec::from_iter(self.trials.iter().filter(|trial| trial.rank.helps(&self.before)));
        trials.sort_by_key(|trial| trial.rank);
        trials
    }

    /// The best with another that helps, and with each setting that it then calls for.
    fn built_on(&self, helping: &[&Trial]) -> Vec<Vec<Edit>> {
        let Some(best) = helping.first() else { return Vec::new() };
        let mut variants = Vec::from_iter(self.best_pair(helping));
        let (unit, kernel) = best.state();
        variants.extend(candidates::settings(unit, kernel, &best.variant.edits, self.launched));
        variants
    }

    /// The first of `trials` with the next that it has not been compiled with.
    fn best_pair(&self, trials: &[&Trial]) -> Option<Vec<Edit>> {
        let (best, others) = trials.split_first()?;
        let mut pairs = others.iter().filter_map(|other| best.joined_with(&other.variant.edits));
        pairs.find(|edits| !self.has_begun(edits))
    }

    /// Compiles those that are new, as far as the limit allows with `spare` compiles left over.
    fn try_first(&mut self, wanted: Vec<Vec<Edit>>, spare: usize) {
        let mut variants: Vec<Variant> = Vec::new();
        for edits in wanted {
            if self.subject.source.is_some() && self.begun.len() + spare >= MOST_FROM_SOURCE {
                break;
            }
            if !self.has_begun(&edits)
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

fn bound_of(edits: &[Edit]) -> Option<u32> {
    match edits.first()? {
        Edit::MaxBlockSize(threads) => Some(*threads),
        _ => None,
    }
}

fn are_same(edits: &[Edit], others: &[Edit]) -> bool {
    edits.len() == others.len() && others.iter().all(|edit| edits.contains(edit))
}
