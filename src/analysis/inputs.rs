//! What the user gives to be analysed: files that hold device code, or sources to be compiled to it.

use std::path::PathBuf;

use super::{Modules, Options, linking};
use crate::compilers::sources::{self, DeviceIr};
use crate::compilers::toolchain::Tools;
use crate::containers::{self, Buffer, Content, Item, Scan, is_stream, with_progress};
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Target;

#[derive(Debug, Clone, Default)]
pub struct Inputs<'a> {
    pub paths: Vec<PathBuf>,
    pub buffers: Vec<Buffer<'a>>,
    /// With `-p`: the build whose compile commands make IR of the paths, or of all its sources if there are none.
    pub build: Option<PathBuf>,
    /// Whether long work draws a bar on standard error, if that is a terminal.
    pub shows_progress: bool,
}

/// One piece of device code.
pub(super) enum Code<'a> {
    Ir(Box<Modules<'a>>),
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
    Visit: Fn(Code<'_>) -> Result<T, Problem>,
{
    pub fn item(&self, item: &Item<'_>) -> Result<T, Problem> {
        let is_ir = item.content == Content::Ir;
        match item.target.as_ref().and_then(|target| (self.skip)(target, is_ir)) {
            Some(outcome) => Ok(outcome),
            None if is_ir => (self.visit)(Code::Ir(Modules::of_item(item).into())),
            None => (self.visit)(Code::Compiled(item)),
        }
    }
}

impl<T, Skip, Visit> sources::Visitor for Visitor<Skip, Visit>
where
    T: Send,
    Skip: Fn(&Target, bool) -> Option<T> + Sync,
    Visit: Fn(Code<'_>) -> Result<T, Problem> + Sync,
{
    type Outcome = T;

    fn without_compiling(&self, target: &Target) -> Option<T> {
        (self.skip)(target, true)
    }

    fn visit(&self, ir: DeviceIr) -> Result<T, Problem> {
        (self.visit)(Code::Ir(Modules::of_source(ir).into()))
    }
}

impl Inputs<'_> {
    /// What the user knows each by: the paths or else the build, then the buffers.
    pub fn names(&self) -> Vec<String> {
        let paths = if self.paths.is_empty() { self.build.as_slice() } else { &self.paths };
        let paths = paths.iter().map(|path| path.display().to_string());
        paths.chain(self.buffers.iter().map(|buffer| buffer.name.clone())).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.buffers.is_empty() && self.build.is_none()
    }

    /// False for a pipe, which can be read only once, and for sources, which would be compiled again.
    pub fn are_cheap_to_read_again(&self) -> bool {
        self.build.is_none()
            && self.paths.iter().all(|path| !is_stream(path) && (path.is_file() || path.is_dir()))
    }

    /// One scan for each of [`Self::names`]. A build that cannot be read gives a single one for all its paths.
    pub(super) fn scan<T, Skip, Visit>(&self, tools: &Tools, visitor: &Visitor<Skip, Visit>) -> Vec<Scan<T>>
    where
        T: Send,
        Skip: Fn(&Target, bool) -> Option<T> + Sync,
        Visit: Fn(Code<'_>) -> Result<T, Problem> + Sync,
    {
        let verb = if self.build.is_some() { "Compiling" } else { "Reading" };
        let visit = |item: &Item<'_>| {
            tools.interrupt().check()?;
            visitor.item(item)
        };
        let mut scans = with_progress(self.shows_progress, verb, |progress| match &self.build {
            Some(build) => sources::scan_each(build, &self.paths, tools.llvm(), progress, visitor),
            None => containers::scan_each(&self.paths, progress, visit),
        });
        scans.extend(self.buffers.iter().map(|buffer| containers::scan_buffer(buffer, visit)));
        containers::settle_kpack_users(&mut scans);
        scans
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
            let cause = "this is compiled code; give the IR that it was built from (clang writes it with \
                         `--offload-device-only -S -emit-llvm`), or its source with `-p BUILD`";
            problems.push(ProblemKind::Input.at(self.names().join(", "), cause));
        }
        problems.extend(scan.problems);
        let modules = scan.results.into_iter().flatten().collect();
        if options.ir.link { linking::link(modules, options, tools, problems) } else { modules }
    }
}
