//! Own frames and flags, carried up the call graph.
//!
//! Upstream: `AMDGPUResourceUsageAnalysis`, and since LLVM 20 `MCResourceInfo::gatherResourceInfo`.

mod cycles;
mod edges;
mod registers;

use cycles::break_cycles;
use edges::{Edge, Edges};

use super::order;
use super::prediction::{Reason, Usage};
use crate::program::{CallId, FunctionId, Program, SizeRange};
use crate::target::Codegen;

/// Each function's usage by id, and the calls left out of their callers' totals.
pub fn propagate(program: &Program, codegen: &Codegen) -> (Vec<Usage>, Vec<CallId>) {
    let release = codegen.release();
    let order = order::evaluation(program, release.evaluation_order);
    let mut for_sizes = Edges::new(program, &order, release);
    let mut for_flags = for_sizes.clone();
    let mut is_certain = true;
    if release.symbolic_totals {
        for_flags.drop_beside_unknown_callees();
        is_certain = break_cycles(&mut for_sizes, &order);
        break_cycles(&mut for_flags, &order);
    }

    let mut usage = vec![Usage::default(); program.functions.len()];
    for id in for_sizes.callees_first() {
        add_sizes(program, codegen, id, for_sizes.of(id), &mut usage);
        if !is_certain {
            (usage[id.0].exact, usage[id.0].range) = (false, SizeRange::default());
        }
    }
    for id in for_flags.callees_first() {
        set_flags(program, id, for_flags.of(id), &mut usage);
    }
    registers::propagate(program, &mut usage);
    (usage, order.iter().flat_map(|&caller| for_sizes.dropped_in(caller)).collect())
}

/// Whether a call counts as possible recursion: anything but a call to a `norecurse` function.
fn may_recurse(program: &Program, call: CallId) -> bool {
    program[call].direct_callee().is_none_or(|callee| program[callee].norecurse != Some(true))
}

fn add_sizes(program: &Program, codegen: &Codegen, caller: FunctionId, edges: &[Edge], usage: &mut [Usage]) {
    let function = &program[caller];
    let mut deepest = 0;
    let mut deepest_call = None;
    let mut deepest_is_guess = false;
    let mut exact = function.frame.size.is_exact();
    let mut below = SizeRange::exactly(0);
    let mut likeliest_to_spill =
        (function.pressure_peak.is_some() && function.registers.is_none()).then_some(caller);
    let peak = |id: Option<FunctionId>| {
        program[id?].pressure_peak.as_ref().map(|found| (found.risk, found.live_vgprs))
    };
    for (index, &edge) in edges.iter().enumerate() {
        let call = CallId { caller, index };
        let is_suspect = codegen.release().unmarked_callee_costs_guess
            && may_recurse(program, call)
            && !program[call].is_tail;
        let guess = if edge == Edge::Unknown || is_suspect { codegen.external_call_bytes } else { 0 };
        let callee = if let Edge::Known(callee) = edge { Some(&usage[callee.0]) } else { None };
        let total = callee.map_or(0, |callee| callee.total_bytes);
        exact &= callee.is_none_or(|callee| callee.exact);
        below = below.larger(SizeRange::exactly(guess));
        if let Some(callee) = callee {
            below = below.larger(callee.range);
            if peak(callee.likeliest_to_spill) > peak(likeliest_to_spill) {
                likeliest_to_spill = callee.likeliest_to_spill;
            }
        }
        if total.max(guess) > deepest {
            (deepest, deepest_call, deepest_is_guess) = (total.max(guess), Some(call), guess > total);
        }
    }
    let dynamic = if function.has_dynamic_alloca() { codegen.dynamic_alloca_bytes } else { 0 };
    let total_bytes = function.frame.size.bytes().saturating_add(dynamic).saturating_add(deepest);
    let range = function.frame.size.range().plus(SizeRange::exactly(dynamic)).plus(below);
    usage[caller.0] = Usage {
        total_bytes,
        exact,
        range,
        likeliest_to_spill,
        deepest_call,
        deepest_is_guess,
        ..Usage::default()
    };
}

fn set_flags(program: &Program, caller: FunctionId, edges: &[Edge], usage: &mut [Usage]) {
    let calls = || edges.iter().enumerate().map(|(index, &edge)| (CallId { caller, index }, edge));
    let inherited = |flag: fn(&Usage) -> Option<Reason>| {
        let has_it = |(_, edge): &(CallId, Edge)| matches!(edge, Edge::Known(callee) if flag(&usage[callee.0]).is_some());
        calls().find(has_it).map(|(call, _)| Reason::Inherited(call))
    };
    let unknown = calls().find(|(_, edge)| *edge == Edge::Unknown).map(|(call, _)| Reason::Call(call));
    let unmarked = calls().find(|(call, _)| may_recurse(program, *call)).map(|(call, _)| Reason::Call(call));
    let alloca = program[caller].has_dynamic_alloca().then_some(Reason::DynamicAlloca);

    let has_recursion = unmarked.or_else(|| inherited(|callee| callee.has_recursion));
    let has_dyn_sized_stack = alloca.or(unknown).or_else(|| inherited(|callee| callee.has_dyn_sized_stack));
    let has_indirect_call = unknown.or_else(|| inherited(|callee| callee.has_indirect_call));
    usage[caller.0] =
        Usage { has_recursion, has_dyn_sized_stack, has_indirect_call, ..usage[caller.0].clone() };
}
