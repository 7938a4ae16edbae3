//! From source files to device code, by their lines in `compile_commands.json` or by a command made up for them.
//!
//! The driver is asked what it would run (`-###`), and only the jobs for AMD GPUs are then run, in stages. So any
//! wrapper works, each target is a job of its own, and the figures are those of the build's own object.

mod arguments;
mod build;
mod command;
mod database;
mod driver;
mod job;
mod line;
mod linker;
mod lone;
mod programs;
mod selection;
mod stages;

use std::path::{Path, PathBuf};

use build::{Build, Task};
pub use command::{Command, Product};
use database::Database;
use linker::Linker;
pub use lone::{Compilation, is_source};
use programs::{Linked, Programs};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use selection::Named;

use crate::compilers::toolchain::Tools;
use crate::containers::{Progress, Scan, Skip};
use crate::names::NameGlob;
use crate::support::note::Note;
use crate::support::phrase::first_few;
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Target;

/// The IR of one source file, or of several that are linked, for one target.
pub struct DeviceIr {
    /// As in `src/attention.hip(gfx90a)`.
    pub source: String,
    pub product: Product,
    pub target: Option<Target>,
    /// It is yet to be linked with others.
    pub is_relocatable: bool,
    /// The kernels that were asked for, if not all were.
    pub kernels: Option<Vec<String>>,
    pub notes: Vec<Note>,
}

/// What to do with each target of each source.
pub trait Visitor: Sync {
    type Outcome: Send;

    /// An outcome here saves compiling for this target.
    fn without_compiling(&self, target: &Target) -> Option<Self::Outcome>;

    fn visit(&self, ir: DeviceIr) -> Result<Self::Outcome, Problem>;
}

/// What to compile.
pub struct Sources<'a> {
    /// With a build, also folders, headers and objects. None stands for all its device sources.
    pub paths: &'a [PathBuf],
    pub build: Option<&'a Path>,
    /// These two serve where there is no build.
    pub compilation: &'a Compilation,
    pub processors: &'a [Target],
    /// A source that makes none of these is not compiled.
    pub kernels: &'a [NameGlob],
}

/// Compiles the sources, and visits each module as soon as it is made.
pub fn scan<V: Visitor>(
    sources: &Sources<'_>,
    tools: &Tools,
    progress: &Progress,
    visitor: &V,
) -> Scan<V::Outcome> {
    let (entries, database) = match sources.build.map(Database::read) {
        Some(Ok(Database { name, entries })) => (entries, Some(name)),
        Some(Err(problem)) => return Scan::failed(problem),
        None => {
            let entry = |path: &PathBuf| lone::entry(path, sources.compilation, sources.processors, tools);
            (sources.paths.par_iter().map(entry).collect(), None)
        }
    };
    let build = Build::new(entries, tools);
    let mut replay = Replay { build: &build, visitor, scan: Scan::default() };
    let tasks = replay.select(sources, database.as_deref());
    replay.scan.compiled.extend(tasks.iter().map(|task| PathBuf::from(&task.entry.name)));
    replay.run(tasks, progress);
    replay.scan
}

struct Replay<'a, V: Visitor> {
    build: &'a Build<'a>,
    visitor: &'a V,
    scan: Scan<V::Outcome>,
}

impl<'a, V: Visitor> Replay<'a, V> {
    /// The jobs behind what the user named, each once.
    fn select(&mut self, sources: &Sources<'_>, database: Option<&str>) -> Vec<Task<'a>> {
        let entries = &self.build.entries;
        let all: Vec<usize> = (0..entries.len()).filter(|&position| entries[position].is_compile()).collect();
        let mut whole = Vec::new();
        let mut through_headers = Vec::new();
        match database {
            Some(database) if sources.paths.is_empty() => whole = self.tasks(database, &all),
            Some(database) => {
                for path in sources.paths {
                    let name = path.display().to_string();
                    match selection::resolve(path, entries, database) {
                        Ok(Named::Sources(positions)) => whole.extend(self.tasks(&name, &positions)),
                        Ok(Named::Header(header)) => {
                            through_headers.extend(self.includers(&name, &header, &all, sources))
                        }
                        Err(problem) => self.scan.problems.push(problem),
                    }
                }
            }
            None => {
                for (position, entry) in entries.iter().enumerate() {
                    whole.extend(self.tasks(&entry.name, &[position]));
                }
            }
        }
        let mut chosen: Vec<Task<'a>> = Vec::new();
        for task in selection::making(sources.kernels, whole, self.build).into_iter().chain(through_headers) {
            match (chosen.iter_mut().find(|other| other.is_same_as(&task)), task.kernels.clone()) {
                (Some(Task { kernels: Some(kernels), .. }), Some(more)) => kernels.extend(more),
                (Some(earlier), _) => earlier.kernels = None,
                (None, _) => chosen.push(task),
            }
        }
        chosen
    }

    fn includers(
        &mut self,
        name: &str,
        header: &Path,
        all: &[usize],
        sources: &Sources<'_>,
    ) -> Vec<Task<'a>> {
        let tasks = self.tasks(name, all);
        if tasks.is_empty() {
            return tasks;
        }
        let includers = selection::including(header, tasks, sources.kernels, self.build);
        if includers.is_empty() {
            let cause =
                "the build neither compiles it for an AMD GPU nor includes it in a source that it does";
            self.scan.problems.push(ProblemKind::NoKernel.at(name, cause));
        }
        includers
    }

    /// The wanted jobs of the entries at `positions`, which the user knows as `name`.
    fn tasks(&mut self, name: &str, positions: &[usize]) -> Vec<Task<'a>> {
        let build = self.build;
        let answers: Vec<_> = positions.par_iter().map(|&position| build.jobs(position)).collect();
        let mut tasks = Vec::new();
        let mut has_failed = false;
        for (&position, answer) in positions.iter().zip(answers) {
            match answer {
                Ok(jobs) if jobs.has_spirv => self.scan.passed_over.add(Skip::Spirv),
                Ok(_) => {}
                Err(problem) if positions.len() == 1 || build.entries[position].mentions_gpu() => {
                    has_failed = true;
                    self.fail(problem.clone());
                }
                Err(_) => self.scan.passed_over.add(Skip::UnaskedCommand),
            }
            tasks.extend(build.tasks(position));
        }
        if tasks.is_empty() && !has_failed {
            self.fail(ProblemKind::NoKernel.at(name, "the build compiles nothing of this for an AMD GPU"));
        }
        tasks.retain(|task| {
            let outcome = task.job.target.as_ref().and_then(|target| self.visitor.without_compiling(target));
            let is_wanted = outcome.is_none();
            self.scan.results.extend(outcome);
            is_wanted
        });
        tasks
    }

    /// An error in a source is the same for every target.
    fn fail(&mut self, problem: Problem) {
        if !self.scan.problems.contains(&problem) {
            self.scan.problems.push(problem);
        }
    }

    fn run(&mut self, tasks: Vec<Task<'a>>, progress: &Progress) {
        let build = self.build;
        let visitor = self.visitor;
        let share = Progress::WHOLE / tasks.len().max(1) as u64;
        let (relocatable, whole): (Vec<_>, Vec<_>) =
            tasks.into_iter().partition(|task| task.job.is_relocatable());
        let compile = |(task, number): (&Task<'a>, usize)| {
            let outcome = compile_alone(task, build.tools).and_then(|made| visit(made, number, visitor));
            progress.advance(share);
            outcome
        };
        let mut outcomes: Vec<_> = whole.par_iter().zip(repetitions(&whole)).map(compile).collect();
        if !relocatable.is_empty() {
            let programs = Programs::new(build);
            outcomes.par_extend(programs.groups(relocatable).par_iter().flat_map_iter(|group| {
                let outcomes: Vec<_> = match programs.link(group) {
                    Ok(linked) => linked.into_iter().map(|made| visit(made, 1, visitor)).collect(),
                    Err(problem) => vec![Err(problem)],
                };
                progress.advance(share * group.named.len() as u64);
                outcomes
            }));
        }
        for outcome in outcomes {
            match outcome {
                Ok(result) => self.scan.results.push(result),
                Err(problem) => self.fail(problem),
            }
        }
    }
}

fn compile_alone<'a>(task: &Task<'a>, tools: &Tools) -> Result<Linked<'a>, Problem> {
    let job = task.job.clone();
    let linker = if job.is_linked_alone() { Linker::of(&job, None, tools) } else { None };
    let command = match linker {
        Some(linker) => Command::of_link(linker, vec![job], Vec::new()),
        None => Command::of_job(job),
    };
    let product = command.run(tools).map_err(|mut problem| {
        // What a made-up command lacks is the likeliest cause.
        task.entry.notes.iter().for_each(|note| problem.message += &format!("; {note}"));
        problem.at(&task.entry.name)
    })?;
    Ok(Linked { named: vec![task.clone()], product, kernels: task.kernels.clone() })
}

fn visit<V: Visitor>(made: Linked<'_>, repetition: usize, visitor: &V) -> Result<V::Outcome, Problem> {
    let Linked { named, product, kernels } = made;
    let Task { entry, job, .. } = named[0];
    let names = first_few(named.iter().map(|task| &task.entry.name), " + ");
    let target = job.target.as_ref().map_or("device".into(), Target::to_string);
    let source = if repetition > 1 {
        format!("{names}({target} #{repetition})")
    } else {
        format!("{names}({target})")
    };
    let ir = DeviceIr {
        source: source.clone(),
        target: job.target.clone(),
        is_relocatable: job.is_relocatable() && !product.command.is_linked(),
        product,
        kernels,
        notes: entry.notes.clone(),
    };
    visitor.visit(ir).map_err(|problem| problem.at(source))
}

/// For each task, how often the build has compiled its file for its target by then.
fn repetitions(tasks: &[Task<'_>]) -> Vec<usize> {
    let mut seen = FxHashMap::default();
    let mut numbers = Vec::new();
    for task in tasks {
        let count = seen.entry((&task.entry.file, &task.job.target)).or_insert(0);
        *count += 1;
        numbers.push(*count);
    }
    numbers
}

/// The sources that a build compiles for a GPU. A database that cannot be read has none; compiling says why.
pub fn files_of(build: &Path) -> Vec<PathBuf> {
    let entries = Database::read(build).map(|database| database.entries).unwrap_or_default();
    entries
        .iter()
        .filter(|entry| entry.is_compile() && entry.mentions_gpu())
        .map(|entry| PathBuf::from(&entry.name))
        .collect()
}
