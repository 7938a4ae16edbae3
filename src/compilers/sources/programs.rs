//! Which modules of relocatable device code the build links into one program.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::build::{Build, Task, outline};
use super::command::{Command, Product};
use super::database::{Entry, real};
use super::linker::Linker;
use crate::names::{FORTRAN_RUNTIME_PREFIX, OPENMP_RUNTIME_PREFIX};
use crate::program::{Linkage, Program};
use crate::support::problem::Problem;
use crate::target::Target;

/// What tells one program or library of the build from the others.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    /// The position of the entry that links the object.
    LinkLine(usize),
    /// The folder in which CMake or Meson keeps the objects of one target.
    Folder(PathBuf),
    Unknown,
}

/// Modules that are linked together, for one target.
pub struct Group<'a> {
    /// Those that the user asked for.
    pub named: Vec<Task<'a>>,
    owner: Owner,
}

/// A module before the link.
struct Member {
    bitcode: Vec<u8>,
    functions: Program,
}

type Compiled = Arc<OnceLock<Result<Arc<Member>, Problem>>>;

pub struct Programs<'a> {
    build: &'a Build<'a>,
    /// By object, the position of the first link line that takes it.
    link_lines: FxHashMap<PathBuf, usize>,
    /// A library's modules serve several programs.
    members: Mutex<FxHashMap<(usize, Option<Target>), Compiled>>,
}

/// What became of some of a group's named tasks.
pub struct Linked<'a> {
    pub named: Vec<Task<'a>>,
    pub product: Product,
    /// The kernels of those tasks, where others have joined them.
    pub kernels: Option<Vec<String>>,
}

impl<'a> Programs<'a> {
    pub fn new(build: &'a Build<'a>) -> Self {
        let mut link_lines = FxHashMap::default();
        for (position, entry) in build.entries.iter().enumerate().filter(|(_, entry)| entry.is_link_line()) {
            let Ok(line) = &entry.line else { continue };
            for object in line.arguments.iter().filter(|word| word.ends_with(".o")) {
                link_lines.entry(real(&line.folder.join(object))).or_insert(position);
            }
        }
        Self { build, link_lines, members: Mutex::default() }
    }

    pub fn groups(&self, tasks: Vec<Task<'a>>) -> Vec<Group<'a>> {
        let mut groups: BTreeMap<_, Vec<Task<'a>>> = BTreeMap::new();
        for task in tasks {
            groups
                .entry((self.owner(task.entry), task.job.is_openmp(), task.job.target.clone()))
                .or_default()
                .push(task);
        }
        groups.into_iter().map(|((owner, ..), named)| Group { named, owner }).collect()
    }

    /// Links the group's program. Modules that cannot be linked here come back as they are.
    pub fn link(&self, Group { named, owner }: &Group<'a>) -> Result<Vec<Linked<'a>>, Problem> {
        let Some(linker) = Linker::of(named[0].job, self.link_line(owner).as_deref(), self.build.tools)
        else {
            return self.unlinked(named);
        };
        let tasks = self.relocatable_like(&named[0], |entry| self.owner(entry) == *owner);
        let members = self.compile(&tasks)?;
        if linker.openmp_runtime.is_none()
            && undefined(&members).any(|name| name.starts_with(OPENMP_RUNTIME_PREFIX))
        {
            return self.unlinked(named);
        }
        if !define_a_function_twice(&members) {
            return Ok(Vec::from_iter(self.link_with_libraries(&linker, named, &tasks)?));
        }
        // They are several programs that the build does not tell apart, so each module takes only what it needs.
        let alone = named.par_iter().map(std::slice::from_ref);
        alone.filter_map(|task| self.link_with_libraries(&linker, task, task).transpose()).collect()
    }

    /// `None` if the named tasks have no kernel.
    fn link_with_libraries(
        &self,
        linker: &Linker,
        named: &[Task<'a>],
        tasks: &[Task<'a>],
    ) -> Result<Option<Linked<'a>>, Problem> {
        let mut kernels = Vec::new();
        for (task, member) in named.iter().zip(self.compile(named)?) {
            let functions = &member.functions;
            let all = functions.kernels().map(|id| functions[id].name.clone());
            kernels.extend(task.kernels.clone().unwrap_or_else(|| all.collect()));
        }
        if kernels.is_empty() {
            return Ok(None);
        }
        let members = self.compile(tasks)?;
        let mut library_tasks = Vec::new();
        if undefined(&members).any(|name| !is_from_runtime(name)) {
            library_tasks = self.relocatable_like(&named[0], |_| true);
            library_tasks.retain(|task| !tasks.iter().any(|member| member.is_same_as(task)));
        }
        let libraries = self.compile(&library_tasks)?;
        let (bitcode, assembly) = linker
            .link(&bitcode_of(&members), &bitcode_of(&libraries), self.build.tools)
            .map_err(|problem| problem.at(&named[0].entry.name))?;
        let jobs = |tasks: &[Task<'_>]| tasks.iter().map(|task| task.job.clone()).collect();
        let command = Command::of_link(linker.clone(), jobs(tasks), jobs(&library_tasks));
        let is_all =
            named.len() == tasks.len() + libraries.len() && named.iter().all(|task| task.kernels.is_none());
        let kernels = if is_all { None } else { Some(kernels) };
        Ok(Some(Linked {
            named: named.to_vec(),
            product: Product { bitcode, assembly: Some(assembly), command },
            kernels,
        }))
    }

    fn unlinked(&self, named: &[Task<'a>]) -> Result<Vec<Linked<'a>>, Problem> {
        let as_it_is = |(task, member): (&Task<'a>, Arc<Member>)| {
            let command = Command::of_job(task.job.clone());
            let product = Product { bitcode: member.bitcode.clone(), assembly: None, command };
            Linked { named: vec![task.clone()], product, kernels: task.kernels.clone() }
        };
        Ok(named.iter().zip(self.compile(named)?).map(as_it_is).collect())
    }

    /// The tasks that can be linked with `task`, among the entries that `is_candidate` accepts.
    fn relocatable_like(
        &self,
        task: &Task<'a>,
        is_candidate: impl Fn(&Entry) -> bool + Sync,
    ) -> Vec<Task<'a>> {
        let build = self.build;
        let entries = build.entries.par_iter().enumerate();
        let candidates = entries.filter(|&(position, entry)| {
            position == task.position || (entry.is_compile() && entry.mentions_gpu() && is_candidate(entry))
        });
        let tasks = candidates.flat_map_iter(|(position, _)| build.tasks(position));
        tasks
            .filter(|other| other.job.is_relocatable() && other.job.is_openmp() == task.job.is_openmp())
            .filter(|other| other.job.target == task.job.target)
            .collect()
    }

    fn compile(&self, tasks: &[Task<'a>]) -> Result<Vec<Arc<Member>>, Problem> {
        tasks.par_iter().map(|task| self.member(task)).collect()
    }

    fn member(&self, task: &Task<'a>) -> Result<Arc<Member>, Problem> {
        let key = (task.position, task.job.target.clone());
        let slot =
            self.members.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let made = slot.get_or_init(|| {
            let bitcode = task.job.to_ir(self.build.tools.llvm())?;
            let functions = outline(task.job, &bitcode, self.build.tools)?;
            Ok(Arc::new(Member { bitcode, functions }))
        });
        made.clone().map_err(|problem| problem.at(&task.entry.name))
    }

    fn owner(&self, entry: &Entry) -> Owner {
        let Some(object) = &entry.output else { return Owner::Unknown };
        if let Some(&position) = self.link_lines.get(object) {
            return Owner::LinkLine(position);
        }
        let is_targets =
            |folder: &&Path| folder.extension().is_some_and(|ending| ending == "dir" || ending == "p");
        object
            .ancestors()
            .skip(1)
            .find(is_targets)
            .map_or(Owner::Unknown, |folder| Owner::Folder(folder.into()))
    }

    fn link_line(&self, owner: &Owner) -> Option<Vec<String>> {
        match owner {
            Owner::LinkLine(position) => {
                Some(self.build.entries[*position].line.as_ref().ok()?.arguments.clone())
            }
            // CMake's makefiles keep it here.
            Owner::Folder(folder) => shlex::split(&fs::read_to_string(folder.join("link.txt")).ok()?),
            Owner::Unknown => None,
        }
    }
}

fn bitcode_of(members: &[Arc<Member>]) -> Vec<&[u8]> {
    members.iter().map(|member| member.bitcode.as_slice()).collect()
}

fn is_from_runtime(name: &str) -> bool {
    [OPENMP_RUNTIME_PREFIX, FORTRAN_RUNTIME_PREFIX, "omp_", "__ocml_", "__ockl_"]
        .iter()
        .any(|start| name.starts_with(start))
}

/// The functions that one of the modules declares, and none defines.
fn undefined(members: &[Arc<Member>]) -> impl Iterator<Item = &str> {
    let functions = members.iter().flat_map(|member| &member.functions.functions);
    let exported =
        functions.clone().filter(|function| function.is_defined && function.linkage != Linkage::Local);
    let defined: FxHashSet<&str> = exported.map(|function| function.name.as_str()).collect();
    let declared = functions.filter(|function| !function.is_defined).map(|function| function.name.as_str());
    declared.filter(move |name| !defined.contains(name))
}

fn define_a_function_twice(members: &[Arc<Member>]) -> bool {
    let functions = members.iter().flat_map(|member| &member.functions.functions);
    let mut strong =
        functions.filter(|function| function.is_defined && function.linkage == Linkage::External);
    let mut seen = FxHashSet::default();
    strong.any(|function| !seen.insert(&function.name))
}
