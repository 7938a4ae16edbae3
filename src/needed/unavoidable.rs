//! The stack that a function needs whichever candidates its virtual calls reach, and however its frames come out.

use super::graph::{Graph, Trust};
use super::node::Depths;
use crate::program::Program;

/// By node. `known` and `guessed` are the depths without and with guessed targets.
///
/// Callees come first, and a call to a node that is still to come is left out, so no path repeats a function.
pub(super) fn bytes(program: &Program, graph: &Graph, known: &Depths, guessed: &Depths) -> Vec<u64> {
    let mut order = Vec::from_iter(0..graph.nodes());
    order.sort_by_key(|&node| {
        (guessed.nodes[node].component, graph.is_virtual_set(node), known.nodes[node].component)
    });
    let mut least = vec![0_u64; graph.nodes()];
    for node in order {
        let edges = graph.edges(node, Trust::Guessed);
        if graph.is_virtual_set(node) {
            least[node] = edges.map(|edge| least[edge.to]).min().unwrap_or(0);
            continue;
        }
        let mut depth = known.nodes[node];
        if let Some(function) = graph.function(node) {
            depth.own_bytes =
                depth.own_bytes.saturating_sub(program[function].frame.size.possible_shortfall());
        }
        let sure = edges.filter(|edge| edge.trust < Trust::Guessed || graph.is_virtual_set(edge.to));
        let through_calls = sure.map(|edge| depth.held_during(edge).saturating_add(least[edge.to]));
        least[node] = through_calls.fold(depth.own_bytes, u64::max);
    }
    least
}
