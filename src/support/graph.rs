//! Directed graphs on `0..nodes`. Nothing here recurses, so depth costs no stack.

use petgraph::algo::dominators::simple_fast;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

pub type Edge = (usize, usize);

/// The edges of a graph that is given as each node's successors.
pub fn edges<'a>(successors: impl IntoIterator<Item = &'a Vec<usize>>) -> impl Iterator<Item = Edge> {
    successors.into_iter().enumerate().flat_map(|(from, next)| next.iter().map(move |&to| (from, to)))
}

/// Each node's successors.
pub fn successors(nodes: usize, edges: impl IntoIterator<Item = Edge>) -> Vec<Vec<usize>> {
    let mut successors = vec![Vec::new(); nodes];
    edges.into_iter().for_each(|(from, to)| successors[from].push(to));
    successors
}

fn built(nodes: usize, edges: impl IntoIterator<Item = Edge>) -> DiGraph<(), ()> {
    let mut graph = DiGraph::with_capacity(nodes, 0);
    for _ in 0..nodes {
        graph.add_node(());
    }
    for (from, to) in edges {
        graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
    }
    graph
}

/// The nodes that `start` leads to, each before its successors unless a cycle forbids that.
pub fn reverse_postorder(successors: &[Vec<usize>], start: usize) -> Vec<usize> {
    if start >= successors.len() {
        return Vec::new();
    }
    let graph = built(successors.len(), edges(successors));
    let mut order: Vec<usize> =
        DfsPostOrder::new(&graph, NodeIndex::new(start)).iter(&graph).map(NodeIndex::index).collect();
    order.reverse();
    order
}

/// For each node, the last one that all paths to it from `start` pass.
pub fn dominators(nodes: usize, edges: impl IntoIterator<Item = Edge>, start: usize) -> Vec<Option<usize>> {
    let found = simple_fast(&built(nodes, edges), NodeIndex::new(start));
    (0..nodes).map(|node| found.immediate_dominator(NodeIndex::new(node)).map(NodeIndex::index)).collect()
}

/// The strongly connected components, each before those that lead to it.
pub fn components(nodes: usize, edges: impl IntoIterator<Item = Edge>) -> Vec<Vec<usize>> {
    kosaraju_scc(&built(nodes, edges))
        .into_iter()
        .map(|members| members.into_iter().map(NodeIndex::index).collect())
        .collect()
}

/// For each node, the position of its component.
pub fn component_numbers(components: &[Vec<usize>]) -> Vec<usize> {
    let mut numbers = vec![0; components.iter().map(Vec::len).sum()];
    for (number, members) in components.iter().enumerate() {
        members.iter().for_each(|&member| numbers[member] = number);
    }
    numbers
}

/// For each node, whether it can reach itself.
pub fn on_cycles(nodes: usize, edges: impl Iterator<Item = Edge>) -> Vec<bool> {
    let mut on_cycle = vec![false; nodes];
    let components = components(nodes, edges.inspect(|&(from, to)| on_cycle[from] |= from == to));
    for &member in components.iter().filter(|members| members.len() > 1).flatten() {
        on_cycle[member] = true;
    }
    on_cycle
}

/// For each node, whether it is one of `starts` or `next` leads to it from them.
pub fn reached<Next: IntoIterator<Item = usize>>(
    nodes: usize,
    starts: impl IntoIterator<Item = usize>,
    next: impl Fn(usize) -> Next,
) -> Vec<bool> {
    let mut pending = Vec::from_iter(starts);
    let mut reached = vec![false; nodes];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node], true) {
            pending.extend(next(node));
        }
    }
    reached
}

/// Joins into each value those of all the nodes that `edges` lead to from it.
pub fn spread<T: Copy>(values: &mut [T], edges: Vec<Edge>, join: impl Fn(T, T) -> T) {
    let successors = successors(values.len(), edges.iter().copied());
    for members in components(values.len(), edges) {
        let reached = members.iter().flat_map(|member| successors[*member].iter().chain([member]));
        if let Some(joined) = reached.map(|&node| values[node]).reduce(&join) {
            members.into_iter().for_each(|member| values[member] = joined);
        }
    }
}
