//! Adds `norecurse` where it is provably true, and checks what that changes.

mod proof;

pub use proof::Obstacle;
use proof::{Scope, examine};

use crate::analysis::{Options, Unit, follow_compiler, predicted_unit};
use crate::input::Item;
use crate::program::FunctionId;
use crate::worker::{Ir, Llvm};

/// The back end takes more than linear time on deep call graphs: minutes, for a few thousand functions.
const MOST_FUNCTIONS_COMPILED: usize = 1000;

pub struct Fixed {
    pub module: Vec<u8>,
    /// The symbols that gained the attribute, kernels apart.
    pub marked: Vec<String>,
    pub marked_kernels: Vec<String>,
    pub left: Vec<(String, Obstacle)>,
    /// How many more `--whole-program` would mark.
    pub markable_in_whole_program: usize,
    pub before: Unit,
    pub after: Unit,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub is_whole_program: bool,
    pub as_text: bool,
}

pub fn fix(item: &Item<'_>, request: Request, options: &Options, llvm: &dyn Llvm) -> Result<Fixed, String> {
    let mut options = options.clone();
    options.ir.wrapped_for = item.target.clone();
    let read = llvm.read(&[Ir(item.bytes)], &options.ir, true)?;
    let program = read.source.ok_or("the LLVM worker did not return the module as written")?;
    let scope = Scope { is_whole_program: request.is_whole_program, is_unoptimized: read.facts.unoptimized };
    let examined = examine(&program, scope);
    let provable = |examined: &[(FunctionId, Option<Obstacle>)]| -> Vec<FunctionId> {
        examined.iter().filter(|(_, obstacle)| obstacle.is_none()).map(|&(id, _)| id).collect()
    };
    let marked = provable(&examined);
    let module = llvm.mark_norecurse(Ir(item.bytes), &marked, request.as_text)?;
    let mut notes = Vec::new();
    let defined = program.functions.iter().filter(|function| function.is_defined).count();
    let is_asked_to_compile = options.ir.measure || options.ir.llc.is_some();
    let (before, after) = if defined <= MOST_FUNCTIONS_COMPILED || is_asked_to_compile {
        compiled(item, &module, read.toolchain.llvm.value, options, llvm, &mut notes)?
    } else {
        notes.push(format!(
            "the figures are predicted, as a module of over {MOST_FUNCTIONS_COMPILED} functions is compiled \
             only with --measure"
        ));
        before_and_after(item, &module, &options, llvm)?
    };
    let in_whole_program = provable(&examine(&program, Scope { is_whole_program: true, ..scope })).len();
    let name = |id: FunctionId| program[id].name.clone();
    let names = |kernels: bool| {
        marked.iter().filter(|&&id| program[id].is_kernel == kernels).map(|&id| name(id)).collect()
    };
    Ok(Fixed {
        module,
        marked: names(false),
        marked_kernels: names(true),
        left: examined.iter().filter_map(|&(id, obstacle)| Some((name(id), obstacle?))).collect(),
        markable_in_whole_program: in_whole_program.saturating_sub(marked.len()),
        before,
        after,
        notes,
    })
}

/// Compiles both modules. Where that cannot be done, the model stands in.
fn compiled(
    item: &Item<'_>,
    fixed: &[u8],
    release: u32,
    mut options: Options,
    llvm: &dyn Llvm,
    notes: &mut Vec<String>,
) -> Result<(Unit, Unit), String> {
    options.ir.measure = true;
    let has_own_llc = options.ir.llc.is_some();
    let failure = match follow_compiler(&mut options.ir).and_then(|()| unit(item, item.bytes, &options, llvm))
    {
        // A program that the user named and that does not work is their error to see.
        Err(failure) if has_own_llc => return Err(failure),
        Err(failure) => failure,
        Ok(before) => match unit(item, fixed, &options, llvm) {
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
    before_and_after(item, fixed, &options, llvm)
}

fn before_and_after(
    item: &Item<'_>,
    fixed: &[u8],
    options: &Options,
    llvm: &dyn Llvm,
) -> Result<(Unit, Unit), String> {
    Ok((unit(item, item.bytes, options, llvm)?, unit(item, fixed, options, llvm)?))
}

fn unit(item: &Item<'_>, module: &[u8], options: &Options, llvm: &dyn Llvm) -> Result<Unit, String> {
    predicted_unit(&item.source, &[Ir(module)], item.target.as_ref(), options, llvm)
}
