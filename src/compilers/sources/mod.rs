//! From source files to device IR, by replaying their lines in `compile_commands.json`.
//!
//! The driver is asked what it would run (`-###`), and only the jobs for AMD GPUs are then run, stopping at IR. So any
//! wrapper works, each target is a job of its own, and the IR is what the build's own back end is given.

mod database;
mod driver;
mod job;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use database::{Database, Entry};
use job::DeviceJob;
use rayon::prelude::*;

use crate::compilers::worker::Llvm;
use crate::containers::{Progress, Scan, Skip};
use crate::support::problem::{Problem, ProblemKind};
use crate::target::{CommandOptions, Target};

/// The IR of one source file for one target.
pub struct DeviceIr {
    /// As in `src/attention.hip(gfx90a)`.
    pub source: String,
    pub bitcode: Vec<u8>,
    pub target: Option<Target>,
    /// It will be linked with others before it runs, as under `-fgpu-rdc`.
    pub is_relocatable: bool,
    pub command: Command,
}

/// How the build compiles a module.
#[derive(Debug, Clone)]
pub struct Command {
    pub clang: PathBuf,
    pub options: CommandOptions,
    job: Arc<DeviceJob>,
    folder: PathBuf,
}

impl Command {
    fn of(job: DeviceJob, folder: &Path) -> Self {
        Self {
            clang: job.clang.clone(),
            options: job.back_end_options(),
            job: job.into(),
            folder: folder.to_owned(),
        }
    }

    /// Runs it with more options. Gives the bitcode, and the command as it then is.
    pub fn again_with(&self, options: &[String], llvm: &dyn Llvm) -> Result<(Vec<u8>, Self), String> {
        let job = self.job.with(options);
        Ok((job.compile(&self.folder, llvm)?, Self::of(job, &self.folder)))
    }
}

/// What to do with each target of each source.
pub trait Visitor: Sync {
    type Outcome: Send;

    /// An outcome here saves compiling for this target.
    fn without_compiling(&self, target: &Target) -> Option<Self::Outcome>;

    fn visit(&self, ir: DeviceIr) -> Result<Self::Outcome, Problem>;
}

/// One scan for each of `paths`, which are sources or folders of them. With none, one for all device sources.
pub fn scan_each<V: Visitor>(
    build: &Path,
    paths: &[PathBuf],
    llvm: &dyn Llvm,
    progress: &Progress,
    visitor: &V,
) -> Vec<Scan<V::Outcome>> {
    let database = match Database::read(build) {
        Ok(database) => database,
        Err(problem) => return vec![Scan::failed(problem)],
    };
    let replay = Replay { llvm, progress, visitor };
    if paths.is_empty() {
        let entries: Vec<&Entry> = database.entries.iter().collect();
        return vec![replay.entries(&database.name, &entries, Progress::WHOLE)];
    }
    let share = Progress::WHOLE / paths.len() as u64;
    let scan = |path: &PathBuf| match database.entries_under(path) {
        Ok(entries) => replay.entries(&path.display().to_string(), &entries, share),
        Err(problem) => Scan::failed(problem),
    };
    paths.par_iter().map(scan).collect()
}

struct Replay<'a, V> {
    llvm: &'a dyn Llvm,
    progress: &'a Progress,
    visitor: &'a V,
}

impl<V: Visitor> Replay<'_, V> {
    /// `name` is what the user gave for them all. `share` is their part of the progress bar.
    fn entries(&self, name: &str, entries: &[&Entry], share: u64) -> Scan<V::Outcome> {
        let planned: Vec<_> = entries.par_iter().map(|entry| driver::device_jobs(entry, self.llvm)).collect();
        let mut scan = Scan::default();
        let mut jobs: Vec<(&Entry, DeviceJob)> = Vec::new();
        for (entry, plan) in entries.iter().zip(planned) {
            match plan {
                Ok(planned) => jobs.extend(planned.into_iter().map(|job| (*entry, job))),
                Err(cause) if entries.len() == 1 || entry.mentions_gpu() => {
                    scan.problems.push(ProblemKind::Tool.at(&entry.name, cause));
                }
                Err(_) => scan.passed_over.add(Skip::UnaskedCommand),
            }
        }
        if jobs.is_empty() && scan.problems.is_empty() {
            scan.problems
                .push(ProblemKind::NoKernel.at(name, "the build compiles nothing of this for an AMD GPU"));
        }
        scan.compiled.extend(jobs.iter().map(|(entry, _)| PathBuf::from(&entry.name)));
        let share = share / jobs.len().max(1) as u64;
        let run = |((entry, job), source): (&(&Entry, DeviceJob), String)| {
            let outcome = self.job(entry, job, source);
            self.progress.advance(share);
            outcome
        };
        let outcomes: Vec<_> = jobs.par_iter().zip(labels(&jobs)).map(run).collect();
        for outcome in outcomes {
            match outcome {
                Ok(result) => scan.results.push(result),
                // An error in the source is the same for every target.
                Err(problem) if scan.problems.contains(&problem) => {}
                Err(problem) => scan.problems.push(problem),
            }
        }
        scan
    }

    fn job(&self, entry: &Entry, job: &DeviceJob, source: String) -> Result<V::Outcome, Problem> {
        if let Some(outcome) = job.target.as_ref().and_then(|target| self.visitor.without_compiling(target)) {
            return Ok(outcome);
        }
        let bitcode = job
            .compile(&entry.folder, self.llvm)
            .map_err(|cause| ProblemKind::Tool.at(&entry.name, cause))?;
        let ir = DeviceIr {
            source: source.clone(),
            bitcode,
            target: job.target.clone(),
            is_relocatable: job.is_relocatable(),
            command: Command::of(job.clone(), &entry.folder),
        };
        self.visitor.visit(ir).map_err(|cause| cause.at(source))
    }
}

/// A file that the build compiles twice for one target gets a number the second time.
fn labels(jobs: &[(&Entry, DeviceJob)]) -> Vec<String> {
    let mut seen = rustc_hash::FxHashMap::default();
    let label = |(entry, job): &(&Entry, DeviceJob)| {
        let target = job.target.as_ref().map_or("device".into(), Target::to_string);
        match *seen.entry((entry.name.clone(), target.clone())).and_modify(|count| *count += 1).or_insert(1) {
            1 => format!("{}({target})", entry.name),
            number => format!("{}({target} #{number})", entry.name),
        }
    };
    jobs.iter().map(label).collect()
}

/// The sources that a build compiles for a GPU. A database that cannot be read has none; compiling says why.
pub fn files_of(build: &Path) -> Vec<PathBuf> {
    let entries = Database::read(build).map(|database| database.entries).unwrap_or_default();
    entries.iter().filter(|entry| entry.mentions_gpu()).map(|entry| PathBuf::from(&entry.name)).collect()
}
