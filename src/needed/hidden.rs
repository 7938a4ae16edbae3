//! The frames that machine code neither shows nor bounds: those of optimized leaves that no descriptor counts.

use std::collections::BTreeSet;

use super::{Search, StackAnalysis, Trust};
use crate::program::{FrameSize, FunctionId};

pub struct HiddenFrames<'a> {
    stacks: &'a StackAnalysis<'a>,
    search: Search,
}

impl<'a> HiddenFrames<'a> {
    pub fn of(stacks: &'a StackAnalysis<'a>) -> Self {
        let is_hidden = |id: FunctionId| {
            let function = &stacks.program[id];
            matches!(function.frame.size, FrameSize::Between { most: None, .. }) && function.digest.is_some()
        };
        Self { stacks, search: stacks.search(Trust::Guessed, is_hidden) }
    }

    /// One hash of the code of all that `kernel` can reach, if it reaches any. Their order does not matter.
    pub fn digest_below(&self, kernel: FunctionId) -> Option<u32> {
        let (paths, _) = self.stacks.all(&self.search, kernel);
        let digests = paths.iter().filter_map(|path| self.stacks.program[path.last().function].digest);
        BTreeSet::from_iter(digests).into_iter().reduce(u32::wrapping_add)
    }
}
