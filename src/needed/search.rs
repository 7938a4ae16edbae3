//! Which of some marked functions each kernel reaches, and by what path.

use std::collections::VecDeque;
use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Edge, Trust};
use super::{CallPath, Hop, StackAnalysis};
use crate::program::{CallId, FunctionId};

/// One walk backwards from all marked functions, which then serves every kernel.
pub struct Search {
    trust: Trust,
    /// For the nodes that reach a marked function. Usually there are few.
    nearest: FxHashMap<usize, Nearest>,
}

#[derive(Clone, Copy)]
struct Nearest {
    mark: FunctionId,
    /// The call that enters `mark`.
    last: Option<Edge>,
    /// `None` at a marked function.
    next: Option<Edge>,
    calls_away: usize,
}

impl Search {
    /// Whether `function` is marked or calls, however indirectly, one that is.
    pub fn reaches(&self, function: FunctionId) -> bool {
        self.nearest.contains_key(&function.0)
    }
}

impl StackAnalysis<'_> {
    /// Prepares to find the functions for which `marked` holds, along edges at least as sure as `trust`.
    pub fn search(&self, trust: Trust, marked: impl Fn(FunctionId) -> bool) -> Search {
        self.search_along(trust, |_| true, marked)
    }

    /// Prepares a search along only the calls that `follows` accepts. It serves [`Self::nearest`] alone.
    pub fn search_along(
        &self,
        trust: Trust,
        follows: impl Fn(CallId) -> bool,
        marked: impl Fn(FunctionId) -> bool,
    ) -> Search {
        let marks = self.program.ids().filter(|&id| marked(id));
        let mut queue: VecDeque<(usize, Nearest)> =
            marks.map(|mark| (mark.0, Nearest { mark, last: None, next: None, calls_away: 0 })).collect();
        let mut nearest: FxHashMap<usize, Nearest> = queue.iter().copied().collect();
        while let Some((node, below)) = queue.pop_front() {
            for &edge in self.graph.edges_into(node, trust).filter(|edge| edge.call.is_none_or(&follows)) {
                nearest.entry(edge.from).or_insert_with(|| {
                    let is_call = self.graph.function(edge.from).is_some();
                    let above = Nearest {
                        mark: below.mark,
                        last: below.last.or(is_call.then_some(edge)),
                        next: Some(edge),
                        calls_away: below.calls_away + usize::from(is_call),
                    };
                    queue.push_back((edge.from, above));
                    above
                });
            }
        }
        Search { trust, nearest }
    }

    /// The shortest path from `kernel` to a marked function.
    pub fn nearest(&self, search: &Search, kernel: FunctionId) -> Option<CallPath> {
        let start = search.nearest.get(&kernel.0)?;
        let edges = successors(start.next, |edge| search.nearest[&edge.to].next);
        let mut path = CallPath::along(&self.graph, kernel, edges.take(self.steps_per_kernel));
        if path.last().function != start.mark {
            path.omitted = start.calls_away.saturating_sub(path.hops.len());
            path.hops.push(Hop { function: start.mark, call: start.last.and_then(|edge| edge.call) });
        }
        Some(path)
    }

    /// A shortest path to each marked function that `kernel` reaches, nearest first, and whether
    /// those are all. In a huge program the list is cut short, but never to nothing.
    pub fn all(&self, search: &Search, kernel: FunctionId) -> (Vec<CallPath>, bool) {
        if !search.reaches(kernel) {
            return (Vec::new(), true);
        }
        let mut paths = Vec::new();
        let complete = self.collect(search, kernel, &mut paths).is_some();
        if paths.is_empty() {
            paths.extend(self.nearest(search, kernel));
        }
        (paths, complete)
    }

    /// `None` if it runs out of steps.
    fn collect(&self, search: &Search, kernel: FunctionId, paths: &mut Vec<CallPath>) -> Option<()> {
        let mut steps = self.steps_per_kernel;
        let mut calls = self.calls_per_kernel();
        let mut entered_by: FxHashMap<usize, Option<Edge>> = FxHashMap::from_iter([(kernel.0, None)]);
        let mut queue = VecDeque::from([kernel.0]);
        while let Some(node) = queue.pop_front() {
            if search.nearest[&node].next.is_none() {
                let edges: Vec<Edge> = successors(entered_by[&node], |edge| entered_by[&edge.from]).collect();
                steps = steps.checked_sub(edges.len())?;
                paths.push(CallPath::along(&self.graph, kernel, edges.into_iter().rev()));
            }
            for &edge in self.graph.edges(node, search.trust) {
                calls = calls.checked_sub(1)?;
                if search.nearest.contains_key(&edge.to) {
                    entered_by.entry(edge.to).or_insert_with(|| {
                        queue.push_back(edge.to);
                        Some(edge)
                    });
                }
            }
        }
        Some(())
    }
}

/// A function, or a set of functions that pointers can reach.
pub struct Node {
    pub id: usize,
    pub function: Option<FunctionId>,
    pub links: Vec<Link>,
}

pub struct Link {
    pub to: usize,
    pub call: Option<CallId>,
    pub trust: Trust,
}

impl StackAnalysis<'_> {
    /// Everything that `kernels` can reach, each once.
    pub fn reached_from(&self, kernels: &[FunctionId]) -> impl Iterator<Item = Node> {
        let mut open: VecDeque<usize> = kernels.iter().map(|kernel| kernel.0).collect();
        let mut seen: FxHashSet<usize> = open.iter().copied().collect();
        std::iter::from_fn(move || {
            let id = open.pop_front()?;
            let edges = self.graph.edges(id, Trust::Guessed);
            let links: Vec<Link> =
                edges.map(|edge| Link { to: edge.to, call: edge.call, trust: edge.trust }).collect();
            open.extend(links.iter().map(|link| link.to).filter(|&to| seen.insert(to)));
            Some(Node { id, function: self.graph.function(id), links })
        })
    }
}
