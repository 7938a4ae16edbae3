//! Adds to a compiled unit what a close look at its code and its debug information shows.

use std::cell::LazyCell;

use indexmap::IndexMap;
use memchr::memmem;

use super::{Detail, Evidence, Kernel, Options, Unit};
use crate::codeobject::machine::{Inspected, Wanted, why_unreadable};
use crate::compilers::worker::Llvm;
use crate::ir::llvm::BUILT_IN;
use crate::program::{Function, FunctionId, Program};
use crate::support::note::NoteKind;
use crate::support::problem::Problem;

/// In an object with more kernels, only those with scratch or too much LDS are given their place in the source.
const FEW_KERNELS: usize = 64;

pub fn add(unit: &mut Unit, object: &[u8], options: &Options, llvm: &dyn Llvm) {
    let is_readable = matches!(unit.evidence, Evidence::Compiled { unread: None, .. })
        && why_unreadable(&unit.target, unit.names_processor(), BUILT_IN).is_none();
    let Some(program) = unit.program.as_ref().filter(|_| is_readable) else { return };
    let has_lines = LazyCell::new(|| memmem::rfind(object, b".debug_line").is_some());
    let is_listed = options.lists_source && options.detail >= Detail::Program && *has_lines;
    let (ids, wanted): (Vec<_>, Vec<_>) =
        wanted(unit, program, options, is_listed, || *has_lines).into_iter().unzip();
    if wanted.is_empty() {
        return;
    }
    let needs_code = wanted.iter().any(|function| function.needs_code);
    let mut failure = None;
    match (llvm.inspect(object, wanted, options.pressure || is_listed), &mut unit.program) {
        (Ok(answers), Some(program)) => {
            for (id, answer) in ids.into_iter().zip(answers) {
                failure = take(answer, &mut program[id]).err().or(failure);
            }
        }
        (outcome, _) => failure = outcome.err().filter(|_| needs_code).map(Problem::from),
    }
    let note = |cause| NoteKind::Unknown.note(format!("where scratch is touched is not known: {cause}"));
    unit.notes.extend(failure.map(note));
}

fn wanted(
    unit: &Unit,
    program: &Program,
    options: &Options,
    is_listed: bool,
    has_lines: impl Fn() -> bool,
) -> IndexMap<FunctionId, Wanted> {
    let explains = options.detail >= Detail::Program;
    let are_few = unit.kernels.len() <= FEW_KERNELS;
    let mut wanted = IndexMap::new();
    // The first call through a pointer takes them all.
    let mut pointed_to = Vec::from_iter(program.ids().filter(|&id| explains && program[id].address_taken));
    let mut callees = |id: FunctionId| {
        let targets = if program[id].calls_pointer() { std::mem::take(&mut pointed_to) } else { Vec::new() };
        Vec::from_iter(program[id].direct_callees().chain(targets))
    };
    for (kernel, root) in unit.kernels.iter().filter_map(|kernel| Some((kernel, kernel.function?))) {
        let request = |id: FunctionId, needs_code| {
            let Function { name, entry, .. } = &program[id];
            Wanted { name: name.clone(), entry: *entry, kernel: kernel.name.clone(), needs_code }
        };
        let needs_code = options.pressure || uses_scratch(kernel) || (is_listed && are_few);
        let is_notable = are_few || kernel.reported.lds_bytes > unit.target.hardware().lds_bytes;
        if explains && (needs_code || (is_notable && program[root].location.is_none() && has_lines())) {
            wanted.insert(root, request(root, needs_code));
        }
        let mut pending = if needs_code { callees(root) } else { Vec::new() };
        while let Some(id) = pending.pop() {
            if program[id].is_defined && !wanted.contains_key(&id) {
                wanted.insert(id, request(id, true));
                pending.extend(callees(id));
            }
        }
    }
    wanted
}

fn uses_scratch(kernel: &Kernel) -> bool {
    kernel.reported.scratch_bytes > 0 || kernel.reported.has_dynamic_stack()
}

fn take(
    Inspected { location, variables, inspection }: Inspected,
    function: &mut Function,
) -> Result<(), Problem> {
    function.location = function.location.take().or(location);
    function.objects.extend(variables);
    function.inspection = inspection.transpose()?.map(Box::new);
    Ok(())
}
