//! The model's steps after the scan, in the back end's order.
//!
//! Upstream: `GCNPassConfig`, from `AMDGPULowerModuleLDS` to `AMDGPUAsmPrinter`.

use rustc_hash::FxHashMap;

use super::inputs::Scanned;
use super::lds::{self, KernelLds};
use super::prediction::{KernelPrediction, MissedTailCall, Prediction};
use super::{calls, descriptor, frame, overallocation, promotion, propagation, slots, unsupported};
use crate::program::{CallId, FunctionId, Program};
use crate::support::note::Note;
use crate::target::Codegen;

/// A program whose objects are placed, whose tail calls are chosen, and whose functions have their own frames.
pub struct Lowered {
    pub program: Program,
    /// On what this release cannot compile.
    pub notes: Vec<Note>,
    /// In module order.
    kernels: Vec<LoweredKernel>,
    missed_tail_calls: FxHashMap<CallId, MissedTailCall>,
    uncounted_arguments: Vec<FunctionId>,
}

struct LoweredKernel {
    lds: KernelLds,
    makes_call: bool,
}

pub fn lower(Scanned { mut program, scans }: Scanned, codegen: &Codegen) -> Lowered {
    let mut kernels = lds::allocate(&program, &scans, codegen.release());
    let mut missed_tail_calls = FxHashMap::default();
    let mut uncounted_arguments = Vec::new();
    let mut kernels_left = kernels.iter_mut().peekable();
    for id in program.ids() {
        let function = &mut program[id];
        let scan = &scans[id];
        if !function.is_defined {
            continue;
        }
        let lds = kernels_left.next_if(|lds| lds.kernel == id);
        let promoted_vectors = promotion::promote(function, scan, codegen, lds);
        for (index, missed) in calls::choose_tail_calls(function, scan, codegen.release()) {
            missed_tail_calls.insert(CallId { caller: id, index }, missed);
        }
        calls::add_temporaries(function, scan, &promoted_vectors, codegen.release());
        slots::share(function, scan);
        overallocation::mark(function, codegen);
        if function.ir.is_naked && calls::incoming_stack_bytes(function, scan, codegen.release()) > 0 {
            uncounted_arguments.push(id);
        }
    }
    frame::lay_out_all(&mut program, &scans, codegen);

    let notes = unsupported::constructs(&program, &scans, codegen);
    let kernel =
        |lds: KernelLds| LoweredKernel { makes_call: scans[lds.kernel].has_call_before_codegenprepare, lds };
    let kernels = kernels.into_iter().map(kernel).collect();
    Lowered { program, notes, kernels, missed_tail_calls, uncounted_arguments }
}

/// Carries the program's frames, laid out or measured, up to its kernels.
pub fn predict(lowered: &Lowered, codegen: &Codegen) -> Prediction {
    let program = &lowered.program;
    let (usage, dropped_calls) = propagation::propagate(program, codegen);
    let kernel = |LoweredKernel { lds, makes_call }: &LoweredKernel| KernelPrediction {
        function: lds.kernel,
        figures: descriptor::figures(
            program,
            lds.kernel,
            *makes_call,
            &usage[lds.kernel.0],
            lds.total_bytes(),
            codegen,
        ),
        lds: lds.shares.clone(),
        unallocated_lds: lds.unallocated.clone(),
    };
    Prediction {
        kernels: lowered.kernels.iter().map(kernel).collect(),
        usage,
        dropped_calls,
        missed_tail_calls: lowered.missed_tail_calls.clone(),
        uncounted_arguments: lowered.uncounted_arguments.clone(),
    }
}
