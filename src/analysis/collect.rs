//! From paths to units.

mod link;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use link::Module;

use super::{Filter, Options, Report, Unit, compiled, predicted_unit};
use crate::codeobject;
use crate::input::{self, Content, Item, PassedOver};
use crate::problem::Problem;
use crate::target::Target;
use crate::worker::{Ir, Llvm};

/// What became of one piece of device code.
enum Outcome {
    /// `may_have_kernels` holds before the filters.
    Analysed {
        unit: Box<Unit>,
        may_have_kernels: bool,
    },
    /// Not for a target that was asked for.
    LeftOut(Target),
    ToLink(Module),
}

/// Analyses all device code under `paths`. One unreadable input does not stop the others.
///
/// A path with no kernel is a problem even if others have some: it is seldom the file that was meant.
pub fn analyze(paths: &[PathBuf], options: &Options, llvm: &dyn Llvm) -> Report {
    let mut report = Report::default();
    let mut passed_over = PassedOver::default();
    let mut targets = BTreeSet::new();
    let mut to_link = Vec::new();
    let scans = input::scan_each(paths, |item| examine(item, options, llvm));
    for (path, scan) in paths.iter().zip(scans) {
        let mut has_kernels = false;
        for outcome in scan.results {
            has_kernels |= !matches!(outcome, Outcome::Analysed { may_have_kernels: false, .. });
            match outcome {
                Outcome::Analysed { unit, .. } => report.units.push(*unit),
                Outcome::LeftOut(target) => drop(targets.insert(target)),
                Outcome::ToLink(module) => to_link.push(module),
            }
        }
        if !has_kernels && scan.problems.is_empty() {
            report.problems.push(no_kernel(path, options.ir.link));
        }
        report.problems.extend(scan.problems);
        passed_over.merge(&scan.passed_over);
    }
    for linked in link::units(&to_link, options, llvm) {
        match linked {
            Ok(unit) => report.units.push(unit),
            Err(problem) => report.problems.push(problem),
        }
    }
    targets.extend(report.units.iter().map(|unit| unit.target.clone()));
    report.units.retain(|unit| options.filter.keeps_target(&unit.target));
    if report.problems.is_empty() && report.kernels().next().is_none() {
        report.problems.push(nothing_left(paths, &options.filter, &targets));
    }
    report.notes = passed_over.remarks();
    report
}

fn examine(item: &Item<'_>, options: &Options, llvm: &dyn Llvm) -> Result<Outcome, String> {
    let filter = &options.filter;
    let is_retargeted = item.content == Content::Ir && options.ir.cpu.is_some();
    // A wrapper can leave features out, so only its processor can rule the code out unread.
    let is_wanted =
        |target: &Target| filter.targets.iter().any(|wanted| wanted.processor == target.processor);
    if let Some(target) = &item.target
        && !(filter.targets.is_empty() || is_retargeted || is_wanted(target))
    {
        return Ok(Outcome::LeftOut(target.clone()));
    }
    let (unit, may_have_kernels) = match item.content {
        Content::Ir if options.ir.link => return Module::new(item, options, llvm).map(Outcome::ToLink),
        Content::Ir => {
            let unit = predicted_unit(&item.source, &[Ir(item.bytes)], item.target.as_ref(), options, llvm)?;
            let may_have_kernels = !unit.kernels.is_empty() || !filter.kernels.is_empty();
            (unit, may_have_kernels)
        }
        Content::CodeObject | Content::Assembly => {
            let mut object = codeobject::read(item.bytes)?;
            compiled::take_features(&mut object, item.target.as_ref());
            if !filter.keeps_target(&object.target) {
                return Ok(Outcome::LeftOut(object.target));
            }
            let has_kernels = !object.kernels.is_empty();
            (compiled::unit_of(object, &item.source, item.bytes, options, llvm), has_kernels)
        }
    };
    Ok(Outcome::Analysed { unit: Box::new(unit), may_have_kernels })
}

fn no_kernel(path: &Path, is_linking: bool) -> Problem {
    let advice = match is_linking {
        true => "--link takes only IR, so link objects first and give the result",
        false => "if it is a library of IR, give it with its users and --link",
    };
    Problem::new(path.display(), format!("no kernel found in its device code; {advice}"))
}

fn nothing_left(paths: &[PathBuf], filter: &Filter, found: &BTreeSet<Target>) -> Problem {
    let list = |items: Vec<String>| items.join(", ");
    let message = if !found.is_empty() && !found.iter().any(|target| filter.keeps_target(target)) {
        let wanted = list(filter.targets.iter().map(Target::to_string).collect());
        format!(
            "no kernel matches --target {wanted}; there is code for {}",
            list(found.iter().map(Target::to_string).collect())
        )
    } else if filter.kernels.is_empty() {
        "no kernel found".to_owned()
    } else {
        let globs = list(filter.kernels.iter().map(|glob| format!("`{}`", glob.as_str())).collect());
        format!("no kernel matches --kernel {globs}; a glob must match the whole name, as `*part*` does")
    };
    Problem::new(link::summary(paths.iter().map(|path| path.to_string_lossy()), ", "), message)
}
