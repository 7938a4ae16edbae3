//! `--link`: which modules are joined into one.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{Modules, Options};
use crate::compilers::toolchain::Tools;
use crate::support::phrase::first_few;
use crate::support::problem::Problem;
use crate::target::Target;

/// One group for each target, of all the modules that suit it.
pub fn link<'a>(
    modules: Vec<Modules<'a>>,
    options: &Options,
    tools: &Tools,
    problems: &mut Vec<Problem>,
) -> Vec<Modules<'a>> {
    // Reading each by itself also lays the blame for invalid IR on its own file.
    let with_target = |module: Modules<'a>| match module.named_target(options, tools) {
        Ok(target) => Ok(Modules { target, ..module }),
        Err(cause) => Err(cause.at(module.source)),
    };
    let mut readable = Vec::new();
    for outcome in modules.into_par_iter().map(with_target).collect::<Vec<_>>() {
        match outcome {
            Ok(module) => readable.push(module),
            Err(problem) => problems.push(problem),
        }
    }
    let named: BTreeSet<&Target> = readable.iter().filter_map(|module| module.target.as_ref()).collect();
    if named.is_empty() {
        return Vec::from_iter(joined(&readable, None));
    }
    let is_most_specific =
        |target: &&Target| named.iter().all(|other| other == target || !target.selects(other));
    named
        .iter()
        .copied()
        .filter(is_most_specific)
        .filter_map(|target| joined(&readable, Some(target)))
        .collect()
}

/// `None` if no module suits the target.
fn joined<'a>(modules: &[Modules<'a>], target: Option<&Target>) -> Option<Modules<'a>> {
    // Code that leaves a feature open links with code that sets it.
    let suits =
        |module: &&Modules<'a>| module.target.as_ref().zip(target).is_none_or(|(own, all)| own.selects(all));
    let members: Vec<&Modules<'a>> = modules.iter().filter(suits).collect();
    // The linker generates the code, and is not given the `-mllvm` options of the compile commands.
    let mut command = members.first()?.command.clone();
    if let Some(command) = &mut command {
        let options = &mut command.options;
        (options.external_call_bytes, options.dynamic_alloca_bytes) = (None, None);
        (options.other_llvm_options, options.is_optimized_again) = (Vec::new(), false);
    }
    Some(Modules {
        triton: None,
        source: first_few(members.iter().map(|module| &module.source), " + "),
        files: members.iter().flat_map(|module| module.files.clone()).collect(),
        target: target.cloned(),
        is_relocatable: target.is_some(),
        command,
    })
}

impl Modules<'_> {
    /// The processor that its wrapper or its kernels name. `None` for a library that suits any.
    pub fn named_target(&self, options: &Options, tools: &Tools) -> Result<Option<Target>, Problem> {
        let own = self.facts(tools)?.target.filter(|_| options.ir.cpu.is_none());
        Ok(self.target.clone().or(own))
    }
}
