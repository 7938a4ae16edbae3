//! How the build makes one module, so that it can be made again.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::database::real;
use super::driver::job_with;
use super::job::DeviceJob;
use super::linker::Linker;
use crate::compilers::toolchain::Tools;
use crate::ir::llvm::{Compiled, Request};
use crate::support::problem::Problem;
use crate::target::CommandOptions;

#[derive(Debug, Clone)]
pub struct Command {
    /// What reads and compiles its IR.
    pub clang: Option<PathBuf>,
    pub options: CommandOptions,
    steps: Arc<Steps>,
}

#[derive(Debug)]
enum Steps {
    One(DeviceJob),
    Linked { linker: Linker, members: Vec<DeviceJob>, libraries: Vec<DeviceJob> },
}

/// What a command makes.
pub struct Product {
    pub bitcode: Vec<u8>,
    /// A link generates the code along with the IR.
    pub assembly: Option<Compiled>,
    pub command: Command,
}

impl Command {
    pub(super) fn of_job(job: DeviceJob) -> Self {
        Self { clang: job.clang(), options: job.back_end_options(), steps: Steps::One(job).into() }
    }

    pub(super) fn of_link(linker: Linker, members: Vec<DeviceJob>, libraries: Vec<DeviceJob>) -> Self {
        Self {
            clang: members.first().and_then(DeviceJob::clang),
            options: linker.options.clone(),
            steps: Steps::Linked { linker, members, libraries }.into(),
        }
    }

    pub fn is_linked(&self) -> bool {
        matches!(*self.steps, Steps::Linked { .. })
    }

    /// Whether its own debug information names variables.
    pub fn has_variables(&self) -> bool {
        self.jobs().iter().all(DeviceJob::has_variables)
    }

    /// The files that it compiles, with no links in their paths.
    pub fn sources(&self) -> Vec<PathBuf> {
        self.jobs().iter().map(|job| real(&job.folder.join(job.source()))).collect()
    }

    /// The `#define` of every macro that its sources end up with.
    pub fn macros(&self, tools: &Tools) -> Result<String, Problem> {
        let mut listing = String::new();
        for job in self.jobs() {
            listing += &String::from_utf8_lossy(&job.with(&["-dM".into()]).preprocess(tools.llvm())?);
        }
        Ok(listing)
    }

    /// Runs it with more `arguments` for the driver, and with `copies` in the place of the files that they are paired with.
    pub fn again_with(
        &self,
        arguments: &[String],
        copies: &[(&Path, String)],
        tools: &Tools,
    ) -> Result<Product, Problem> {
        let varied = |job: &DeviceJob| Ok(job_with(job, arguments, tools.llvm())?.reading(copies));
        let command = match &*self.steps {
            Steps::One(job) => Self::of_job(varied(job)?),
            Steps::Linked { linker, members, libraries } => {
                let members = members.iter().map(varied).collect::<Result<Vec<_>, Problem>>()?;
                // A link that is part of the command takes its arguments too.
                let own = match &members[..] {
                    [job] if job.is_linked_alone() => Linker::of(job, None, tools),
                    _ => None,
                };
                let libraries = libraries.iter().map(|job| job.clone().reading(copies)).collect();
                Self::of_link(own.unwrap_or_else(|| linker.clone()), members, libraries)
            }
        };
        command.run(tools)
    }

    /// Runs it with full debug information. The product's figures need not be the build's.
    pub fn again_with_variables(&self, tools: &Tools) -> Result<Product, Problem> {
        self.changed(DeviceJob::with_variables).run(tools)
    }

    /// Generates code by the job's own options. `None` if another program than clang does that in the build.
    ///
    /// `is_unedited` says that `module` is just what this command makes.
    pub fn compile(
        &self,
        module: &[u8],
        is_unedited: bool,
        request: &Request,
        tools: &Tools,
    ) -> Option<Result<Compiled, Problem>> {
        let Steps::One(job) = &*self.steps else { return None };
        if job.is_relocatable() || job.is_linked_alone() {
            return None;
        }
        Some(if is_unedited && request.llvm_options.is_empty() && job.needs_source_for_code() {
            job.source_to_code(request.form, tools.llvm())
        } else {
            job.ir_to_code(module, request.form, &request.llvm_options, tools.llvm())
        })
    }

    fn jobs(&self) -> &[DeviceJob] {
        match &*self.steps {
            Steps::One(job) => std::slice::from_ref(job),
            Steps::Linked { members, .. } => members,
        }
    }

    fn changed(&self, change: impl Fn(&DeviceJob) -> DeviceJob) -> Self {
        match &*self.steps {
            Steps::One(job) => Self::of_job(change(job)),
            Steps::Linked { linker, members, libraries } => Self::of_link(
                linker.clone(),
                members.iter().map(&change).collect(),
                libraries.iter().map(&change).collect(),
            ),
        }
    }

    pub(super) fn run(self, tools: &Tools) -> Result<Product, Problem> {
        let (bitcode, assembly) = match &*self.steps {
            Steps::One(job) => (job.to_ir(tools.llvm())?, None),
            Steps::Linked { linker, members, libraries } => {
                let jobs = members.par_iter().chain(libraries);
                let made = jobs.map(|job| job.to_ir(tools.llvm())).collect::<Result<Vec<_>, _>>()?;
                let made: Vec<&[u8]> = made.iter().map(Vec::as_slice).collect();
                let (bitcode, assembly) =
                    linker.link(&made[..members.len()], &made[members.len()..], tools)?;
                (bitcode, Some(assembly))
            }
        };
        Ok(Product { bitcode, assembly, command: self })
    }
}
