//! `AMDGPUResourceUsageAnalysis` itself: own frames and flags, carried up the call graph.

use super::order::{self, is_emitted};
use super::{Reason, Usage};
use crate::graph::{component_numbers, components};
use crate::program::{CallId, FunctionId, Program};
use crate::target::Codegen;

/// The steps that the search for cycle-closing calls may take for each call, so that it stays linear.
const STEPS_PER_CALL: usize = 256;
const FREE_STEPS: usize = 1 << 22;

/// What a call contributes to its caller.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    /// The callee's figures.
    Known(FunctionId),
    /// The assumed size, and the flags of an indirect call.
    Unknown,
    /// Nothing: it is the function itself, or closes a cycle.
    Dropped,
}

/// Each function's usage by id, and the calls left out of their callers' totals.
pub fn propagate(program: &Program, codegen: &Codegen) -> (Vec<Usage>, Vec<CallId>) {
    let release = codegen.release();
    let order = order::evaluation(program, release.evaluation_order);
    let mut rank = vec![usize::MAX; program.functions.len()];
    order.iter().enumerate().for_each(|(position, id)| rank[id.0] = position);

    let classify = |caller: FunctionId, callee: Option<FunctionId>| match callee
        .filter(|&id| is_emitted(&program[id]))
    {
        Some(callee) if callee == caller => Edge::Dropped,
        Some(callee) if release.symbolic_totals || rank[callee.0] < rank[caller.0] => Edge::Known(callee),
        _ => Edge::Unknown,
    };
    let edges_of =
        |id: FunctionId| program[id].calls.iter().map(|call| classify(id, call.direct_callee())).collect();
    let mut size_edges: Vec<Vec<Edge>> = program.ids().map(edges_of).collect();
    let mut flag_edges = size_edges.clone();
    let mut is_certain = true;
    if release.symbolic_totals {
        for edges in flag_edges.iter_mut().filter(|edges| edges.contains(&Edge::Unknown)) {
            edges.iter_mut().filter(|edge| **edge != Edge::Unknown).for_each(|edge| *edge = Edge::Dropped);
        }
        is_certain = break_cycles(&mut size_edges, &order, &rank);
        break_cycles(&mut flag_edges, &order, &rank);
    }

    let mut usage = vec![Usage::default(); program.functions.len()];
    for id in callees_first(&size_edges) {
        add_sizes(program, codegen, id, &size_edges[id.0], &mut usage);
        usage[id.0].exact &= is_certain;
    }
    for id in callees_first(&flag_edges) {
        set_flags(program, id, &flag_edges[id.0], &mut usage);
    }
    let dropped = |&caller: &FunctionId| {
        let edges = size_edges[caller.0].iter().enumerate();
        edges.filter(|(_, edge)| **edge == Edge::Dropped).map(move |(index, _)| CallId { caller, index })
    };
    (usage, order.iter().flat_map(dropped).collect())
}

fn known(edges: &[Vec<Edge>]) -> impl Iterator<Item = (usize, usize)> {
    edges.iter().enumerate().flat_map(|(from, edges)| {
        edges
            .iter()
            .filter_map(move |edge| if let Edge::Known(to) = edge { Some((from, to.0)) } else { None })
    })
}

fn callees_first(edges: &[Vec<Edge>]) -> impl Iterator<Item = FunctionId> + use<> {
    components(edges.len(), known(edges)).into_iter().flatten().map(FunctionId)
}

/// In evaluation order, drops each call whose callee already reaches its caller by the calls kept so far.
///
/// Returns false if a huge tangle made it give up, and drop all calls to earlier members of a cycle.
fn break_cycles(edges: &mut [Vec<Edge>], order: &[FunctionId], rank: &[usize]) -> bool {
    let component = component_numbers(&components(edges.len(), known(edges)));
    let mut steps_left = FREE_STEPS + STEPS_PER_CALL * edges.iter().map(Vec::len).sum::<usize>();
    let mut kept_callers: Vec<Vec<FunctionId>> = vec![Vec::new(); edges.len()];
    let (mut reaches, mut is_callee) = (vec![None; edges.len()], vec![None; edges.len()]);
    for &caller in order {
        let in_cycle = |edge: &Edge| match *edge {
            Edge::Known(callee) if component[callee.0] == component[caller.0] => Some(callee),
            _ => None,
        };
        let earlier =
            edges[caller.0].iter().filter_map(in_cycle).filter(|callee| rank[callee.0] < rank[caller.0]);
        let mut undecided =
            earlier.filter(|callee| is_callee[callee.0].replace(caller) != Some(caller)).count();
        let mut pending = std::collections::VecDeque::from([caller]);
        while let Some(reached) = pending.pop_front().filter(|_| undecided > 0 && steps_left > 0) {
            steps_left = steps_left.saturating_sub(1 + kept_callers[reached.0].len());
            for &other in &kept_callers[reached.0] {
                if reaches[other.0].replace(caller) != Some(caller) {
                    undecided -= usize::from(is_callee[other.0] == Some(caller));
                    pending.push_back(other);
                }
            }
        }
        for edge in &mut edges[caller.0] {
            match in_cycle(edge) {
                Some(callee) if reaches[callee.0] == Some(caller) => *edge = Edge::Dropped,
                Some(callee) if steps_left == 0 && rank[callee.0] < rank[caller.0] => *edge = Edge::Dropped,
                Some(callee) => kept_callers[callee.0].push(caller),
                None => {}
            }
        }
    }
    steps_left > 0
}

/// Whether a call counts as possible recursion: anything but a call to a `norecurse` function.
fn may_recurse(program: &Program, call: CallId) -> bool {
    program[call].direct_callee().is_none_or(|callee| program[callee].norecurse != Some(true))
}

fn add_sizes(program: &Program, codegen: &Codegen, caller: FunctionId, edges: &[Edge], usage: &mut [Usage]) {
    let function = &program[caller];
    let (mut deepest, mut deepest_call, mut deepest_is_guess) = (0, None, false);
    let mut exact = function.frame.size.is_exact();
    for (index, &edge) in edges.iter().enumerate() {
        let call = CallId { caller, index };
        let is_suspect = codegen.release().unmarked_callee_costs_guess
            && may_recurse(program, call)
            && !program[call].is_tail;
        let guess = if edge == Edge::Unknown || is_suspect { codegen.external_call_bytes } else { 0 };
        let callee = if let Edge::Known(callee) = edge { Some(&usage[callee.0]) } else { None };
        let total = callee.map_or(0, |callee| callee.total_bytes);
        exact &= callee.is_none_or(|callee| callee.exact);
        if total.max(guess) > deepest {
            (deepest, deepest_call, deepest_is_guess) = (total.max(guess), Some(call), guess > total);
        }
    }
    let dynamic = if function.has_dynamic_alloca() { codegen.dynamic_alloca_bytes } else { 0 };
    let total_bytes = function.frame.size.bytes().saturating_add(dynamic).saturating_add(deepest);
    usage[caller.0] = Usage { total_bytes, exact, deepest_call, deepest_is_guess, ..Usage::default() };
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
