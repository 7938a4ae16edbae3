//! Finds the callees that the linker may have put in the place of those that the compiler counted.
//!
//! A strong definition that replaces a weak one keeps no trace of it in its symbol.

use super::graph::Graph;
use crate::program::{FrameSize, Linkage};

/// Under kernels with a fixed stack, a callee that may be from another module becomes
/// [`Linkage::Merged`], and one whose frame cannot have been counted [`Linkage::Replaceable`].
pub fn mark(graph: &mut Graph<'_>) {
    if !graph.joins_modules {
        return;
    }
    // The least that any kernel's total leaves for each function.
    let mut room: Vec<Option<u64>> = vec![None; graph.findings.len()];
    for &(id, kernel) in &graph.kernels {
        room[id.0] =
            if kernel.figures.has_dynamic_stack() { None } else { Some(kernel.figures.scratch_bytes) };
    }
    for &id in graph.order.iter().rev() {
        let Some(own_room) = room[id.0] else { continue };
        let left = own_room.saturating_sub(graph.program[id].frame.size.bytes());
        for callee in graph.program[id].direct_callees() {
            room[callee.0] = Some(room[callee.0].map_or(left, |known| known.min(left)));
        }
        let function = &mut graph.program[id];
        let findings = &graph.findings[id.0];
        if function.is_kernel || !function.is_defined || findings.obstacle.is_some() {
            continue;
        }
        if own_room == 0 && matches!(function.frame.size, FrameSize::Between { least: 0, most: None }) {
            function.linkage = Linkage::Replaceable;
        } else if !findings.seen_by_callers && function.linkage != Linkage::Replaceable {
            function.linkage = Linkage::Merged;
        }
    }
}
