//! What the user gives to be analysed: files that hold device code, or sources to be compiled to it.

use std::path::{Path, PathBuf};

use super::{Modules, Options, linking};
use crate::input::{self, Content, Item, Scan, with_progress};
use crate::problem::Problem;
use crate::sources::{self, DeviceIr};
use crate::target::Target;
use crate::toolchain::Tools;

#[derive(Debug, Clone, Default)]
pub struct Inputs {
    pub paths: Vec<PathBuf>,
    /// With `-p`: the build whose compile commands make IR of the paths, or of all its sources if there are none.
    pub build: Option<PathBuf>,
}

/// One piece of device code.
pub(super) enum Code<'a> {
    Ir(Modules<'a>),
    Compiled(&'a Item<'a>),
}

/// What to do with each piece of device code.
pub(super) struct Visitor<Skip, Visit> {
    /// Given the target that its wrapper names and whether it is IR, an outcome that saves reading it.
    pub skip: Skip,
    pub visit: Visit,
}

impl<T, Skip, Visit> Visitor<Skip, Visit>
where
    Skip: Fn(&Target, bool) -> Option<T>,
    Visit: Fn(Code<'_>) -> Result<T, String>,
{
    pub fn item(&self, item: &Item<'_>) -> Result<T, String> {
        let is_ir = item.content == Content::Ir;
        match item.target.as_ref().and_then(|target| (self.skip)(target, is_ir)) {
            Some(outcome) => Ok(outcome),
            None if is_ir => (self.visit)(Code::Ir(Modules::of_item(item))),
            None => (self.visit)(Code::Compiled(item)),
        }
    }
}

impl<T, Skip, Visit> sources::Visitor for Visitor<Skip, Visit>
where
    T: Send,
    Skip: Fn(&Target, bool) -> Option<T> + Sync,
    Visit: Fn(Code<'_>) -> Result<T, String> + Sync,
{
    type Outcome = T;

    fn without_compiling(&self, target: &Target) -> Option<T> {
        (self.skip)(target, true)
    }

    fn visit(&self, ir: DeviceIr) -> Result<T, String> {
        (self.visit)(Code::Ir(Modules::of_source(ir)))
    }
}

impl Inputs {
    pub fn files(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self { paths: paths.into_iter().map(|path| path.as_ref().to_owned()).collect(), build: None }
    }

    /// What the user knows each by: the paths, or else the build.
    pub fn names(&self) -> Vec<String> {
        let paths = if self.paths.is_empty() { self.build.as_slice() } else { &self.paths };
        paths.iter().map(|path| path.display().to_string()).collect()
    }

    /// One scan for each of [`Self::names`], or a single one if the build cannot be read.
    pub(super) fn scan<T, Skip, Visit>(&self, tools: &Tools, visitor: &Visitor<Skip, Visit>) -> Vec<Scan<T>>
    where
        T: Send,
        Skip: Fn(&Target, bool) -> Option<T> + Sync,
        Visit: Fn(Code<'_>) -> Result<T, String> + Sync,
    {
        match &self.build {
            Some(build) => with_progress("Compiling", |progress| {
                sources::scan_each(build, &self.paths, tools.llvm(), progress, visitor)
            }),
            None => input::scan_each(&self.paths, |item| visitor.item(item)),
        }
    }

    /// The IR among them, linked if the options say so. It is a problem if there is only compiled code.
    pub fn modules(
        &self,
        options: &Options,
        tools: &Tools,
        problems: &mut Vec<Problem>,
    ) -> Vec<Modules<'static>> {
        let visit = |code: Code<'_>| match code {
            Code::Ir(module) => Ok(Some(module.into_owned())),
            Code::Compiled(_) => Ok(None),
        };
        let scan: Scan<_> =
            self.scan(tools, &Visitor { skip: |_: &Target, _| None, visit }).into_iter().collect();
        if !scan.results.is_empty() && scan.results.iter().all(Option::is_none) {
            let cause = "this is compiled code; give the IR that it was built from";
            problems.push(Problem::new(self.names().join(", "), cause));
        }
        problems.extend(scan.problems);
        let modules = scan.results.into_iter().flatten().collect();
        if options.ir.link { linking::link(modules, options, tools, problems) } else { modules }
    }
}
