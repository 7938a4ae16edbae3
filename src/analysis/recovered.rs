//! Has a code object's machine code read, as far as that is needed, and adds its call graph to the unit.

use std::cell::LazyCell;

use super::inspected::{self, Object};
use super::{Detail, Evidence, Kernel, Options, Unit, Unread};
use crate::codeobject::machine::{
    KernelBytes, Needs, Reading, Recovered, Request, WantedKernel, holds_only_kernels, may_grow_stack,
    why_unreadable,
};
use crate::compilers::worker::Llvm;
use crate::ir::llvm::BUILT_IN;
use crate::names::short_name;
use crate::program::{Frame, FrameSize, Function, FunctionId, Program};
use crate::support::note::NoteKind;
use crate::support::phrase::and_more;
use crate::support::problem::Problem;

/// Sets [`Unit::program`] and each [`Kernel::function`]. Calls are recovered only if a kernel has more to
/// its stack than its own frame; a kernel whose calls were needed and not read keeps no function.
///
/// Returns, by kernel, whether its calls were needed.
pub fn add_program(unit: &mut Unit, object: &Object<'_>, options: &Options, llvm: &dyn Llvm) -> Vec<bool> {
    let wants_program = options.detail >= Detail::Program;
    let (needs_calls, needs) = what_is_needed(unit, object, options);
    let recovers_calls = needs_calls.contains(&true);
    if wants_program {
        add_leaves(unit, &needs_calls);
    }
    if !recovers_calls && needs.iter().all(|needs| *needs == Needs::default()) {
        return needs_calls;
    }
    let kernels =
        object.positions.iter().zip(&needs).map(|(&position, &needs)| WantedKernel { position, needs });
    let request = Request {
        recovers_calls,
        kernels: kernels.collect(),
        follows_pointers: wants_program,
        wants_pressure: options.pressure || inspected::lists_source(object, options),
    };
    let unreadable = why_unreadable(&unit.target, unit.names_processor(), BUILT_IN);
    let is_worker_at_fault = unreadable.is_none();
    match unreadable.map_or_else(|| llvm.read_code(object.bytes, request).map_err(Problem::from), Err) {
        Ok(Reading { recovered, kernels, callees }) => {
            if let Some(recovered) = recovered {
                attach(unit, recovered, object, options);
            }
            inspected::attach(unit, &needs, kernels, callees);
        }
        Err(cause) => {
            inspected::attach(unit, &needs, Vec::new(), Vec::new());
            if recovers_calls {
                mark_unread(unit, Unread { cause: cause.message, is_worker_at_fault });
            } else if is_worker_at_fault && needs.iter().any(|needs| needs.inspection) {
                unit.notes.push(inspected::failure_note(&cause));
            }
        }
    }
    needs_calls
}

/// By kernel: whether its calls must be recovered, and what else is to be read of it.
fn what_is_needed(unit: &Unit, object: &Object<'_>, options: &Options) -> (Vec<bool>, Vec<Needs>) {
    let code = LazyCell::new(|| KernelBytes::of(object.bytes, &unit.target));
    // Searching all the code of a large library would take far longer than reading its descriptors.
    let has_callees = LazyCell::new(|| !holds_only_kernels(object.bytes, object.all_kernels));
    let of_kernel = |kernel: &Kernel| {
        let matters = options.detail >= Detail::Program || kernel.reported.scratch_bytes > 0 || *has_callees;
        let needs_calls = may_grow_stack(&kernel.reported) || (matters && code.may_call(&kernel.name));
        let lds = inspected::may_hide_lds(unit, kernel, object, || code.may_use_lds(&kernel.name));
        (needs_calls, Needs { lds, ..inspected::needs(unit, kernel, needs_calls, object, options) })
    };
    unit.kernels.iter().map(of_kernel).unzip()
}

/// A program of the kernels that call nothing, which serves unless calls are recovered.
fn add_leaves(unit: &mut Unit, needs_calls: &[bool]) {
    let mut program = Program::default();
    for (kernel, _) in unit.kernels.iter_mut().zip(needs_calls).filter(|(_, needs_calls)| !**needs_calls) {
        kernel.function = Some(FunctionId(program.functions.len()));
        program.functions.push(leaf(kernel));
    }
    unit.program = Some(program);
}

fn mark_unread(unit: &mut Unit, reason: Unread) {
    unit.notes.push(NoteKind::Unknown.note(format!(
        "the machine code was not read, so calls, frames and the causes of a dynamic stack are missing \
         and only the descriptors' figures are given: {}",
        reason.cause
    )));
    if let Evidence::Compiled { unread, .. } = &mut unit.evidence {
        *unread = Some(reason);
    }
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

fn attach(unit: &mut Unit, recovered: Recovered, object: &Object<'_>, options: &Options) {
    for (kernel, &position) in unit.kernels.iter_mut().zip(&object.positions) {
        let found = &recovered.kernels[position];
        kernel.reported.takes_dynamic_lds |= found.uses_lds && kernel.reported.lds_bytes == 0;
        kernel.function = found.function.as_ref().ok().copied();
        if let Err(cause) = &found.function {
            kernel.notes.push(NoteKind::Unknown.note(format!("cannot tell what it calls: {cause}")));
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
