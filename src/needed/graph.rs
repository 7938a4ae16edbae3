//! The call graph, with indirect calls resolved.
//!
//! Its first nodes are the functions. Each distinct set of indirect targets is one more node, so that
//! many calls through one large table cost the sum of their sizes and not the product.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Facts;
use crate::names::OPENMP_RUNTIME_PREFIX;
use crate::program::{CallId, Callee, Function, FunctionId, Program, Targets};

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
    /// The sets of a virtual call's candidates. Which of them it reaches is a guess, but it reaches one.
    virtual_sets: FxHashSet<usize>,
    pub unmatched_targets: Vec<String>,
    /// The calls that a constant table lets reach a function which the user's list leaves out.
    pub unlisted_targets: Vec<(CallId, FunctionId)>,
}

impl Graph {
    pub fn new(program: &Program, facts: &Facts) -> Self {
        let functions = program.functions.len();
        let graph = Self {
            functions,
            out: program.functions.iter().map(|function| Vec::with_capacity(function.calls.len())).collect(),
            into: OnceCell::new(),
            resolved: FxHashMap::default(),
            virtual_sets: FxHashSet::default(),
            unmatched_targets: Vec::new(),
            unlisted_targets: Vec::new(),
        };
        let mut builder = Builder {
            program,
            facts,
            graph,
            sets: FxHashMap::default(),
            taken: OnceCell::new(),
            listed: OnceCell::new(),
        };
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

    /// The first function of one set of targets that another lacks. Both are sorted.
    fn first_not_in(&self, set: usize, other: usize) -> Option<FunctionId> {
        let is_lacking =
            |edge: &&Edge| self.out[other].binary_search_by_key(&edge.to, |known| known.to).is_err();
        self.out[set].iter().find(is_lacking).map(|edge| FunctionId(edge.to))
    }

    pub fn is_virtual_set(&self, node: usize) -> bool {
        self.virtual_sets.contains(&node)
    }

    pub fn has_virtual_calls(&self) -> bool {
        !self.virtual_sets.is_empty()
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
    Virtual(&'a [FunctionId]),
    /// An offset in the vtables of compiled code.
    Slot(u32),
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
    /// The functions that each name in the user's lists of targets matches.
    listed: OnceCell<Vec<Vec<FunctionId>>>,
}

impl<'a> Builder<'a> {
    fn add_calls(&mut self, caller: FunctionId) {
        let function = &self.program[caller];

        let stated = if function.calls_pointer() { self.stated_targets(&function.name) } else { None };
        let excess = self.excess(function);
        for (index, call) in function.calls.iter().enumerate() {
            let id = CallId { caller, index };
            let Some(callee) = call.direct_callee() else {
                self.add_pointer_call(id, stated, if call.is_above_alloca { excess } else { 0 });
                continue;
            };
            let to = callee.0;
            let trust = Trust::Direct;
            let is_lifted = call.is_above_alloca && !takes_no_stack(&self.program[callee]);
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

    /// What a constant table holds is reached whatever the user's list, `stated`, says.
    fn add_pointer_call(&mut self, id: CallId, stated: Option<usize>, bytes_between: u64) {
        let call = &self.program[id];
        let Callee::Indirect { signature, targets } = &call.callee else { return };
        let in_table = match targets {
            Targets::All(functions) | Targets::Some(functions) => self.listed_set(functions),
            Targets::Virtual(_) | Targets::Unknown => None,
        };
        let unlisted =
            stated.zip(in_table).and_then(|(stated, in_table)| self.graph.first_not_in(in_table, stated));
        self.graph.unlisted_targets.extend(unlisted.map(|function| (id, function)));
        let resolved = match (stated, targets) {
            (Some(node), _) if unlisted.is_none() => Some((Resolution::Stated, node)),
            (_, Targets::All(_)) => in_table.map(|node| (Resolution::Table, node)),
            (_, Targets::Virtual(functions)) => {
                let node = self.set(SetKey::Virtual(functions), |_| Some(functions.to_vec()));
                node.map(|node| (Resolution::Vtable, node))
            }
            (_, Targets::Some(_) | Targets::Unknown) => {
                let in_slot = call
                    .vtable_slot
                    .and_then(|slot| self.set(SetKey::Slot(slot), |builder| builder.in_slot(slot)));
                match in_slot {
                    Some(node) => Some((Resolution::Vtable, node)),
                    None => self
                        .set(SetKey::Signature(*signature), |builder| builder.address_taken(*signature))
                        .map(|node| (Resolution::AddressTaken, node)),
                }
            }
        };
        self.graph.resolved.extend(resolved.map(|resolved| (id, resolved)));

        let mut nodes = Vec::new();
        if let Some((resolution, node)) = resolved {
            nodes.push((node, if resolution.is_guess() { Trust::Guessed } else { Trust::Listed }));
        }
        for node in [in_table, stated].into_iter().flatten() {
            if !nodes.contains(&(node, Trust::Listed)) {
                nodes.push((node, Trust::Listed));
            }
        }
        for (to, trust) in nodes {
            let edge =
                Edge { from: id.caller.0, to, call: Some(id), is_tail: call.is_tail, trust, bytes_between };
            self.graph.out[id.caller.0].push(edge);
        }
    }

    /// How far the stack pointer moves past a function's dynamic allocas, where its own size does not count that.
    fn excess(&self, function: &Function) -> u64 {
        let factor = if function.stacks_allocas { 1 } else { function.alloca_factor() };
        self.facts.allocated_bytes(function).saturating_mul(factor.saturating_sub(1))
    }

    /// Code that is handed a function may call it. OpenMP's runtime is sure to: that is how a parallel region runs.
    fn add_callbacks(&mut self, caller: FunctionId, excess: u64) {
        let program = self.program;
        let function = &self.program[caller];
        if function.callbacks.is_empty() {
            return;
        }
        let external = function.calls.iter().enumerate().filter_map(|(index, call)| {
            let callee = Some(&program[call.direct_callee()?]).filter(|callee| !callee.is_defined)?;
            let below = if call.is_above_alloca { excess } else { 0 };
            let bytes = self.facts.frame(&callee.name).unwrap_or(0).saturating_add(below);
            Some((runs_regions(&callee.name), bytes, index))
        });
        let Some((is_sure, bytes_between, index)) = external.max() else { return };
        let call = Some(CallId { caller, index });
        let trust = if is_sure { Trust::Listed } else { Trust::Guessed };
        let callable =
            function.callbacks.iter().filter(|&&id| program[id].is_defined && !program[id].is_kernel);
        let edge =
            |to: &FunctionId| Edge { from: caller.0, to: to.0, call, is_tail: false, trust, bytes_between };
        self.graph.out[caller.0].extend(callable.map(edge));
    }

    fn listed_set(&mut self, functions: &'a [FunctionId]) -> Option<usize> {
        self.set(SetKey::Listed(functions), |_| Some(functions.to_vec()))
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

    /// Machine code loads a field that points to a function as it loads a slot, so all such must lie in vtables.
    fn in_slot(&self, slot: u32) -> Option<Vec<FunctionId>> {
        let mut functions = self.address_taken(None)?;
        if functions.iter().any(|&id| self.program[id].vtable_slots.is_empty()) {
            return None;
        }
        functions.retain(|&id| self.program[id].vtable_slots.contains(&slot));
        if functions.is_empty() { None } else { Some(functions) }
    }

    /// A list with a name that matches nothing is not used: leaving a target out would understate the need.
    fn stated_targets(&mut self, caller: &str) -> Option<usize> {
        let program = self.program;
        let facts = self.facts;
        let (entries, lists): (Vec<usize>, Vec<_>) = facts.targets.matching(caller).unzip();
        if entries.is_empty() {
            return None;
        }
        self.set(SetKey::Stated(entries), |builder| {
            let listed = builder.listed.get_or_init(|| facts.targets.functions_by_name(program));
            let mut targets = Vec::new();
            let mut all_match = true;
            for name in lists.into_iter().cloned().flatten() {
                targets.extend(&listed[name]);
                if listed[name].is_empty() {
                    builder.graph.unmatched_targets.push(facts.targets.name(name).to_owned());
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
            let is_virtual = match key {
                SetKey::Virtual(_) | SetKey::Slot(_) => true,
                // Machine code that hides the slot may still have nothing else to point to.
                SetKey::Signature(_) => members.iter().all(|&id| !self.program[id].vtable_slots.is_empty()),
                SetKey::Listed(_) | SetKey::Stated(_) => false,
            };
            if is_virtual {
                self.graph.virtual_sets.insert(from);
            }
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

fn takes_no_stack(function: &Function) -> bool {
    function.is_defined
        && function.frame.size.is_zero()
        && function.calls.is_empty()
        && !function.has_dynamic_alloca()
}

/// Whether this function of OpenMP's runtime calls what it is handed: a parallel region, or the body of a loop.
fn runs_regions(name: &str) -> bool {
    name.strip_prefix(OPENMP_RUNTIME_PREFIX)
        .is_some_and(|rest| rest.starts_with("parallel") || rest.contains("_loop_"))
}
