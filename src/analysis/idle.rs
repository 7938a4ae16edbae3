//! Says so where an option or a setting had no effect, which would otherwise pass for a check that was made.

use std::cell::LazyCell;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Budget, Options, Origin, Report, Unit};
use crate::compilers::toolchain::Tools;
use crate::names::{NameGlob, short_name};
use crate::support::note::{Note, NoteKind};
use crate::support::phrase::did_you_mean;

/// Each hint compares a name with every function's.
const MOST_HINTS: usize = 12;

fn as_notes(texts: Vec<String>) -> Vec<Note> {
    texts.into_iter().map(|text| NoteKind::IdleSetting.note(text)).collect()
}

pub fn matches_a_kernel(glob: &NameGlob, report: &Report) -> bool {
    report.units.par_iter().any(|unit| unit.kernels.iter().any(|kernel| glob.matches(&kernel.name)))
}

pub fn options(report: &Report, options: &Options, tools: &Tools) -> Vec<Note> {
    if report.kernels().next().is_none() {
        return Vec::new();
    }
    let has = |origin| report.units.iter().any(|unit| unit.origin() == origin);
    let mut notes = Vec::new();
    if let Some(device) = options.launch.device
        && !report.units.iter().any(|unit| device.runs(&unit.target))
    {
        notes.push(format!("none of this code is for the {device}, which runs {}", device.processor()));
    }
    if options.ir.link && has(Origin::Compiled) {
        notes.push(
            "--link takes only IR; link objects first, with `ld.lld -shared`, and give the result".into(),
        );
    }
    if tools.llc().is_some() && options.only_predicts() && has(Origin::Predicted) {
        notes.push("--llc only chose the release to model; with --measure, it compiles".into());
    }
    // A lone glob that matches nothing leaves no kernel, which is an error.
    if options.filter.kernels.len() > 1 {
        for glob in options.filter.kernels.iter().filter(|glob| !matches_a_kernel(glob, report)) {
            notes.push(format!("--kernel `{}` matches no kernel", glob.as_str()));
        }
    }
    for glob in options.launch.overrides.iter().map(|entry| &entry.kernel) {
        if options.filter.is_empty() && !matches_a_kernel(glob, report) {
            notes.push(format!("`{}` in [[launch.override]] matches no kernel here", glob.as_str()));
        }
    }
    for wanted in &options.filter.targets {
        if !report.units.iter().any(|unit| wanted.runs(&unit.target)) {
            notes.push(format!("--target {wanted} matches no code"));
        }
    }
    as_notes(notes)
}

/// The units must still have their programs.
pub fn facts(report: &Report, options: &Options) -> Vec<Note> {
    let programs = report.units.iter().flat_map(|unit| unit.program.iter().chain(unit.as_written()));
    let names = programs.flat_map(|program| &program.functions).map(|function| function.name.as_str());
    let readable = LazyCell::new(|| names.clone().map(short_name).collect::<Vec<_>>());
    let mut notes = Vec::new();
    for (table, keys) in options.facts.keys() {
        let used: FxHashSet<usize> = names.clone().flat_map(|name| keys.matching(name)).collect();
        for (_, key) in keys.patterns().iter().enumerate().filter(|(position, _)| !used.contains(position)) {
            let mut note = format!("`{key}` in [facts.{table}] matches no function here, so it is not used");
            if notes.len() < MOST_HINTS {
                note += &did_you_mean(key, readable.iter().map(|name| &**name).chain(names.clone()));
            }
            notes.push(note);
        }
    }
    as_notes(notes)
}

pub fn budgets(report: &Report, options: &Options, budgets: &[Budget]) -> Vec<Note> {
    let mut notes = Vec::new();
    for (number, budget) in (1..).zip(budgets).filter(|(_, budget)| budget.is_within(&options.filter)) {
        let covers = |unit: &Unit| {
            let mut names = unit.kernels.iter().map(|kernel| &kernel.name).chain(&unit.left_out);
            names.any(|name| budget.covers(name, &unit.target))
        };
        if !report.units.par_iter().any(covers) {
            notes.push(format!("[[budget]] number {number} of the configuration limits no kernel here"));
        }
    }
    as_notes(notes)
}
