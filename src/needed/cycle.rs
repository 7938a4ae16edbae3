//! Depths within a recursion: one level of it, or as many as the user states.
//!
//! The longest path that repeats no function is too costly to find in general. A depth-first walk
//! that ignores the calls back into itself gives one such path, which is the longest in a simple ring.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Edge, Graph};
use super::node::{Cycle, Deepest, Depths, MOST_MEMBERS_WALKED_APART, Uncertainty};

/// Sets the depth of each of `members`, which are one component, and adds to their `uncertainty`.
pub(super) fn evaluate(
    depths: &mut Depths,
    graph: &Graph,
    members: &[usize],
    stated: impl Fn(usize) -> Option<u64>,
    uncertainty: &mut Uncertainty,
) -> Cycle {
    let component = depths.nodes[members[0]].component;
    let mut edges = members.iter().flat_map(|&member| graph.edges(member, depths.trust));
    let grows = edges.any(|edge| !edge.is_tail && depths.nodes[edge.to].component == component);
    let limits: FxHashMap<usize, u64> =
        members.iter().filter_map(|&member| Some((member, stated(member)?))).collect();
    let limited = (grows && !limits.is_empty())
        .then(|| Walk::new(depths, graph, members, |node| limits.contains_key(&node)))
        .filter(|walk| !walk.has_other_cycle);
    let cycle = match limited {
        Some(walk) => {
            // With several limits, not every mix of levels that they allow need be possible.
            uncertainty.approximate |= limits.len() > 1;
            with_limits(depths, graph, &walk, &limits)
        }
        None => {
            uncertainty.unbounded |= grows;
            Cycle { grows, ..once_round(depths, graph, members, grows) }
        }
    };
    for &member in members {
        depths.nodes[member].bytes_through_cycle = Some(depths.nodes[member].bytes);
    }
    cycle
}

fn once_round(depths: &mut Depths, graph: &Graph, members: &[usize], grows: bool) -> Cycle {
    let first = members[0];
    let walk = Walk::new(depths, graph, &[first], |node| node == first);
    let mut costliest = walk.trip(graph, first);
    if members.len() > MOST_MEMBERS_WALKED_APART {
        // In a loop of tail calls every member reaches the deepest at no cost.
        walk.record(
            depths,
            |_, reached| if grows { reached.out.bytes } else { walk.reached[&first].out.bytes },
        );
        return costliest;
    }
    for &entry in members {
        let walk = Walk::new(depths, graph, &[entry], |node| node == entry);
        let next = |node| walk.reached.get(&node).and_then(|reached| reached.out.next);
        depths.routes.insert(entry, std::iter::successors(next(entry), |edge| next(edge.to)).collect());
        depths.nodes[entry].bytes = walk.reached[&entry].out.bytes;
        let trip = walk.trip(graph, entry);
        if trip.level_bytes > costliest.level_bytes {
            costliest = trip;
        }
    }
    costliest
}

/// Every level but the last goes round to a limited function; the last goes as deep as it can.
fn with_limits(depths: &mut Depths, graph: &Graph, walk: &Walk, limits: &FxHashMap<usize, u64>) -> Cycle {
    let level = |head: usize| walk.reached[&head].round.map_or(0, |round| round.bytes);
    let levels = |head: usize, count: u64| u128::from(level(head)) * u128::from(count);
    let all_levels = limits.iter().map(|(&head, &count)| levels(head, count)).fold(0, u128::saturating_add);
    let ending_in =
        |&head: &usize| (all_levels - levels(head, 1)).saturating_add(walk.reached[&head].out.bytes.into());
    let from_head = u64::try_from(limits.keys().map(ending_in).max().unwrap_or(0)).unwrap_or(u64::MAX);
    walk.record(depths, |node, reached| match reached.round {
        _ if limits.contains_key(&node) => from_head,
        Some(round) => reached.out.bytes.max(round.bytes.saturating_add(from_head)),
        None => reached.out.bytes,
    });
    let head = limits.keys().copied().max_by_key(|&head| (level(head), head)).unwrap_or_default();
    Cycle { stated_depth: limits.get(&head).copied(), ..walk.trip(graph, head) }
}

/// A component, made acyclic by cutting the calls into its *heads* and any other that leads back.
struct Walk {
    reached: FxHashMap<usize, Reached>,
    /// Whether there is a way round that passes no head.
    has_other_cycle: bool,
}

#[derive(Clone, Copy)]
struct Reached {
    is_head: bool,
    /// The deepest path that enters no head.
    out: Deepest,
    /// The costliest path up to the call of a head.
    round: Option<Deepest>,
}

impl Walk {
    fn new(depths: &Depths, graph: &Graph, roots: &[usize], is_head: impl Fn(usize) -> bool) -> Self {
        let mut walk = Self { reached: FxHashMap::default(), has_other_cycle: false };
        let inside = |edge: &Edge| depths.nodes[edge.to].component == depths.nodes[edge.from].component;
        let mut entered = FxHashSet::default();
        for &root in roots {
            let mut stack =
                Vec::from_iter(entered.insert(root).then(|| (root, graph.edges(root, depths.trust))));
            while let Some((node, edges)) = stack.last_mut() {
                let node = *node;
                match edges.find(|edge| inside(edge) && !is_head(edge.to) && entered.insert(edge.to)) {
                    Some(edge) => stack.push((edge.to, graph.edges(edge.to, depths.trust))),
                    None => {
                        walk.finish(depths, graph, node, &is_head);
                        stack.pop();
                    }
                }
            }
        }
        walk
    }

    fn finish(&mut self, depths: &Depths, graph: &Graph, node: usize, is_head: impl Fn(usize) -> bool) {
        let depth = &depths.nodes[node];
        let mut out = Deepest { bytes: depth.own_bytes, next: None };
        let mut round: Option<Deepest> = None;
        for edge in graph.edges(node, depths.trust) {
            let held = depth.held_during(edge);
            let (out_below, round_below) = if depths.nodes[edge.to].component != depth.component {
                (Some(depths.nodes[edge.to].bytes), None)
            } else if is_head(edge.to) {
                (None, Some(0))
            } else if let Some(below) = self.reached.get(&edge.to) {
                (Some(below.out.bytes), below.round.map(|round| round.bytes))
            } else {
                self.has_other_cycle = true;
                continue;
            };
            if let Some(bytes) = out_below {
                out.offer(held.saturating_add(bytes), edge);
            }
            if let Some(bytes) = round_below {
                round.get_or_insert(Deepest { bytes: 0, next: None }).offer(held.saturating_add(bytes), edge);
            }
        }
        self.reached.insert(node, Reached { is_head: is_head(node), out, round });
    }

    fn record(&self, depths: &mut Depths, total: impl Fn(usize, &Reached) -> u64) {
        for (&node, reached) in &self.reached {
            let depth = &mut depths.nodes[node];
            depth.bytes = total(node, reached);
            depth.repeated_bytes = depth.bytes.saturating_sub(reached.out.bytes);
            depth.next = reached.out.next;
        }
    }

    fn trip(&self, graph: &Graph, head: usize) -> Cycle {
        let next =
            |node: &usize| Some(self.reached[node].round?.next?.to).filter(|to| !self.reached[to].is_head);
        Cycle {
            trip: std::iter::successors(Some(head), next).filter_map(|node| graph.function(node)).collect(),
            level_bytes: self.reached[&head].round.map_or(0, |round| round.bytes),
            grows: true,
            stated_depth: None,
        }
    }
}
