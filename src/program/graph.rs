//! Call-graph cycles, found without recursing on the depth of the graph.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// The strongly connected components of a graph on `0..nodes`, callees before their callers.
pub fn components(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(nodes, 0);
    for _ in 0..nodes {
        graph.add_node(());
    }
    for (from, to) in edges {
        graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
    }
    kosaraju_scc(&graph)
        .into_iter()
        .map(|members| members.into_iter().map(NodeIndex::index).collect())
        .collect()
}

/// Joins into each value those of all the nodes that `edges` lead to from it.
pub fn spread<T: Copy>(values: &mut [T], edges: Vec<(usize, usize)>, join: impl Fn(T, T) -> T) {
    let mut successors = vec![Vec::new(); values.len()];
    edges.iter().for_each(|&(from, to)| successors[from].push(to));
    for members in components(values.len(), edges) {
        let reached = members.iter().flat_map(|member| successors[*member].iter().chain([member]));
        if let Some(joined) = reached.map(|&node| values[node]).reduce(&join) {
            members.into_iter().for_each(|member| values[member] = joined);
        }
    }
}
