//! The call graph, with indirect calls resolved.
//!
//! Its first nodes are the functions. Each distinct set of indirect targets is one more node, so that
//! many calls through one large table cost the sum of their sizes and not the product.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Facts;
use crate::program::{CallId, Callee, Function, FunctionId, Program};
use crate::symbol::NameGlob;

/// How sure an edge is, from most to least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// The back end sees it too.
    Direct,
    /// From a table, inline assembly or the user's facts.
    Listed,
    Guessed,
}

/// Where an indirect call's targets come from, from most to least certain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// The user's facts.
    Stated,
    /// Constants and constant tables.
    Table,
    /// A guess: every function of the call's type in that slot of any vtable, whatever its class.
    Vtable,
    /// A guess: every function of the call's type whose address is taken.
    AddressTaken,
    Unknown,
}

impl Resolution {
    pub fn is_guess(self) -> bool {
        matches!(self, Self::Vtable | Self::AddressTaken)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    /// `None` out of a set of targets, and for a call in inline assembly.
    pub call: Option<CallId>,
    pub is_tail: bool,
    pub trust: Trust,
    /// What lies between the two frames: overallocation, and for a callback the code that calls it.
    pub bytes_between: u64,
}

pub(super) struct Graph {
    functions: usize,
    out: Vec<Vec<Edge>>,
    /// Each edge as its source and its position there, by target.
    into: OnceCell<Vec<Vec<(u32, u32)>>>,
    /// The indirect calls that have targets, and the node that holds those.
    resolved: FxHashMap<CallId, (Resolution, usize)>,
    pub unmatched_targets: Vec<String>,
}

impl Graph {
    pub fn new(program: &Program, facts: &Facts) -> Self {
        let functions = program.functions.len();
        let graph = Self {
            functions,
            out: program.functions.iter().map(|function| Vec::with_capacity(function.calls.len())).collect(),
            into: OnceCell::new(),
            resolved: FxHashMap::default(),
            unmatched_targets: Vec::new(),
        };
        let mut builder =
            Builder { program, facts, graph, sets: FxHashMap::default(), taken: OnceCell::new() };
        program.ids().for_each(|function| builder.add_calls(function));
        builder.graph.unmatched_targets.sort();
        builder.graph.unmatched_targets.dedup();
        builder.graph
    }

    pub fn nodes(&self) -> usize {
        self.out.len()
    }

    /// `None` for a set of targets.
    pub fn function(&self, node: usize) -> Option<FunctionId> {
        (node < self.functions).then_some(FunctionId(node))
    }

    pub fn edges(&self, node: usize, trust: Trust) -> impl Iterator<Item = &Edge> {
        self.out[node].iter().filter(move |edge| edge.trust <= trust)
    }

    pub fn edges_into(&self, node: usize, trust: Trust) -> impl Iterator<Item = &Edge> {
        let into = self.into.get_or_init(|| {
            let mut into = vec![Vec::new(); self.nodes()];
            for (from, edges) in (0..).zip(&self.out) {
                (0..).zip(edges).for_each(|(position, edge)| into[edge.to].push((from, position)));
            }
            into
        });
        let edges = into[node].iter().map(|&(from, position)| &self.out[from as usize][position as usize]);
        edges.filter(move |edge| edge.trust <= trust)
    }

    pub fn has_guesses(&self) -> bool {
        self.out.iter().flatten().any(|edge| edge.trust == Trust::Guessed)
    }

    pub fn targets(&self, call: CallId) -> (Resolution, impl ExactSizeIterator<Item = FunctionId>) {
        let (resolution, edges) = match self.resolved.get(&call) {
            Some(&(resolution, node)) => (resolution, self.out[node].as_slice()),
            None => (Resolution::Unknown, [].as_slice()),
        };
        (resolution, edges.iter().map(|edge| FunctionId(edge.to)))
    }
}

/// What identifies a set of targets.
#[derive(PartialEq, Eq, Hash)]
enum SetKey<'a> {
    Listed(&'a [FunctionId]),
    /// The positions of the entries of `facts.targets` that apply.
    Stated(Vec<usize>),
    Signature(Option<u32>),
}

struct Builder<'a> {
    program: &'a Program,
    facts: &'a Facts,
    graph: Graph,
    /// `None` where the set turned out to be of no use.
    sets: FxHashMap<SetKey<'a>, Option<usize>>,
    /// The address-taken functions, by signature.
    taken: OnceCell<FxHashMap<Option<u32>, Vec<FunctionId>>>,
}

impl<'a> Builder<'a> {
    fn add_calls(&mut self, caller: FunctionId) {
        let function = &self.program[caller];

        let stated = if function.calls_pointer() { self.stated_targets(&function.name) } else { None };
        let excess = self.excess(function);
        for (index, call) in function.calls.iter().enumerate() {
            let id = CallId { caller, index };
            let (to, trust) = match call.direct_callee() {
                Some(callee) => (callee.0, Trust::Direct),
                None => {
                    let stated = stated.map(|node| (Resolution::Stated, node));
                    let Some((resolution, node)) = stated.or_else(|| self.resolve(&call.callee)) else {
                        continue;
                    };
                    self.graph.resolved.insert(id, (resolution, node));
                    (node, if resolution.is_guess() { Trust::Guessed } else { Trust::Listed })
                }
            };
            let takes_no_stack = |callee: &Function| {
                callee.is_defined
                    && callee.frame.size.is_zero()
                    && callee.calls.is_empty()
                    && !callee.has_dynamic_alloca()
            };
            let is_lifted = call.is_above_alloca
                && !call.direct_callee().is_some_and(|id| takes_no_stack(&self.program[id]));
            let bytes_between = if is_lifted { excess } else { 0 };
            let edge =
                Edge { from: caller.0, to, call: Some(id), is_tail: call.is_tail, trust, bytes_between };
            self.graph.out[caller.0].push(edge);
        }
        let hidden = function.assembly_calls.iter().filter_map(|call| call.callee);
        let edge = |to: FunctionId| Edge {
            from: caller.0,
            to: to.0,
            call: None,
            is_tail: false,
            trust: Trust::Listed,
            bytes_between: 0,
        };
        self.graph.out[caller.0].extend(hidden.map(edge));
        self.add_callbacks(caller, excess);
    }

    /// How far the stack pointer moves past a function's dynamic allocas, where its own size does not count that.
    fn excess(&self, function: &Function) -> u64 {
        let factor = if function.stacks_allocas { 1 } else { function.alloca_factor() };
        self.facts.allocated_bytes(function).saturating_mul(factor.saturating_sub(1))
    }

    /// Code that is handed a function is taken to call it, as OpenMP's runtime does a parallel region.
    fn add_callbacks(&mut self, caller: FunctionId, excess: u64) {
        let (program, function) = (self.program, &self.program[caller]);
        if function.callbacks.is_empty() {
            return;
        }
        let external = function.calls.iter().enumerate().filter_map(|(index, call)| {
            let callee = Some(&program[call.direct_callee()?]).filter(|callee| !callee.is_defined)?;
            let below = if call.is_above_alloca { excess } else { 0 };
            Some((self.facts.frame(&callee.name).unwrap_or(0).saturating_add(below), index))
        });
        let Some((bytes_between, index)) = external.max() else { return };
        let (call, trust) = (Some(CallId { caller, index }), Trust::Guessed);
        let callable =
            function.callbacks.iter().filter(|&&id| program[id].is_defined && !program[id].is_kernel);
        let edge =
            |to: &FunctionId| Edge { from: caller.0, to: to.0, call, is_tail: false, trust, bytes_between };
        self.graph.out[caller.0].extend(callable.map(edge));
    }

    fn resolve(&mut self, callee: &'a Callee) -> Option<(Resolution, usize)> {
        let Callee::Indirect { signature, targets, virtual_targets } = callee else { return None };
        let mut listed =
            |targets: &'a [FunctionId]| self.set(SetKey::Listed(targets), |_| Some(targets.to_vec()));
        if let Some(targets) = targets {
            return Some((Resolution::Table, listed(targets)?));
        }
        if let Some(targets) = virtual_targets.as_deref().filter(|targets| !targets.is_empty()) {
            return Some((Resolution::Vtable, listed(targets)?));
        }
        let node = self.set(SetKey::Signature(*signature), |builder| builder.address_taken(*signature))?;
        Some((Resolution::AddressTaken, node))
    }

    fn address_taken(&self, signature: Option<u32>) -> Option<Vec<FunctionId>> {
        let program = self.program;
        let all = || program.ids().filter(|&id| program[id].address_taken && !program[id].is_kernel);
        if signature.is_none() {
            return Some(all().collect()).filter(|found: &Vec<_>| !found.is_empty());
        }
        let taken = self.taken.get_or_init(|| {
            let mut taken: FxHashMap<_, Vec<_>> = FxHashMap::default();
            all().for_each(|id| taken.entry(program[id].signature).or_default().push(id));
            taken
        });
        taken.get(&signature).cloned()
    }

    /// A list with a name that matches nothing is not used: leaving a target out would understate the need.
    fn stated_targets(&mut self, caller: &str) -> Option<usize> {
        let (entries, lists): (Vec<usize>, Vec<&Vec<NameGlob>>) = self.facts.targets.matching(caller).unzip();
        if entries.is_empty() {
            return None;
        }
        self.set(SetKey::Stated(entries), |builder| {
            let program = builder.program;
            let (mut targets, mut all_match) = (Vec::new(), true);
            for glob in lists.into_iter().flatten() {
                let before = targets.len();
                targets.extend(
                    program.ids().filter(|&id| !program[id].is_kernel && glob.matches(&program[id].name)),
                );
                if targets.len() == before {
                    builder.graph.unmatched_targets.push(glob.as_str().to_owned());
                    all_match = false;
                }
            }
            targets.sort();
            targets.dedup();
            all_match.then_some(targets)
        })
    }

    fn set(
        &mut self,
        key: SetKey<'a>,
        members: impl FnOnce(&mut Self) -> Option<Vec<FunctionId>>,
    ) -> Option<usize> {
        if let Some(&node) = self.sets.get(&key) {
            return node;
        }
        let node = members(self).map(|members| {
            let from = self.graph.nodes();
            let edge = |to: FunctionId| Edge {
                from,
                to: to.0,
                call: None,
                is_tail: true,
                trust: Trust::Direct,
                bytes_between: 0,
            };
            self.graph.out.push(members.into_iter().map(edge).collect());
            from
        });
        self.sets.insert(key, node);
        node
    }
}
