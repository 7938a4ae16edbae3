//! The functions that kernels reach, from which the page draws every call path.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::shared::text;
use crate::names::display_name;
use crate::needed::StackAnalysis;
use crate::program::{CallId, FrameSize, FunctionId};

/// Of a pointer's targets, those that need most stack are drawn.
const MOST_TARGETS: usize = 32;
/// Any pointer may reach any function. Once this many targets have been weighed, they are only counted.
const MOST_WEIGHED: usize = 5_000_000;

/// Each once, however many kernels share it.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Functions {
    rows: Vec<FunctionRow>,
    #[serde(skip)]
    of_this_unit: FxHashMap<FunctionId, usize>,
    #[serde(skip)]
    weighed: usize,
}

#[derive(Default, Serialize)]
struct FunctionRow {
    name: String,
    frame: u64,
    sign: &'static str,
    needed: u64,
    /// Each callee, and whether it is only reached by tail calls.
    calls: Vec<(usize, bool)>,
    /// The targets of its pointers that are not among those.
    more: usize,
}

/// What to put before a frame's size, or `?` if there is none.
pub fn sign(size: FrameSize) -> &'static str {
    match size {
        FrameSize::Exact(_) => "",
        FrameSize::Estimate(..) => "≈",
        FrameSize::Between { .. } => "≥",
        FrameSize::Unknown => "?",
    }
}

impl Functions {
    pub fn begin_unit(&mut self) {
        self.of_this_unit.clear();
    }

    /// The row of `root`, which is added with all that it calls if it is not there yet.
    pub fn add(&mut self, root: FunctionId, stacks: &StackAnalysis<'_>) -> usize {
        let mut pending = Vec::new();
        let position = self.reserve(root, &mut pending);
        while let Some((id, position)) = pending.pop() {
            let function = &stacks.program[id];
            let mut calls = Vec::new();
            let mut more = 0;
            for (index, call) in function.calls.iter().enumerate() {
                let (callees, left_out) = match call.direct_callee() {
                    Some(callee) => (vec![callee], 0),
                    None => self.largest_targets(CallId { caller: id, index }, stacks),
                };
                more += left_out;
                calls.extend(
                    callees.into_iter().map(|callee| (self.reserve(callee, &mut pending), call.is_tail)),
                );
            }
            calls.sort_unstable();
            calls.dedup_by_key(|&mut (callee, _)| callee);
            self.rows[position] = FunctionRow {
                name: text(display_name(&function.name)),
                frame: function.frame.size.bytes(),
                sign: sign(function.frame.size),
                needed: stacks.needed(id).bytes,
                calls,
                more,
            };
        }
        position
    }

    /// With how many others there are.
    fn largest_targets(&mut self, call: CallId, stacks: &StackAnalysis<'_>) -> (Vec<FunctionId>, usize) {
        let targets = stacks.targets(call).1;
        let count = targets.len();
        self.weighed = self.weighed.saturating_add(count);
        if self.weighed > MOST_WEIGHED {
            return (Vec::new(), count);
        }
        let mut targets = Vec::from_iter(targets);
        targets.sort_by_cached_key(|&target| Reverse(stacks.needed(target).bytes));
        targets.truncate(MOST_TARGETS);
        (targets, count.saturating_sub(MOST_TARGETS))
    }

    fn reserve(&mut self, id: FunctionId, pending: &mut Vec<(FunctionId, usize)>) -> usize {
        *self.of_this_unit.entry(id).or_insert_with(|| {
            pending.push((id, self.rows.len()));
            self.rows.push(FunctionRow::default());
            self.rows.len() - 1
        })
    }
}
