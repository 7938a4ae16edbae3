//! Adds `norecurse` where it is provably true, and checks what that changes.

mod proof;

pub use proof::Obstacle;
use proof::{Scope, examine};

use crate::analysis::{Modules, Options, Unit, follow_compiler, nothing_left, predicted_unit};
use crate::program::FunctionId;
use crate::worker::{Ir, Llvm, Module};

/// The back end takes more than linear time on deep call graphs: minutes, for a few thousand functions.
const MOST_FUNCTIONS_COMPILED: usize = 1000;

pub struct Fixed {
    pub module: Vec<u8>,
    pub changes: Changes,
    pub before: Unit,
    pub after: Unit,
    pub notes: Vec<String>,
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
struct Plan {
    to_mark: Vec<FunctionId>,
    changes: Changes,
    defined_functions: usize,
    release: u32,
}

pub fn fix(input: &Modules, request: Request, options: &Options, llvm: &dyn Llvm) -> Result<Fixed, String> {
    let (filter, mut options) = (&options.filter, options.clone());
    options.ir.wrapped_for = input.target.clone();
    let plan = plan(llvm.read(&input.members(), &options.ir, true)?, request.is_whole_program)?;
    let module = llvm.mark_norecurse(&input.members(), &plan.to_mark, request.as_text)?;
    let mut notes = Vec::new();
    let is_asked_to_compile = options.ir.measure || options.ir.llc.is_some();
    let (before, after) = if plan.defined_functions <= MOST_FUNCTIONS_COMPILED || is_asked_to_compile {
        compiled(input, &module, plan.release, options, llvm, &mut notes)?
    } else {
        notes.push(format!(
            "the figures are predicted, as a module of over {MOST_FUNCTIONS_COMPILED} functions is compiled \
             only with --measure"
        ));
        before_and_after(input, &module, &options, llvm)?
    };
    if before.kernels.is_empty() && !filter.kernels.is_empty() || !filter.keeps_target(&before.target) {
        return Err(nothing_left(filter, &[before.target.clone()].into(), &[before]));
    }
    Ok(Fixed { module, changes: plan.changes, before, after, notes })
}

fn plan(read: Module, is_whole_program: bool) -> Result<Plan, String> {
    let program = read.source.ok_or("the LLVM worker did not return the module as written")?;
    let scope = Scope { is_whole_program, is_unoptimized: read.facts.unoptimized };
    let provable = |examined: &[(FunctionId, Option<Obstacle>)]| -> Vec<FunctionId> {
        examined.iter().filter(|(_, obstacle)| obstacle.is_none()).map(|&(id, _)| id).collect()
    };
    let examined = examine(&program, scope);
    let to_mark = provable(&examined);
    let in_whole_program = provable(&examine(&program, Scope { is_whole_program: true, ..scope })).len();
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
    Ok(Plan { to_mark, changes, defined_functions, release: read.toolchain.llvm.value })
}

/// Compiles both modules. Where that cannot be done, the model stands in.
fn compiled(
    input: &Modules,
    fixed: &[u8],
    release: u32,
    mut options: Options,
    llvm: &dyn Llvm,
    notes: &mut Vec<String>,
) -> Result<(Unit, Unit), String> {
    options.ir.measure = true;
    let has_own_llc = options.ir.llc.is_some();
    let failure = match follow_compiler(&mut options.ir, llvm).and_then(|()| input.predict(&options, llvm)) {
        // A program that the user named and that does not work is their error to see.
        Err(failure) if has_own_llc => return Err(failure),
        Err(failure) => failure,
        Ok(before) => match unit(input, fixed, &options, llvm) {
            Ok(after) => return Ok((before, after)),
            Err(failure) => failure,
        },
    };
    notes.push(format!(
        "the figures are predicted, as the result could not be checked by compiling it: {failure}"
    ));
    let release =
        options.ir.compiler.take().filter(|_| has_own_llc).map_or(release, |compiler| compiler.value);
    (options.ir.measure, options.ir.llc, options.ir.llvm) = (false, None, Some(release));
    before_and_after(input, fixed, &options, llvm)
}

fn before_and_after(
    input: &Modules,
    fixed: &[u8],
    options: &Options,
    llvm: &dyn Llvm,
) -> Result<(Unit, Unit), String> {
    Ok((input.predict(options, llvm)?, unit(input, fixed, options, llvm)?))
}

fn unit(input: &Modules, module: &[u8], options: &Options, llvm: &dyn Llvm) -> Result<Unit, String> {
    predicted_unit(&input.source, &[Ir(module)], input.target.as_ref(), options, llvm)
}
