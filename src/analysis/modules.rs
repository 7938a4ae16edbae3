//! IR that is kept to be linked, compiled or rewritten.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Options, Unit, predicted_unit};
use crate::input::{self, Content, Item};
use crate::phrase::first_few;
use crate::problem::Problem;
use crate::target::Target;
use crate::worker::{Ir, Llvm};

/// One module, or several that are linked and so count as one.
pub struct Modules {
    pub source: String,
    members: Vec<Arc<[u8]>>,
    /// What its bundle names, or what it is linked for.
    pub target: Option<Target>,
}

impl Modules {
    pub fn of(item: &Item<'_>) -> Self {
        Self { source: item.source.clone(), members: vec![item.bytes.into()], target: item.target.clone() }
    }

    pub fn members(&self) -> Vec<Ir<'_>> {
        self.members.iter().map(|bytes| Ir(bytes)).collect()
    }

    pub fn predict(&self, options: &Options, llvm: &dyn Llvm) -> Result<Unit, String> {
        predicted_unit(&self.source, &self.members(), self.target.as_ref(), options, llvm)
    }

    /// The processor that its wrapper or its kernels name. `None` for a library that suits any.
    pub fn named_target(&self, options: &Options, llvm: &dyn Llvm) -> Result<Option<Target>, String> {
        match &self.target {
            Some(target) => Ok(Some(target.clone())),
            None => Ok(llvm
                .read(&self.members(), &options.ir, false)?
                .facts
                .target
                .filter(|_| options.ir.cpu.is_none())),
        }
    }

    /// Code that leaves a feature open links with code that sets it.
    fn suits(&self, target: Option<&Target>) -> bool {
        self.target.as_ref().zip(target).is_none_or(|(own, target)| own.selects(target))
    }
}

/// The IR at `path`, linked if the options say so. It is a problem if there is only compiled code.
pub fn read_modules(
    path: &Path,
    options: &Options,
    llvm: &dyn Llvm,
    problems: &mut Vec<Problem>,
) -> Vec<Modules> {
    let scan =
        input::scan(&[path.to_owned()], |item| Ok((item.content == Content::Ir).then(|| Modules::of(item))));
    if !scan.results.is_empty() && scan.results.iter().all(Option::is_none) {
        problems
            .push(Problem::new(path.display(), "this is compiled code; give the IR that it was built from"));
    }
    problems.extend(scan.problems);
    let modules = scan.results.into_iter().flatten().collect();
    if options.ir.link { link(modules, options, llvm, problems) } else { modules }
}

/// One group for each target, of all the modules that suit it.
pub(super) fn link(
    modules: Vec<Modules>,
    options: &Options,
    llvm: &dyn Llvm,
    problems: &mut Vec<Problem>,
) -> Vec<Modules> {
    // Reading each by itself also lays the blame for invalid IR on its own file.
    let with_target = |module: Modules| match module.named_target(options, llvm) {
        Ok(target) => Ok(Modules { target, ..module }),
        Err(cause) => Err(Problem::new(module.source, cause)),
    };
    let read: Vec<_> = modules.into_par_iter().map(with_target).collect();
    let modules: Vec<_> =
        read.into_iter().filter_map(|read| read.map_err(|problem| problems.push(problem)).ok()).collect();

    let named: BTreeSet<&Target> = modules.iter().filter_map(|module| module.target.as_ref()).collect();
    let is_most_specific =
        |target: &&Target| named.iter().all(|other| other == target || !target.selects(other));
    let mut targets: Vec<_> = named.iter().copied().filter(is_most_specific).map(Some).collect();
    targets.extend((targets.is_empty() && !modules.is_empty()).then_some(None));
    let group = |target: Option<&Target>| {
        let members: Vec<&Modules> = modules.iter().filter(|module| module.suits(target)).collect();
        Modules {
            source: first_few(members.iter().map(|module| &module.source), " + "),
            members: members.iter().flat_map(|module| module.members.clone()).collect(),
            target: target.cloned(),
        }
    };
    targets.into_iter().map(group).collect()
}
