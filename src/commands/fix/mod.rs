//! Adds `norecurse` where it is provably true, and checks what that changes.

pub mod document;
mod proof;
mod rewrite;
mod run;

use std::borrow::Cow;

pub use proof::Obstacle;
use proof::examine;
use rewrite::{Marks, rewrite};
pub use run::run;
use rustc_hash::FxHashMap;

use crate::analysis::{Kernel, Modules, Options, Plan, Unit, nothing_left, planned_unit};
use crate::compilers::toolchain::{Backend, Tools};
use crate::program::{FunctionId, Program};
use crate::support::note::{Note, NoteKind};
use crate::support::problem::{Problem, ProblemKind};
use crate::target::{Compiler, Measure};

/// The back end takes more than linear time on deep call graphs: minutes, for a few thousand functions.
const MOST_FUNCTIONS_COMPILED: usize = 1000;

pub struct Fixed {
    pub module: Vec<u8>,
    pub changes: Changes,
    pub before: Unit,
    pub after: Unit,
    pub notes: Vec<Note>,
    /// The module's compiler, if that may not read what the built-in LLVM wrote.
    pub unreadable_for: Option<Compiler>,
}

impl Fixed {
    /// Each kernel, before and after.
    pub fn kernels(&self) -> impl Iterator<Item = (&Kernel, &Kernel)> {
        let after: FxHashMap<&str, &Kernel> =
            self.after.kernels.iter().map(|kernel| (&*kernel.name, kernel)).collect();
        self.before.kernels.iter().filter_map(move |before| Some((before, *after.get(&*before.name)?)))
    }
}

pub struct Changes {
    /// The symbols that gained the attribute, kernels apart.
    pub marked: Vec<String>,
    pub marked_kernels: Vec<String>,
    pub left: Vec<(String, Obstacle)>,
    /// How many more `--whole-program` would mark.
    pub markable_in_whole_program: usize,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub is_whole_program: bool,
    pub as_text: bool,
}

/// All that is kept of the module as written, which can take hundreds of megabytes.
struct Proof {
    marks: Marks,
    changes: Changes,
    defined_functions: usize,
}

pub fn fix(
    input: &Modules<'_>,
    request: Request,
    options: &Options,
    tools: &Tools,
) -> Result<Fixed, Problem> {
    // Modules are only joined, since optimizing them would change more than the attribute.
    let mut options = options.clone();
    options.ir.link = false;
    let predicting = input.plan_to_predict(None, &options, tools)?;
    let read = input.read(&predicting, true, tools)?;
    let compiler = read.codegen.compiler.value;
    let proof = prove(
        read.as_written
            .ok_or_else(|| Problem::tool("the LLVM worker did not return the module as written"))?,
        request,
    );
    drop(read.scanned);

    let compiling = match options.ir.llvm {
        // With no toolchain for that release, the model stands in.
        Some(_) if !options.ir.measure.is_on() => input.plan_to_compile(None, &options, tools),
        _ => Ok(input.plan_to_compile(None, &options, tools)?),
    };
    let rewritten = rewrite(input, &proof.marks, request.as_text, compiling.as_ref().ok(), tools)?;
    let output = input.replaced_by(Cow::Borrowed(&rewritten.module));
    let check = Check { input, output: &output, options: &options, tools };
    let is_asked_to_compile = options.ir.measure.is_on() || tools.llc().is_some();
    let compiled = match compiling {
        _ if proof.defined_functions > MOST_FUNCTIONS_COMPILED && !is_asked_to_compile => Err(format!(
            "a module of over {MOST_FUNCTIONS_COMPILED} functions is compiled only with --measure"
        )),
        Ok(plan) => match check.compiled(plan) {
            Ok(both) => Ok(both),
            Err(NotCompiled::BrokenToolchain(problem)) => return Err(problem),
            Err(NotCompiled::Refused(problem)) => Err(not_checked(problem)),
        },
        Err(failure) => Err(not_checked(failure)),
    };
    let (before, after, notes) = match compiled {
        Ok((before, after)) => (before, after, Vec::new()),
        Err(cause) => {
            let (before, after) = check.predicted(predicting, compiler)?;
            (before, after, vec![NoteKind::Unknown.note(format!("the figures are predicted, as {cause}"))])
        }
    };
    let filter = &options.filter;
    if before.kernels.is_empty() && !filter.kernels.is_empty() || !filter.keeps_target(&before.target) {
        return Err(Problem::new(
            ProblemKind::NoKernel,
            nothing_left(filter, &[before.target.clone()].into(), &[before]),
        ));
    }
    proof.changes.confirm(&after)?;
    let made_by = before.producer.as_ref().and_then(|producer| producer.compiler);
    let unreadable_for = rewritten.unreadable_among(made_by.into_iter().chain([compiler]));
    Ok(Fixed { module: rewritten.module, changes: proof.changes, before, after, notes, unreadable_for })
}

fn not_checked(failure: Problem) -> String {
    format!("the result could not be compiled: {}", failure.message)
}

fn prove(program: Program, request: Request) -> Proof {
    let provable = |examined: &[(FunctionId, Option<Obstacle>)]| -> Vec<FunctionId> {
        examined.iter().filter(|(_, obstacle)| obstacle.is_none()).map(|&(id, _)| id).collect()
    };
    let examined = examine(&program, request.is_whole_program);
    let to_mark = provable(&examined);
    let in_whole_program = provable(&examine(&program, true)).len();
    let name = |id: FunctionId| program[id].name.clone();
    let names = |kernels: bool| {
        to_mark.iter().filter(|&&id| program[id].is_kernel == kernels).map(|&id| name(id)).collect()
    };
    let changes = Changes {
        marked: names(false),
        marked_kernels: names(true),
        left: examined.iter().filter_map(|&(id, obstacle)| Some((name(id), obstacle?))).collect(),
        markable_in_whole_program: in_whole_program.saturating_sub(to_mark.len()),
    };
    let defined_functions = program.functions.iter().filter(|function| function.is_defined).count();
    Proof { marks: Marks::new(&program, to_mark), changes, defined_functions }
}

impl Changes {
    /// Text is edited by position, so this makes sure that the attribute went to the functions that were meant.
    fn confirm(&self, after: &Unit) -> Result<(), Problem> {
        let functions = after.program.iter().flat_map(|program| &program.functions);
        let is_marked: FxHashMap<&str, bool> =
            functions.map(|function| (function.name.as_str(), function.norecurse == Some(true))).collect();
        let meant = self.marked.iter().chain(&self.marked_kernels).map(|name| (name, true));
        let mut expected = meant.chain(self.left.iter().map(|(name, _)| (name, false)));
        match expected.find(|(name, wanted)| is_marked.get(name.as_str()).is_some_and(|has| has != wanted)) {
            Some((name, _)) => Err(Problem::tool(format!(
                "the edit went wrong at `{name}`, so nothing was written; give bitcode"
            ))),
            None => Ok(()),
        }
    }
}

/// The figures before and after.
struct Check<'a> {
    input: &'a Modules<'a>,
    output: &'a Modules<'a>,
    options: &'a Options,
    tools: &'a Tools,
}

enum NotCompiled {
    /// The user must see this, so it ends the command.
    BrokenToolchain(Problem),
    /// The model can stand in.
    Refused(Problem),
}

impl Check<'_> {
    fn compiled(&self, mut plan: Plan) -> Result<(Unit, Unit), NotCompiled> {
        plan.options.measure = Measure::All;
        let before =
            planned_unit(self.input, &plan, self.options, self.tools).map_err(|problem| {
                match plan.backend {
                    Backend::External(_) => NotCompiled::BrokenToolchain(problem),
                    _ => NotCompiled::Refused(problem),
                }
            })?;
        let after =
            planned_unit(self.output, &plan, self.options, self.tools).map_err(NotCompiled::Refused)?;
        Ok((before, after))
    }

    /// Rewriting can change the writer that a module names, so both are modelled as `compiler`.
    fn predicted(&self, mut plan: Plan, compiler: Compiler) -> Result<(Unit, Unit), Problem> {
        plan.options.measure = Measure::Nothing;
        let before = planned_unit(self.input, &plan, self.options, self.tools)?;
        plan.options.llvm = Some(compiler);
        Ok((before, planned_unit(self.output, &plan, self.options, self.tools)?))
    }
}
