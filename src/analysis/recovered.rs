//! Adds the call graph found in machine code to a compiled unit.

use std::cell::LazyCell;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Detail, Evidence, Kernel, Options, Unit, Unread};
use crate::codeobject::machine::{Calls, Recovered, holds_only_kernels, may_grow_stack, why_unreadable};
use crate::compilers::worker::Llvm;
use crate::ir::llvm::BUILT_IN;
use crate::names::short_name;
use crate::program::{Frame, FrameSize, Function, FunctionId, Program};
use crate::support::note::NoteKind;
use crate::support::phrase::and_more;
use crate::support::problem::Problem;

/// Sets [`Unit::program`] and each [`Kernel::function`]. The worker runs only if a kernel has more to
/// its stack than its own frame; a kernel whose code was needed and not read keeps no function.
///
/// `all_kernels` counts those that were filtered out too. Returns, by kernel, whether its code was needed.
pub fn add_program(
    unit: &mut Unit,
    object: &[u8],
    all_kernels: usize,
    options: &Options,
    llvm: &dyn Llvm,
) -> Vec<bool> {
    if unit.program.is_some() {
        return Vec::new();
    }
    let wants_program = options.detail >= Detail::Program;
    let calls = LazyCell::new(|| Calls::of(object, &unit.target));
    // Searching all the code of a large library would take far longer than reading its descriptors.
    let has_callees = LazyCell::new(|| !holds_only_kernels(object, all_kernels));
    let needs_code = |kernel: &Kernel| {
        let matters = wants_program || kernel.reported.scratch_bytes > 0 || *has_callees;
        may_grow_stack(&kernel.reported) || (matters && calls.may_be_made_by(&kernel.name))
    };
    let needed: Vec<bool> = unit.kernels.iter().map(needs_code).collect();

    if needed.contains(&true) {
        let unreadable = why_unreadable(&unit.target, unit.names_processor(), BUILT_IN);
        match unreadable.clone().map_or_else(|| Ok(llvm.recover(object)?), Err) {
            Ok(recovered) => {
                attach(unit, recovered, options);
                return needed;
            }
            Err(cause) => {
                unit.notes.push(NoteKind::Unknown.note(format!(
                    "the machine code was not read, so calls, frames and the causes of a dynamic stack are missing \
                     and only the descriptors' figures are given: {cause}"
                )));
                if let Evidence::Compiled { unread, .. } = &mut unit.evidence {
                    *unread = Some(Unread { cause, is_worker_at_fault: unreadable.is_none() });
                }
            }
        }
    }
    if wants_program {
        let mut program = Program::default();
        for (kernel, _) in unit.kernels.iter_mut().zip(&needed).filter(|(_, needed)| !**needed) {
            kernel.function = Some(FunctionId(program.functions.len()));
            program.functions.push(leaf(kernel));
        }
        unit.program = Some(program);
    }
    needed
}

/// A kernel that calls nothing, so that its scratch is its frame.
fn leaf(kernel: &Kernel) -> Function {
    Function {
        name: kernel.name.clone(),
        is_kernel: true,
        is_defined: true,
        frame: Frame { size: FrameSize::Exact(kernel.reported.scratch_bytes), ..Frame::default() },
        ..Function::default()
    }
}

fn attach(unit: &mut Unit, recovered: Recovered, options: &Options) {
    // Local kernels of linked objects can share a name. Both lists have them in the same order.
    let mut by_name: FxHashMap<String, VecDeque<_>> = FxHashMap::default();
    for kernel in recovered.kernels {
        by_name.entry(kernel.name).or_default().push_back(kernel.function);
    }
    for kernel in &mut unit.kernels {
        let found = by_name.get_mut(&kernel.name).and_then(VecDeque::pop_front);
        match found.unwrap_or_else(|| Err(Problem::input("its code was not found"))) {
            Ok(function) => kernel.function = Some(function),
            Err(cause) => {
                kernel.notes.push(NoteKind::Unknown.note(format!("cannot tell what it calls: {cause}")))
            }
        }
    }
    unit.notes.extend(recovered.notes);
    let names = recovered.unbounded.iter().map(|&id| recovered.program[id].name.as_str());
    let unstated: Vec<&str> = names.filter(|name| options.facts.frame(name).is_none()).collect();
    if let Some((first, others)) = unstated.split_first() {
        let others = and_more(others.len());
        unit.notes.push(NoteKind::Unknown.note(format!(
            "the machine code does not show how large the frame of `{}`{others} is: compile with \
             -fstack-size-section (under -fgpu-rdc, link with it), and do not strip the result",
            short_name(first)
        )));
    }
    unit.program = Some(recovered.program);
}
