//! Narrows the frames that machine code does not show, using the totals of the kernels above them.
//!
//! A kernel's total is at least the sum of the frames on any call path that the compiler followed.

use std::collections::BTreeSet;

use super::graph::{Graph, ZeroOneMany};
use super::kernels::Kernel;
use crate::codeobject::machine::may_grow_stack;
use crate::program::{Call, FrameSize, FunctionId};
use crate::target::{ASSUMED_CALL_BYTES, AssumedSizes};

pub fn bound_frames(graph: &mut Graph<'_>) {
    cap(graph);
    // A frame that is solved can tighten the caps of others.
    if solve(graph) {
        cap(graph);
    }
}

/// The frames that a dynamic stack may have to hold and that nothing bounds.
pub fn unbounded(graph: &Graph<'_>) -> Vec<FunctionId> {
    let program = &graph.program;
    let is_dynamic = |kernel: &Kernel| may_grow_stack(&kernel.figures);
    let called = graph.reached_from(is_dynamic, |_| true);
    let has_pointer_call = called.iter().any(|&id| program[id].calls_pointer());
    let pointed_to = program.ids().filter(|&id| has_pointer_call && program[id].address_taken);
    let is_unbounded = |id: &FunctionId| {
        matches!(program[*id].frame.size, FrameSize::Between { most: None, .. })
            && graph.findings[id.0].obstacle.is_none()
    };
    let unbounded: BTreeSet<_> = called.iter().copied().chain(pointed_to).filter(is_unbounded).collect();
    unbounded.into_iter().collect()
}

/// The callee, if the compiler certainly counted it. It drops some of the calls within a cycle.
fn counted(graph: &Graph<'_>, caller: FunctionId, call: &Call) -> Option<FunctionId> {
    call.direct_callee()
        .filter(|&callee| graph.findings[callee.0].seen_by_callers && !graph.closes_cycle(caller, callee))
}

/// For each function, the least that the compiler can have counted for it and its callees.
fn least_totals(graph: &Graph<'_>) -> Vec<u64> {
    let mut totals = vec![0; graph.findings.len()];
    for &id in &graph.order {
        let function = &graph.program[id];
        let callees = function.calls.iter().filter_map(|call| counted(graph, id, call));
        let deepest = callees.map(|callee| totals[callee.0]).max().unwrap_or(0);
        totals[id.0] = function.frame.size.bytes().saturating_add(deepest);
    }
    totals
}

/// Hands each kernel's total down the calls. A callee that does not fit in what is left was not counted.
fn cap(graph: &mut Graph<'_>) {
    let totals = least_totals(graph);
    let mut room: Vec<Option<u64>> = vec![None; totals.len()];
    for &(id, kernel) in &graph.kernels {
        room[id.0] = Some(kernel.figures.scratch_bytes);
    }
    for id in graph.order.clone().into_iter().rev() {
        let least = graph.program[id].frame.size.bytes();
        let Some(own_room) = room[id.0].filter(|&room| room >= least) else { continue };
        if let (FrameSize::Between { most, .. }, Some(spare)) =
            (graph.program[id].frame.size, own_room.checked_sub(totals[id.0]))
        {
            let most = most.unwrap_or(u64::MAX).min(least + spare);
            let size = if most == least {
                FrameSize::Exact(least)
            } else {
                FrameSize::Between { least, most: Some(most) }
            };
            graph.program[id].frame.size = size;
        }
        let left = own_room - least;
        for index in 0..graph.program[id].calls.len() {
            let call = &graph.program[id].calls[index];
            if let Some(callee) = counted(graph, id, call) {
                room[callee.0] = Some(room[callee.0].map_or(left, |known| known.min(left)));
            } else if call.linked_later.is_none()
                && graph.joins_modules
                && call
                    .direct_callee()
                    .is_some_and(|callee| !graph.closes_cycle(id, callee) && totals[callee.0] > left)
            {
                graph.program[id].calls[index].linked_later = Some(true);
            }
        }
    }
}

/// Where one unknown frame is all that can explain a kernel's total, gives it that size. True if any was.
fn solve(graph: &mut Graph<'_>) -> bool {
    let totals = least_totals(graph);
    let plain = graph.is_plain();
    let unknown = graph.gather(|id| ZeroOneMany::only_if(!graph.program[id].frame.size.is_exact(), id));
    let unseen = graph.gather(|id| {
        ZeroOneMany::only_if(!graph.program[id].is_kernel && !graph.findings[id.0].seen_by_callers, ())
    });
    let growing = graph.gather(|id| ZeroOneMany::only_if(graph.program[id].has_dynamic_alloca(), ()));
    // The deepest path among those through a function's one unknown frame.
    let mut through = vec![0; totals.len()];
    for &id in &graph.order {
        let function = &graph.program[id];
        let below = function.direct_callees().filter(|callee| unknown[callee.0] != ZeroOneMany::None);
        let deepest = below.map(|callee| through[callee.0]).max().unwrap_or(0);
        through[id.0] = if function.frame.size.is_exact() {
            function.frame.size.bytes().saturating_add(deepest)
        } else {
            totals[id.0]
        };
    }

    let mut solved = false;
    for &(id, kernel) in &graph.kernels {
        let total = kernel.figures.scratch_bytes;
        let holds_no_guess = kernel.figures.dynamic_stack == Some(false)
            || kernel.assumed_sizes == AssumedSizes::NotAdded
            || (total < ASSUMED_CALL_BYTES && growing[id.0] == ZeroOneMany::None);
        if let ZeroOneMany::One(function) = unknown[id.0]
            && plain[id.0]
            && unseen[id.0] == ZeroOneMany::None
            && holds_no_guess
            && total > totals[id.0]
            && let FrameSize::Between { least, most: Some(most) } = graph.program[function].frame.size
            && least + (total - through[id.0]) == most
        {
            graph.program[function].frame.size = FrameSize::Exact(most);
            solved = true;
        }
    }
    solved
}
