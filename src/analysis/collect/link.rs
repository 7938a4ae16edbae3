//! `--link`: one unit for each target, from all the IR modules that suit it.

use std::collections::BTreeSet;
use std::fmt::Display;

use rayon::prelude::*;

use crate::analysis::{Options, Unit, predicted_unit};
use crate::input::Item;
use crate::problem::Problem;
use crate::target::Target;
use crate::worker::{Ir, Llvm};

/// More names than this are counted, not listed.
const NAMES_SHOWN: usize = 3;

pub struct Module {
    source: String,
    bytes: Vec<u8>,
    /// `None` for a library that suits any processor, such as ROCm's `ocml.bc`.
    target: Option<Target>,
}

impl Module {
    pub fn new(item: &Item<'_>, options: &Options, llvm: &dyn Llvm) -> Result<Self, String> {
        let target = match &item.target {
            Some(target) => Some(target.clone()),
            // Reading it also lays the blame for invalid IR on its own file.
            None => {
                let own = llvm.read(&[Ir(item.bytes)], &options.ir, false)?.facts.target;
                own.filter(|_| options.ir.cpu.is_none())
            }
        };
        Ok(Self { source: item.source.clone(), bytes: item.bytes.to_vec(), target })
    }

    /// Code that leaves a feature open links with code that sets it.
    fn suits(&self, target: Option<&Target>) -> bool {
        self.target.as_ref().zip(target).is_none_or(|(own, target)| own.selects(target))
    }
}

pub fn units(modules: &[Module], options: &Options, llvm: &dyn Llvm) -> Vec<Result<Unit, Problem>> {
    if modules.is_empty() {
        return Vec::new();
    }
    let named: BTreeSet<&Target> = modules.iter().filter_map(|module| module.target.as_ref()).collect();
    let is_most_specific =
        |target: &&Target| named.iter().all(|other| other == target || !target.selects(other));
    let mut targets: Vec<_> = named.iter().copied().filter(is_most_specific).map(Some).collect();
    if targets.is_empty() {
        targets.push(None);
    }
    let link = |&target: &Option<&Target>| {
        let members: Vec<&Module> = modules.iter().filter(|module| module.suits(target)).collect();
        let source = summary(members.iter().map(|module| &module.source), " + ");
        let members: Vec<Ir<'_>> = members.iter().map(|module| Ir(&module.bytes)).collect();
        predicted_unit(&source, &members, target, options, llvm).map_err(|cause| Problem::new(source, cause))
    };
    targets.par_iter().map(link).collect()
}

/// The first few names, and how many more there are.
pub fn summary(names: impl ExactSizeIterator<Item = impl Display>, separator: &str) -> String {
    let more = names.len().saturating_sub(NAMES_SHOWN);
    let shown = names.take(NAMES_SHOWN).map(|name| name.to_string());
    shown.chain((more > 0).then(|| format!("{more} more"))).collect::<Vec<_>>().join(separator)
}
