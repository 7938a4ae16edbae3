//! What the user gives to be analysed: files that hold device code, or sources to be compiled to it.

use std::path::PathBuf;

use super::{Modules, Options, linking};
use crate::compilers::sources::{self, Compilation, DeviceIr, Sources};
use crate::compilers::toolchain::Tools;
use crate::containers::{self, Buffer, Content, Item, Scan, is_stream, with_progress};
use crate::support::phrase::first_few;
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Target;

#[derive(Debug, Clone, Default)]
pub struct Inputs<'a> {
    pub paths: Vec<PathBuf>,
    pub buffers: Vec<Buffer<'a>>,
    /// With `-p`: the build whose compile commands make IR of the paths, or of all its sources if there are none.
    pub build: Option<PathBuf>,
    /// For the paths that are sources, where there is no build.
    pub compilation: Compilation,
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

    pub fn has_sources(&self) -> bool {
        self.build.is_some() || self.paths.iter().any(|path| sources::is_source(path))
    }

    /// Whether the user has said how to compile a source, but named none to which that applies.
    pub fn has_idle_compilation(&self) -> bool {
        let Compilation { compiler, arguments } = &self.compilation;
        (compiler.is_some() || !arguments.is_empty()) && (self.build.is_some() || !self.has_sources())
    }

    /// False for a pipe, which can be read only once, and for sources, which would be compiled again.
    pub fn are_cheap_to_read_again(&self) -> bool {
        !self.has_sources()
            && self.paths.iter().all(|path| !is_stream(path) && (path.is_file() || path.is_dir()))
    }

    /// Each scan with the name of what it covers: one for all sources, which can be linked, and one for each other input.
    pub(super) fn scan<T, Skip, Visit>(
        &self,
        options: &Options,
        tools: &Tools,
        visitor: &Visitor<Skip, Visit>,
    ) -> Vec<(String, Scan<T>)>
    where
        T: Send,
        Skip: Fn(&Target, bool) -> Option<T> + Sync,
        Visit: Fn(Code<'_>) -> Result<T, Problem> + Sync,
    {
        let is_source = |path: &PathBuf| self.build.is_some() || sources::is_source(path);
        let (source_paths, files): (Vec<PathBuf>, Vec<PathBuf>) =
            self.paths.iter().cloned().partition(is_source);
        let mut names = Vec::new();
        let mut scans = Vec::new();
        if self.has_sources() {
            let sources = Sources {
                paths: &source_paths,
                build: self.build.as_deref(),
                compilation: &self.compilation,
                processors: &processors(options),
                kernels: &options.filter.kernels,
            };
            let named = if source_paths.is_empty() { self.build.as_slice() } else { &source_paths };
            names.push(first_few(named.iter().map(|path| path.display()), ", "));
            scans.push(with_progress(self.shows_progress, "Compiling", |progress| {
                sources::scan(&sources, tools, progress, visitor)
            }));
        }
        let visit = |item: &Item<'_>| {
            tools.interrupt().check()?;
            visitor.item(item)
        };
        names.extend(files.iter().map(|path| path.display().to_string()));
        scans.extend(with_progress(self.shows_progress, "Reading", |progress| {
            containers::scan_each(&files, progress, visit)
        }));
        names.extend(self.buffers.iter().map(|buffer| buffer.name.clone()));
        scans.extend(self.buffers.iter().map(|buffer| containers::scan_buffer(buffer, visit)));
        containers::settle_kpack_users(&mut scans);
        names.into_iter().zip(scans).collect()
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
        let skip = |_: &Target, _| None;
        let scan: Scan<_> =
            self.scan(options, tools, &Visitor { skip, visit }).into_iter().map(|(_, scan)| scan).collect();
        if !scan.results.is_empty() && scan.results.iter().all(Option::is_none) {
            let cause = "this is compiled code; give the IR that it was built from (clang writes it with \
                         `--offload-device-only -S -emit-llvm`), or its source with `-p BUILD`; \
                         `scratchlint diff` compares two builds";
            problems.push(ProblemKind::Input.at(self.names().join(", "), cause));
        }
        problems.extend(scan.problems);
        let modules = scan.results.into_iter().flatten().collect();
        if options.ir.link { linking::link(modules, options, tools, problems) } else { modules }
    }
}

/// What a source without a build is compiled for.
fn processors(options: &Options) -> Vec<Target> {
    match (&options.ir.cpu, options.launch.device) {
        (Some(cpu), _) => vec![cpu.clone()],
        (None, Some(device)) if options.filter.targets.is_empty() => vec![Target::new(device.processor())],
        (None, _) => options.filter.targets.clone(),
    }
}
