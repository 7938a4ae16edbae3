//! Which of the targets of a fat binary a GPU loads: what `--target` and `--device` select.

use std::collections::BTreeSet;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Modules, Options, Report};
use crate::support::note::NoteKind;
use crate::target::Target;

/// How well some code suits a GPU, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Suitability {
    Exact,
    LeavesFeaturesOpen,
    Generic,
    /// It runs once XNACK or ECC is set otherwise.
    OtherMode,
}

impl Suitability {
    fn of(gpu: &Target, code: &Target) -> Option<Self> {
        if gpu.selects(code) {
            Some(Self::Exact)
        } else if gpu.agrees_with(code) {
            Some(Self::LeavesFeaturesOpen)
        } else if gpu.runs(code) {
            Some(Self::Generic)
        } else if Target::new(&gpu.processor).runs(code) {
            Some(Self::OtherMode)
        } else {
            None
        }
    }
}

impl Options {
    /// The processor that `--target` or `--device` names, if that is just one. It serves IR that names none.
    pub fn only_processor(&self) -> Option<Target> {
        match &self.filter.targets[..] {
            [target] => Some(Target::new(&target.processor)),
            _ => self.launch.gpu().map(|(gpu, _)| Target::new(gpu.processor)),
        }
    }

    /// Whether each piece of code is selected. Those with equal keys are alternatives, of which a GPU loads the best.
    ///
    /// `--target` wins over `--device`. A device that loads none of the code selects all, so that all is checked.
    pub fn selected<Key: Eq + Hash>(&self, code: &[(Key, &Target)]) -> Vec<bool> {
        let mut selected = vec![false; code.len()];
        for wanted in &self.filter.targets {
            select_best(wanted, Suitability::Generic, code, &mut selected);
        }
        if !self.filter.targets.is_empty() {
            return selected;
        }
        if let Some((gpu, _)) = self.launch.gpu() {
            select_best(&gpu, Suitability::OtherMode, code, &mut selected);
        }
        if selected.contains(&true) { selected } else { vec![true; code.len()] }
    }
}

fn select_best<Key: Eq + Hash>(
    gpu: &Target,
    worst: Suitability,
    code: &[(Key, &Target)],
    selected: &mut [bool],
) {
    let ranks = Vec::from_iter(code.iter().map(|(_, target)| Suitability::of(gpu, target)));
    let mut best: FxHashMap<&Key, Suitability> = FxHashMap::default();
    for ((key, _), rank) in code.iter().zip(&ranks) {
        let so_far = best.entry(key).or_insert(worst);
        *so_far = rank.unwrap_or(worst).min(*so_far);
    }
    for (((key, _), rank), is_selected) in code.iter().zip(ranks).zip(selected) {
        *is_selected |= rank == Some(best[key]);
    }
}

/// What the entries of one bundle have in common: their source, on either side of the target that names each.
fn bundle_of<'a>(source: &'a str, target: &Target) -> (&'a str, &'a str) {
    source.rsplit_once(&target.to_string()).unwrap_or((source, ""))
}

/// Drops the modules whose bundle or command already shows that they are not selected, unless that leaves none.
pub fn keep_loaded(modules: &mut Vec<Modules<'_>>, options: &Options) {
    let named = modules.iter().filter_map(|module| Some((&module.source, module.target.as_ref()?)));
    let selected =
        options.selected(&Vec::from_iter(named.map(|(source, target)| (bundle_of(source, target), target))));
    if options.ir.cpu.is_none() && selected.contains(&true) {
        let mut selected = selected.into_iter();
        modules.retain(|module| module.target.is_none() || selected.next() == Some(true));
    }
}

/// Drops the units that are not selected.
pub(super) fn keep_selected(report: &mut Report, options: &Options) {
    let code = report.units.iter().map(|unit| (bundle_of(&unit.source, &unit.target), &unit.target));
    let mut selected = options.selected(&Vec::from_iter(code)).into_iter();
    let dropped = report.units.extract_if(.., |_| selected.next() == Some(false));
    let left_out: BTreeSet<String> = dropped.map(|unit| unit.target.to_string()).collect();
    if let Some((_, device)) = options.launch.gpu()
        && options.filter.targets.is_empty()
        && !left_out.is_empty()
    {
        let targets = Vec::from_iter(left_out).join(", ");
        report.notes.push(
            NoteKind::PassedOver.note(format!("code that the {device} does not load is left out: {targets}")),
        );
    }
}
