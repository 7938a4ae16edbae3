//! `--link`: which modules are joined into one.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{Modules, Options};
use crate::compilers::toolchain::Tools;
use crate::support::phrase::first_few;
use crate::support::problem::Problem;
use crate::target::{CommandOptions, Target};

/// One group for each target, of all the modules that suit it. What a build has linked stays as it is.
pub fn link<'a>(
    modules: Vec<Modules<'a>>,
    options: &Options,
    tools: &Tools,
    problems: &mut Vec<Problem>,
) -> Vec<Modules<'a>> {
    let (mut groups, modules): (Vec<_>, Vec<_>) = modules.into_iter().partition(Modules::is_linked);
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
        groups.extend(joined(&readable, None));
    }
    let is_most_specific =
        |target: &&Target| named.iter().all(|other| other == target || !target.selects(other));
    let targets = named.iter().copied().filter(is_most_specific);
    groups.extend(targets.filter_map(|target| joined(&readable, Some(target))));
    groups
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
        let CommandOptions { opt_level, spills_cfi_saved_regs, .. } = command.options;
        command.options = CommandOptions { opt_level, spills_cfi_saved_regs, ..CommandOptions::default() };
    }
    let source = first_few(members.iter().map(|module| &module.source), " + ");
    let mut joined = Modules::joined(&members, source, target.cloned());
    joined.command = command;
    Some(joined)
}

impl Modules<'_> {
    /// The processor that its wrapper or its kernels name. `None` for a library that suits any.
    pub fn named_target(&self, options: &Options, tools: &Tools) -> Result<Option<Target>, Problem> {
        let own = self.facts(tools)?.target;
        Ok(if options.ir.cpu.is_some() { self.target.clone() } else { self.target.clone().or(own) })
    }
}
