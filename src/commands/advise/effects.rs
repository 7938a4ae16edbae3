//! All that a variant changes, in every kernel and for every target that it reaches.

use rayon::prelude::*;

use super::Subject;
use super::rank::Rank;
use super::source::Variation;
use super::trial::{Trial, TriedOn};
use super::variants::{VariantCompiler, counterpart};
use crate::analysis::{Kernel, KernelEntry, Metric, Modules, Unit};
use crate::names::quoted;
use crate::support::phrase::{count, first_few};
use crate::support::problem::Problem;

const MOST_NAMED: usize = 3;
/// A kernel is worse off if one of these is.
const COSTLY: [Metric; 5] =
    [Metric::DynamicStack, Metric::Scratch, Metric::VgprSpills, Metric::Lds, Metric::Occupancy];

/// One kernel whose figures change.
#[derive(Clone)]
pub struct Effect {
    pub before: State,
    pub after: State,
}

#[derive(Clone)]
pub struct State {
    pub kernel: Kernel,
    pub entry: KernelEntry,
    pub rank: Rank,
}

#[derive(Clone, Default)]
pub struct Effects {
    pub changed: Vec<Effect>,
    /// What the variant may reach, and was not compiled.
    pub gaps: Vec<String>,
}

impl State {
    fn of(unit: &Unit, kernel: &Kernel) -> Self {
        Self { kernel: kernel.clone(), entry: KernelEntry::new(unit, kernel), rank: Rank::of(unit, kernel) }
    }
}

impl Effect {
    pub fn is_on(&self, unit: &Unit, kernel: &Kernel) -> bool {
        self.before.entry.source == unit.source && self.before.kernel.name == kernel.name
    }

    /// It gains trouble, or loses waves for nothing.
    pub fn is_harm(&self) -> bool {
        let Self { before, after } = self;
        !after.rank.helps(&before.rank)
            && (!after.rank.has_no_more_trouble_than(&before.rank)
                || before.rank.has_more_waves_than(&after.rank))
    }

    /// As in `scratch from 0 to 468`, for each figure that gets worse.
    fn losses(&self) -> Vec<String> {
        let before = &self.before.kernel;
        let after = &self.after.kernel;
        let mut losses = Vec::new();
        for metric in COSTLY {
            match metric.amount(before).zip(metric.amount(after)) {
                Some((old, new)) if !metric.is_worse(new, old) => {}
                Some(_) if metric == Metric::DynamicStack => losses.push("a dynamic stack".into()),
                Some((old, new)) => losses.push(format!("{metric} from {old} to {new}")),
                None => {}
            }
        }
        if let Some((old, new)) = before.reported.max_block_size.zip(after.reported.max_block_size)
            && new < old
        {
            losses.push(format!("largest block from {old} to {new}"));
        }
        losses
    }
}

impl Effects {
    /// For a variant that reaches no other kernel.
    pub fn on_itself(unit: &Unit, kernel: &Kernel, trial: &Trial) -> Self {
        let (new_unit, new) = trial.state();
        let effect = Effect { before: State::of(unit, kernel), after: State::of(new_unit, new) };
        Self { changed: vec![effect], gaps: Vec::new() }
    }

    /// An error if something that the variant reaches no longer compiles.
    pub fn of(
        subject: &Subject<'_>,
        compiler: &VariantCompiler<'_>,
        kernel: &Kernel,
        trial: &Trial,
    ) -> Result<Self, Problem> {
        let Subject { rebuilder, modules, unit, .. } = subject;
        let mut effects = Self::on_itself(unit, kernel, trial);
        // What does not compile has no figures to compare with.
        if !kernel.is_measured {
            return Ok(effects);
        }
        let together = match trial.variant.tried_on {
            TriedOn::Source => Some(trial.unit.clone()),
            TriedOn::Ir => compiler.edited_together(&trial.variant.edits).transpose()?,
        };
        if let Some(after) = together {
            let whole = if unit.left_out.is_empty() { None } else { Some(rebuilder.unchanged(modules)?) };
            let others = changes(whole.as_deref().unwrap_or(unit), &after);
            effects.changed.extend(others.into_iter().filter(|effect| !effect.is_on(unit, kernel)));
        }
        if trial.variant.tried_on == TriedOn::Source {
            effects.add_other_modules(subject, &trial.variant.variation)?;
        }
        Ok(effects)
    }

    fn add_other_modules(&mut self, subject: &Subject<'_>, variation: &Variation) -> Result<(), Problem> {
        let rebuilder = subject.rebuilder;
        let compiled = subject.modules.sources();
        let reaching = |other: &Modules<'_>| {
            if other.sources().iter().any(|source| compiled.contains(source)) {
                Some(variation.clone())
            } else if variation.patch.paths().any(|path| other.has_code_from(path)) {
                Some(Variation { arguments: Vec::new(), ..variation.clone() })
            } else {
                None
            }
        };
        let others = rebuilder.modules.par_iter().filter(|other| other.source != subject.modules.source);
        let builds: Vec<_> =
            others.filter_map(|other| Some((other, rebuilder.build(other, &reaching(other)?)))).collect();
        let mut late = Vec::new();
        for (other, built) in builds {
            let Some(built) = built else {
                late.push(&other.source);
                continue;
            };
            let Ok(before) = rebuilder.unchanged(other) else { continue };
            let after =
                built.map_err(|cause| Problem::input(format!("{}: {}", other.source, cause.message)))?;
            self.changed.extend(changes(&before, &after));
        }
        if !late.is_empty() {
            self.gaps
                .push(format!("the time limit left its effect on {} unknown", first_few(late.iter(), ", ")));
        }
        let header = variation.patch.paths().find(|path| !compiled.iter().any(|source| source == path));
        if let Some(header) = header.and_then(|path| path.file_name())
            && !rebuilder.is_whole_build
        {
            self.gaps.push(format!(
                "of the sources that include {}, only those given were compiled",
                header.display()
            ));
        }
        Ok(())
    }

    pub fn harm_others(&self, unit: &Unit, kernel: &Kernel) -> bool {
        self.changed.iter().any(|effect| !effect.is_on(unit, kernel) && effect.is_harm())
    }

    /// What other kernels give up, the worst first, and what is not known.
    pub fn costs(&self, unit: &Unit, kernel: &Kernel) -> Vec<String> {
        let others = self.changed.iter().filter(|effect| !effect.is_on(unit, kernel));
        let mut worse = Vec::from_iter(others.filter(|effect| !effect.losses().is_empty()));
        worse.sort_by_key(|effect| std::cmp::Reverse((effect.is_harm(), effect.after.rank)));
        let mut costs = Vec::new();
        for effect in worse.iter().take(MOST_NAMED) {
            let entry = &effect.before.entry;
            let place =
                if entry.source == unit.source { String::new() } else { format!(" in {}", entry.source) };
            costs.push(format!("{}{place} gets worse: {}", quoted(&entry.name), effect.losses().join(", ")));
        }
        if worse.len() > MOST_NAMED {
            costs.push(format!("worse too: {}", count(worse.len() - MOST_NAMED, "more kernel")));
        }
        costs.extend_from_slice(&self.gaps);
        costs
    }
}

fn changes(before: &Unit, after: &Unit) -> Vec<Effect> {
    let change = |old: &Kernel| {
        let new = &after.kernels[counterpart(before, old, after)?];
        let is_same = old.reported == new.reported && old.callee_vgpr_spills == new.callee_vgpr_spills;
        if is_same {
            None
        } else {
            Some(Effect { before: State::of(before, old), after: State::of(after, new) })
        }
    };
    before.kernels.iter().filter_map(change).collect()
}
