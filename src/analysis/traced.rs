//! Gives kernels the launches that a trace has for them.

use std::cmp::Reverse;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::{Options, Report, Unit, launching};
use crate::launch::Trace;
use crate::names::quoted;
use crate::support::note::{Note, NoteKind};
use crate::support::phrase::{count, list};

/// How many of the kernels that are not in the inputs are named.
const NAMES_SHOWN: usize = 8;

fn symbols_of(unit: &Unit) -> impl Iterator<Item = &str> {
    unit.kernels.iter().map(|kernel| &kernel.name).chain(&unit.left_out).map(String::as_str)
}

/// As far as one unit can tell which kernel a traced name means.
pub(super) fn add_launches(unit: &mut Unit, trace: &Trace) {
    let assigned = trace.assign(&Vec::from_iter(symbols_of(unit)));
    for (kernel, positions) in unit.kernels.iter_mut().zip(assigned) {
        kernel.launches = Some(Box::new(trace.launches(&positions)));
    }
}

/// Takes back the launches of a name that turns out to fit kernels of several units, and names those of no kernel.
pub fn settle_launches(report: &mut Report, options: &Options) {
    let Some(trace) = &options.launch.traced else { return };
    let symbols: IndexSet<String> = report.units.iter().flat_map(symbols_of).map(str::to_owned).collect();
    let assigned = trace.assign(&Vec::from_iter(symbols.iter().map(String::as_str)));
    for unit in &mut report.units {
        let mut kernels = std::mem::take(&mut unit.kernels);
        for kernel in &mut kernels {
            let Some(number) = symbols.get_index_of(&kernel.name) else { continue };
            let launches = trace.launches(&assigned[number]);
            if kernel.launches.as_ref().is_some_and(|so_far| so_far.count != launches.count) {
                kernel.launches = Some(Box::new(launches));
                launching::launch(unit, kernel, options);
                kernel.is_shown_to_fit &= !kernel.falls_short();
            }
        }
        unit.kernels = kernels;
    }
    report.notes.extend(on_unmatched(trace, &assigned.into_iter().flatten().collect()));
    if report
        .kernels()
        .filter_map(|(_, kernel)| kernel.launches.as_ref())
        .any(|launches| launches.lacks_packets())
    {
        let text = "the log names some kernels without their sizes; HIP adds those under AMD_LOG_LEVEL=5";
        report.notes.push(NoteKind::Unknown.note(text));
    }
}

fn on_unmatched(trace: &Trace, matched: &FxHashSet<usize>) -> Option<Note> {
    let mut unmatched =
        Vec::from_iter(trace.own_kernels().filter(|(position, ..)| !matched.contains(position)));
    if unmatched.is_empty() {
        return None;
    }
    unmatched.sort_by_key(|(.., launches)| Reverse(launches.weight()));
    let names = list(unmatched.iter().map(|(_, name, _)| quoted(name)), unmatched.len(), NAMES_SHOWN);
    let verb = if unmatched.len() == 1 { "is" } else { "are" };
    Some(NoteKind::Unknown.note(format!(
        "{} of the trace {verb} not in the inputs, or cannot be told apart there by name: {names}",
        count(unmatched.len(), "kernel")
    )))
}
