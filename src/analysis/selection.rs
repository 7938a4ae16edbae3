//! Settles what a kernel's name stands for, once all the kernels are known.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Report;
use crate::names::{Fit, NameGlob};
use crate::support::phrase::list;
use crate::support::problem::Problem;

/// Leaves out the kernels that a `--kernel` matches only loosely, where it is the very name of another.
///
/// `k<float*>` is then not also a glob for `k<float**>`, nor `gemm` short for `blas::gemm`.
pub fn keep_closest(report: &mut Report, globs: &[NameGlob]) {
    if globs.is_empty() {
        return;
    }
    let mut kept = FxHashSet::default();
    for glob in globs {
        let fits = fits(glob, report);
        let closest = fits.values().min();
        let is_kept = |fit: &Fit| closest == Some(fit) || matches!(closest, Some(Fit::WithoutScope(_)));
        kept.extend(fits.iter().filter(|(_, fit)| is_kept(fit)).map(|(&name, _)| name.to_owned()));
        let ambiguity = ambiguity(glob, &fits, is_kept);
        report.problems.extend(ambiguity.map(|problem| problem.at("--kernel")));
    }
    for unit in &mut report.units {
        let loose = unit.kernels.extract_if(.., |kernel| !kept.contains(&kernel.name));
        unit.left_out.extend(loose.map(|kernel| kernel.name));
    }
}

/// An error for a name in the settings that fits functions in several namespaces: it was applied to them all.
pub fn ambiguous_setting(glob: &NameGlob, report: &Report) -> Option<Problem> {
    if !glob.may_lack_scope() {
        return None;
    }
    ambiguity(glob, &fits(glob, report), |_| true)
}

fn fits<'a>(glob: &NameGlob, report: &'a Report) -> FxHashMap<&'a str, Fit> {
    let names = FxHashSet::from_iter(report.kernels().map(|(_, kernel)| kernel.name.as_str()));
    names.into_par_iter().filter_map(|name| Some((name, glob.fit(name)?))).collect()
}

fn ambiguity(glob: &NameGlob, fits: &FxHashMap<&str, Fit>, counts: impl Fn(&Fit) -> bool) -> Option<Problem> {
    let meaning = |fit: &Fit| match fit {
        Fit::WithoutScope(name) => format!("`{name}`"),
        Fit::Name | Fit::Glob => format!("`::{}`", glob.as_str()),
    };
    let meanings = BTreeSet::from_iter(fits.values().filter(|fit| counts(fit)).map(meaning));
    if meanings.len() < 2 {
        return None;
    }
    let typed = glob.as_str();
    let listed = list(meanings.iter().cloned(), meanings.len(), 4);
    Some(Problem::setting(format!(
        "`{typed}` fits {listed}; write the one that is meant, or `*{typed}` for all"
    )))
}
