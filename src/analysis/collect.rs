//! From paths to units.

use std::collections::BTreeSet;
use std::fmt::Display;

use rayon::prelude::*;

use super::inputs::{Code, Visitor};
use super::predicted::predicted_unit;
use super::{Filter, Inputs, Modules, Options, Report, Unit, compiled, linking, loading, unlinked};
use crate::codeobject;
use crate::compilers::toolchain::Tools;
use crate::containers::{PassedOver, Scan, Skip};
use crate::support::note::NoteKind;
use crate::support::phrase::first_few;
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Target;

/// What became of one piece of device code.
enum Outcome {
    Analysed(Box<Unit>),
    /// Not for a target that was asked for.
    LeftOut(Target),
    ToLink(Box<Modules<'static>>),
}

/// Analyses all device code among the inputs. One unreadable input does not stop the others.
///
/// A path with no kernel is a problem even if others have some: it is seldom the file that was meant.
pub fn analyze(inputs: &Inputs<'_>, options: &Options, tools: &Tools) -> Report {
    let visitor = Visitor {
        skip: |target: &Target, is_ir| rule_out(target, is_ir, options),
        visit: |code: Code<'_>| examine(code, options, tools),
    };
    gather(&inputs.names(), inputs.scan(options, tools, &visitor), options, tools)
}

fn gather(
    names: &[impl Display],
    scans: Vec<(String, Scan<Outcome>)>,
    options: &Options,
    tools: &Tools,
) -> Report {
    let mut report = Report { source_roots: options.source_roots.clone(), ..Report::default() };
    let mut passed_over = PassedOver::default();
    let mut targets = BTreeSet::new();
    let mut to_link = Vec::new();
    for (name, scan) in scans {
        let is_empty = |outcome: &Outcome| matches!(outcome, Outcome::Analysed(unit) if !unit.had_kernels());
        if scan.results.iter().all(is_empty)
            && scan.problems.is_empty()
            && !scan.passed_over.has(Skip::KpackUser)
        {
            report.problems.push(no_kernel(name, options.ir.link));
        }
        for outcome in scan.results {
            match outcome {
                Outcome::Analysed(unit) => report.units.push(*unit),
                Outcome::LeftOut(target) => targets.extend([target]),
                Outcome::ToLink(module) => to_link.push(*module),
            }
        }
        report.problems.extend(scan.problems);
        report.source_roots.extend(scan.compiled);
        passed_over.merge(&scan.passed_over);
    }
    // Starting the threads would take longer than reading one small file.
    if !to_link.is_empty() {
        add_linked(&mut report, to_link, options, tools);
    }
    targets.extend(report.units.iter().map(|unit| unit.target.clone()));
    loading::keep_selected(&mut report, options);

    if report.problems.is_empty() && report.kernels().next().is_none() {
        let message = nothing_left(&options.filter, &targets, &report.units);
        report.problems.push(ProblemKind::NoKernel.at(first_few(names.iter(), ", "), message));
    }
    report.notes = passed_over.remarks().into_iter().map(|text| NoteKind::PassedOver.note(text)).collect();
    unlinked::add_notes(&mut report);
    report
}

/// A wrapper can leave features out, so only its processor can rule the code out unread.
fn rule_out(target: &Target, is_ir: bool, options: &Options) -> Option<Outcome> {
    let wanted = &options.filter.targets;
    let is_retargeted = is_ir && options.ir.cpu.is_some();
    let processor = Target::new(&target.processor);
    let is_wanted = wanted.is_empty() || wanted.iter().any(|wanted| wanted.runs(&processor));
    (!is_wanted && !is_retargeted).then(|| Outcome::LeftOut(target.clone()))
}

fn examine(code: Code<'_>, options: &Options, tools: &Tools) -> Result<Outcome, Problem> {
    let unit = match code {
        Code::Ir(module) if options.ir.link => return Ok(Outcome::ToLink(module.into_owned().into())),
        Code::Ir(module) => predicted_unit(&module, options, tools)?,
        Code::Compiled(item) => {
            let mut object = codeobject::read_with(item.bytes, options.pressure)?;
            compiled::take_features(&mut object, item.target.as_ref());
            if !options.filter.keeps_target(&object.target) {
                return Ok(Outcome::LeftOut(object.target));
            }
            compiled::unit_of(object, item, options, tools.llvm())
        }
    };
    Ok(Outcome::Analysed(Box::new(unit)))
}

fn add_linked(report: &mut Report, to_link: Vec<Modules<'_>>, options: &Options, tools: &Tools) {
    let groups = linking::link(to_link, options, tools, &mut report.problems);
    let units: Vec<_> = groups.par_iter().map(|group| predicted_unit(group, options, tools)).collect();
    for (group, unit) in groups.iter().zip(units) {
        match unit {
            Ok(mut unit) => {
                if groups.len() > 1 && !unit.had_kernels() {
                    unit.notes.push(
                        NoteKind::Unlinked
                            .note(format!("it is for {}, so no kernel is linked with it", unit.target)),
                    );
                }
                report.units.push(unit);
            }
            Err(cause) => report.problems.push(cause.at(&group.source)),
        }
    }
}

fn no_kernel(name: impl Display, is_linking: bool) -> Problem {
    let advice = if is_linking {
        "--link takes only IR, so link objects first and give the result"
    } else {
        "if it is a library of IR, give it with its users and --link"
    };
    ProblemKind::NoKernel.at(name, format!("no kernel found in its device code; {advice}"))
}

/// Why `units` have no kernel, given all the targets that were `found`.
pub fn nothing_left(filter: &Filter, found: &BTreeSet<Target>, units: &[Unit]) -> String {
    let list = |items: Vec<String>| items.join(", ");
    if !found.is_empty() && !found.iter().any(|target| filter.keeps_target(target)) {
        let wanted = filter.targets.iter().map(Target::to_string);
        let found = found.iter().map(Target::to_string);
        return format!(
            "no kernel matches --target {}; there is code for {}",
            list(wanted.collect()),
            list(found.collect())
        );
    }
    let Some(first) = filter.kernels.first() else { return "no kernel found".into() };
    let globs = list(filter.kernels.iter().map(|glob| format!("`{}`", glob.as_str())).collect());
    let near = first.nearest(units.iter().flat_map(|unit| &unit.left_out));
    let hint = near.map_or("a glob must match the whole name, as `*part*` does".into(), |name| {
        format!("did you mean `{}`?", first.as_meant(name))
    });
    format!("no kernel matches --kernel {globs}; {hint}")
}
