//! The layout of a block of LDS variables.
//!
//! Upstream: `createLDSVariableReplacement`, `superAlignLDSGlobals` and `performOptimizedStructLayout`.

use std::collections::BTreeMap;

use crate::program::{LdsId, LdsVariable, Program, place};

pub struct Block {
    pub bytes: u64,
    align: u64,
}

impl Block {
    /// Where it ends if it is placed at or after `start`.
    pub fn after(&self, start: u64) -> u64 {
        place(start, self.bytes, self.align)
    }
}

/// A variable is aligned for the widest access that could cover it.
fn raised_align(variable: &LdsVariable) -> u64 {
    variable.align.max(variable.bytes.next_power_of_two().min(16))
}

/// Repeatedly places the variable that can start lowest; of several, the most aligned, then the largest.
pub fn packed(program: &Program, variables: &[LdsId]) -> Block {
    let mut sizes_by_align: BTreeMap<u64, Vec<u64>> = BTreeMap::new();
    for &id in variables {
        sizes_by_align.entry(raised_align(&program[id])).or_default().push(program[id].bytes);
    }
    sizes_by_align.values_mut().for_each(|sizes| sizes.sort_unstable());
    let align = sizes_by_align.keys().next_back().copied().unwrap_or(1);
    let mut end: u64 = 0;
    loop {
        let waiting = sizes_by_align.iter_mut().rev().filter(|(_, sizes)| !sizes.is_empty());
        let Some((&align, sizes)) = waiting.min_by_key(|(align, _)| end.next_multiple_of(**align)) else {
            break;
        };
        end = place(end, sizes.pop().unwrap_or(0), align);
    }
    let type_align = variables.iter().map(|&id| program[id].type_align).max().unwrap_or(1);
    Block { bytes: end.next_multiple_of(type_align), align }
}

/// Before LDS lowering existed, each variable followed the last at its own alignment.
pub fn in_order(program: &Program, variables: &[LdsId]) -> u64 {
    variables.iter().fold(0, |end, &id| place(end, program[id].bytes, program[id].align))
}
