//! The LDS variables that each kernel reaches through calls: as a release sees it, and in truth.
//!
//! Upstream: `getTransitiveUsesOfLDS` in `AMDGPUMemoryUtils.cpp`.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::model::inputs::{FunctionScan, Scans};
use crate::program::{Callee, Function, FunctionId, Program, Targets};
use crate::support::graph::{components, successors};
use crate::target::Release;

/// Most functions reach the same variables as one of their callees, and share its set.
type Variables = Arc<FixedBitSet>;

pub struct Reach {
    /// By kernel, in module order: what the release finds.
    pub charged: Vec<Variables>,
    /// What a kernel can reach if indirect calls go to their possible targets.
    pub possible: Vec<Variables>,
    /// By variable: how many kernels are charged for it.
    pub kernel_count: Vec<usize>,
}

impl Reach {
    pub fn of(program: &Program, scans: &Scans, release: &Release) -> Self {
        let mut kernel_count = vec![0; program.lds.len()];
        if program.functions.iter().all(|function| function.is_kernel || function.lds_uses.is_empty()) {
            let none = vec![Variables::default(); program.kernels().count()];
            return Self { charged: none.clone(), possible: none, kernel_count };
        }
        let charged = charged(program, scans, release);
        charged.iter().flat_map(|variables| variables.ones()).for_each(|id| kernel_count[id] += 1);
        Self { charged, possible: possible(program), kernel_count }
    }
}

/// The callees in LLVM's call graph before dead code goes; `None` for what it cannot see through.
fn early_callees(function: &Function, scan: &FunctionScan) -> Vec<Option<FunctionId>> {
    let mut callees: Vec<_> =
        scan.callees_before_cleanup.clone().unwrap_or_else(|| function.visible_callees().collect());
    // The graph takes inline assembly for a call to unknown code.
    if function.ir.has_inline_assembly {
        callees.push(None);
    }
    callees
}

fn charged(program: &Program, scans: &Scans, release: &Release) -> Vec<Variables> {
    let callees: Vec<Vec<Option<FunctionId>>> =
        program.ids().map(|id| early_callees(&program[id], &scans[id])).collect();
    let escapes = |id: &FunctionId| {
        !program[*id].is_kernel && (program[*id].address_taken || !program[*id].ir.aliases.is_empty())
    };
    // One more node stands for all unknown code, and another for what escaped functions name themselves.
    let unknown = callees.len();
    let named = callees.len() + 1;
    let mut edges: Vec<(usize, usize)> = Vec::new();
    for (caller, callees) in callees.iter().enumerate() {
        edges.extend(callees.iter().flatten().map(|callee| (caller, callee.0)));
    }
    if release.lds_through_escaped_callees {
        let calls_out = |id: &FunctionId| {
            let function = &program[*id];
            callees[id.0].contains(&None) || function.ir.may_call_back
        };
        edges.extend(program.ids().filter(calls_out).map(|id| (id.0, unknown)));
        edges.extend(program.ids().filter(escapes).map(|id| (unknown, id.0)));
    } else {
        let calls_pointer = |id: usize| callees[id].contains(&None);
        let is_near = |kernel: &FunctionId| {
            calls_pointer(kernel.0)
                || callees[kernel.0].iter().flatten().any(|callee| calls_pointer(callee.0))
        };
        edges.extend(program.kernels().filter(is_near).map(|kernel| (kernel.0, named)));
    }
    let escaped_uses = program
        .ids()
        .filter(escapes)
        .flat_map(|id| &program[id].lds_uses)
        .map(|variable| (named, variable.0));
    closure(program, named + 1, &edges, escaped_uses)
}

fn possible(program: &Program) -> Vec<Variables> {
    // One more node for each signature stands for the address-taken functions that have it.
    let count = program.functions.len();
    let of_signature = |signature: Option<u32>| count + signature.map_or(0, |number| number as usize + 1);
    let mut edges = Vec::new();
    for (id, function) in program.functions.iter().enumerate() {
        if function.address_taken {
            edges.push((of_signature(function.signature), id));
        }
        for call in &function.calls {
            match &call.callee {
                Callee::Indirect { targets: Targets::All(targets) | Targets::Virtual(targets), .. } => {
                    edges.extend(targets.iter().map(|target| (id, target.0)));
                }
                Callee::Indirect { signature, .. } => edges.push((id, of_signature(*signature))),
                _ => edges.extend(call.direct_callee().map(|callee| (id, callee.0))),
            }
        }
    }
    let nodes = edges.iter().map(|&(from, to)| from.max(to) + 1).fold(count, usize::max);
    closure(program, nodes, &edges, std::iter::empty())
}

/// For each kernel, the variables named by the functions that `edges` lead to from it.
fn closure(
    program: &Program,
    nodes: usize,
    edges: &[(usize, usize)],
    more_uses: impl Iterator<Item = (usize, usize)>,
) -> Vec<Variables> {
    let mut uses = successors(nodes, more_uses);
    let successors = successors(nodes, edges.iter().copied());
    for (id, function) in program.functions.iter().enumerate().filter(|(_, function)| !function.is_kernel) {
        uses[id].extend(function.lds_uses.iter().map(|variable| variable.0));
    }
    let mut reached = vec![Variables::default(); nodes];
    for members in components(nodes, edges.iter().copied()) {
        let mut variables = Variables::default();
        for theirs in members.iter().flat_map(|&member| &successors[member]).map(|&next| &reached[next]) {
            if Arc::ptr_eq(&variables, theirs) || variables.is_subset(theirs) {
                variables = theirs.clone();
            } else if !theirs.is_subset(&variables) {
                Arc::make_mut(&mut variables).union_with(theirs);
            }
        }
        for &variable in members.iter().flat_map(|&member| &uses[member]) {
            if !variables.contains(variable) {
                Arc::make_mut(&mut variables).grow_and_insert(variable);
            }
        }
        members.into_iter().for_each(|member| reached[member] = variables.clone());
    }
    program.kernels().map(|kernel| reached[kernel.0].clone()).collect()
}
