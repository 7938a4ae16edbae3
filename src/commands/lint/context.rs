//! What the checks share about one unit, worked out once.

use std::cell::OnceCell;
use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::draft::{Draft, Drafts};
use crate::analysis::explain::edit::pointer_to_advise;
use crate::analysis::explain::machine::Inspected;
use crate::analysis::explain::words::traced_use;
use crate::analysis::{Budget, Kernel, Limits, Options, Unit, lacks_processor};
use crate::commands::advise::has_something_to_try;
use crate::launch::{DeviceScratch, Grant};
use crate::names::quoted;
use crate::needed::{CallPath, Cause, CauseKind, Causes, StackAnalysis, Trust};
use crate::program::{Figures, FunctionId, Program};
use crate::support::phrase::list;
use crate::support::quantity::Tolerance;
use crate::target::{Hardware, Language};

/// How many names a message lists.
pub const NAMES_SHOWN: usize = 3;

pub struct Context<'a> {
    pub unit: &'a Unit,
    pub options: &'a Options,
    pub hardware: &'static Hardware,
    budgets: &'a [Budget],
    pub stacks: Option<StackAnalysis<'a>>,
    subjects: Vec<Subject<'a>>,
    source: OnceCell<Option<Source<'a>>>,
}

/// A kernel under check.
pub struct Subject<'a> {
    pub kernel: &'a Kernel,
    pub reported: &'a Figures,
    pub grant: Grant,
    pub causes: Causes,
}

/// How to get more stack for a launch, or why that cannot be done.
pub enum Remedy {
    Setting(String),
    Obstacle(String),
}

/// The module as written.
pub struct Source<'a> {
    pub stacks: StackAnalysis<'a>,
    /// The kernels under check.
    pub kernels: Vec<(&'a Kernel, FunctionId)>,
}

impl<'a> Context<'a> {
    pub fn new(unit: &'a Unit, options: &'a Options, budgets: &'a [Budget]) -> Self {
        let hardware = unit.target.hardware();
        let stacks = unit.stacks(options);
        let subject = |kernel: &'a Kernel| Subject {
            kernel,
            reported: &kernel.reported,
            grant: kernel.launch.grant(&kernel.reported, hardware),
            causes: (stacks.as_ref().zip(kernel.function))
                .map(|(stacks, function)| stacks.causes(function, &kernel.reported))
                .unwrap_or_default(),
        };
        let subjects = unit.kernels.iter().map(subject).collect();
        Self { unit, options, hardware, budgets, stacks, subjects, source: OnceCell::new() }
    }

    pub fn each_kernel(&self, mut check: impl FnMut(&Subject<'a>) -> Option<Draft>) -> Drafts<'a> {
        let finding = |subject: &Subject<'a>| {
            let draft = check(subject)?;
            let location = self.graph(subject).and_then(|(stacks, id)| stacks.program[id].location.as_ref());
            let configuration =
                subject.kernel.configuration.map(|options| format!("it is compiled with {options}"));
            let traced = subject.kernel.launches.as_deref().map(traced_use);
            Some((subject.kernel.name.as_str(), draft.notes(configuration).notes(traced).or_at(location)))
        };
        self.subjects.iter().filter_map(finding).collect()
    }

    /// Checks each kernel whose calls are known.
    pub fn each_graph(
        &self,
        mut check: impl FnMut(&Subject<'a>, &StackAnalysis<'a>, FunctionId) -> Option<Draft>,
    ) -> Drafts<'a> {
        self.each_kernel(|subject| self.graph(subject).and_then(|(stacks, id)| check(subject, stacks, id)))
    }

    pub fn graph(&self, subject: &Subject<'a>) -> Option<(&StackAnalysis<'a>, FunctionId)> {
        self.stacks.as_ref().zip(subject.kernel.function)
    }

    pub fn language(&self, subject: &Subject<'_>) -> Language {
        self.unit.language_of(subject.kernel)
    }

    /// `remedy`, and the command that finds out by trying, if it has anything to try.
    pub fn with_advise(&self, subject: &Subject<'_>, remedy: impl Display) -> String {
        if !has_something_to_try(self.unit, subject.kernel) {
            return remedy.to_string();
        }
        format!("{remedy}; {}", pointer_to_advise(self.language(subject), self.unit.ir().is_some()))
    }

    pub fn inspected(&self, subject: &Subject<'_>) -> Option<Inspected<'a>> {
        Inspected::of(self.stacks.as_ref(), subject.kernel)
    }

    /// Without optimization every variable and every value that outlives its block is in memory, whatever the code.
    pub fn is_unoptimized(&self) -> bool {
        self.unit.codegen().is_some_and(|codegen| !codegen.optimizes())
    }

    /// `None` for compiled code.
    pub fn source(&self) -> Option<&Source<'a>> {
        let read = || {
            let program = self.unit.as_written()?;
            let ids: FxHashMap<&str, FunctionId> =
                program.kernels().map(|id| (&*program[id].name, id)).collect();
            let kernels =
                self.unit.kernels.iter().filter_map(|kernel| Some((kernel, *ids.get(&*kernel.name)?)));
            let stacks =
                StackAnalysis::new(program, &self.options.facts).for_kernels(self.unit.kernels.len());
            Some(Source { stacks, kernels: kernels.collect() })
        };
        self.source.get_or_init(read).as_ref()
    }

    /// For each kernel that calls a function of the source that `is_faulty`, a finding about the nearest.
    pub fn each_source_path(
        &self,
        is_faulty: impl Fn(&Program, FunctionId) -> bool,
        describe: impl Fn(&Program, FunctionId) -> Option<Draft>,
    ) -> Drafts<'a> {
        let has_any = |program: &Program| program.ids().any(|id| is_faulty(program, id));
        let source = self.unit.as_written().filter(|program| has_any(program)).and_then(|_| self.source());
        let Some(Source { stacks, kernels }) = source else { return Vec::new() };
        let program = stacks.program;
        let search = stacks.search(Trust::Listed, |id| is_faulty(program, id));
        let finding = |&(kernel, id): &(&'a Kernel, FunctionId)| {
            let path: CallPath = stacks.nearest(&search, id)?;
            let faulty = &program[path.last().function];
            let draft = describe(program, path.last().function)?.along(program, &path);
            Some((kernel.name.as_str(), draft.about(&faulty.name).or_at(faulty.location.as_ref())))
        };
        kernels.iter().filter_map(finding).collect()
    }

    /// Why a finding that rests on a limit of the hardware is in doubt, if it is.
    pub fn hardware_doubt(&self) -> Option<String> {
        let target = &self.unit.target;
        let stand_in = target.modelled_processor();
        if lacks_processor(self.unit) {
            return Some(format!("nothing names its processor, so the limits of {stand_in} stand in"));
        }
        (!target.is_known())
            .then(|| format!("{} is not known here, so the limits of {stand_in} stand in", target.processor))
    }

    pub fn limits(&self, subject: &Subject<'_>) -> Limits {
        Limits::of(self.budgets, &subject.kernel.name, &self.unit.target)
    }

    pub fn device_scratch(&self, subject: &Subject<'_>) -> Option<DeviceScratch> {
        subject.kernel.launch.device_scratch(subject.grant.bytes, subject.reported.wave_size)
    }

    /// `a launch gets 1024 bytes per lane: the default stack limit of HIP`.
    pub fn what_a_launch_gets(&self, subject: &Subject<'_>) -> String {
        let reason = subject.grant.reason(subject.kernel.launch.runtime);
        format!("a launch gets {} bytes per lane: {reason}", subject.grant.bytes)
    }

    /// What a launch gets, and the room that this leaves for what has no bound.
    pub fn what_is_left(&self, subject: &Subject<'_>) -> String {
        let gets = self.what_a_launch_gets(subject);
        let needed = subject.kernel.needed;
        match subject.grant.bytes.checked_sub(needed.bytes) {
            _ if needed.bytes == 0 => gets,
            Some(0) => format!("{gets}; the known frames take all of that"),
            Some(spare) => format!("{gets}; the known frames leave {spare} of them"),
            None => gets,
        }
    }

    /// A note for a dynamic stack that older releases of the runtime would cut short.
    pub fn older_cap(&self, subject: &Subject<'_>) -> Option<String> {
        let (cap, last) = subject.kernel.launch.runtime.possible_cap()?;
        (subject.is_dynamic() && subject.kernel.needed.bytes > cap)
            .then(|| format!("up to ROCm {last}, a dynamic stack is cut to {cap} bytes whatever the limit"))
    }

    pub fn how_to_get(&self, subject: &Subject<'_>, bytes: u64) -> Remedy {
        let runtime = subject.kernel.launch.runtime;
        let most = runtime.largest_stack(self.hardware, subject.reported.wave_size);
        if !subject.is_dynamic() {
            Remedy::Obstacle(
                "no stack limit helps, as runtimes apply it only to a kernel marked as having a dynamic \
                 stack"
                    .into(),
            )
        } else if bytes > most {
            Remedy::Obstacle(format!(
                "no stack limit helps, as {runtime} gives a dynamic stack at most {most} bytes"
            ))
        } else {
            let roomy = bytes.saturating_add(Tolerance::CLOSE.margin(bytes)).next_multiple_of(1024);
            match runtime.how_to_set(roomy.min(most)) {
                Some(setting) => Remedy::Setting(setting),
                None => Remedy::Obstacle(format!("{runtime} has no setting for the stack size")),
            }
        }
    }
}

impl Subject<'_> {
    pub fn is_dynamic(&self) -> bool {
        self.reported.has_dynamic_stack()
    }

    pub fn causes(&self, kind: CauseKind) -> Vec<&Cause> {
        self.causes.of_kind(kind).collect()
    }

    /// What an unbounded callee does to this kernel's stack, to end a sentence.
    pub fn consequence(&self) -> &'static str {
        if self.is_dynamic() {
            "so the stack is dynamic"
        } else {
            "so the reported stack size is not a bound"
        }
    }
}

/// The functions that `causes` end at, as a list in a sentence.
pub fn names(program: &Program, causes: &[&Cause], most: usize) -> String {
    list(causes.iter().map(|cause| quoted(&program[cause.function()].name)), causes.len(), most)
}

/// Why a finding is in doubt if `bytes` is over `limit`, but the `least` that it can be is not.
pub fn range_doubt(bytes: u64, least: u64, limit: u64) -> Option<String> {
    (least < bytes && least <= limit).then(|| {
        format!("the size is an estimate that can be as low as {least} bytes; `--measure` settles it")
    })
}
