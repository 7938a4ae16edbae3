//! The frames of a deepest path, and what is in each.

use std::cmp::Reverse;

use super::words::overallocation;
use crate::needed::{StackAnalysis, Step};
use crate::program::{FrameSize, Function, Location, Placement, StackObject};

pub struct PathFrame<'a> {
    pub function: &'a Function,
    pub step: Step,
    pub called_at: Option<&'a Location>,
    /// False where neither the code nor the user's facts give its size.
    pub is_size_known: bool,
    /// What qualifies its size, and how it is reached.
    pub remarks: Vec<String>,
}

impl<'a> PathFrame<'a> {
    pub(super) fn new(stacks: &StackAnalysis<'a>, step: Step, is_kernel: bool) -> Self {
        let function = &stacks.program[step.function];
        let call = step.call.map(|call| &stacks.program[call]);
        let is_stated = stacks.has_stated_frame(step.function) && !function.frame.size.is_exact();
        let size = match function.frame.size {
            _ if step.leaves_by_tail_call => {
                Some(format!("its {} bytes are freed by a tail call", function.frame.size.bytes()))
            }
            FrameSize::Unknown | FrameSize::Between { .. } if is_stated => Some("by your facts".into()),
            FrameSize::Unknown if !function.is_defined => Some("not defined here".into()),
            FrameSize::Between { least, most: Some(most) } => {
                Some(format!("between {least} and {most} bytes"))
            }
            FrameSize::Between { most: None, .. } => Some("perhaps more than the machine code shows".into()),
            _ => None,
        };
        let route = match call {
            Some(call) if step.is_guess && call.direct_callee().is_some() => Some("called back, by a guess"),
            Some(call) if call.direct_callee().is_some_and(|callee| callee != step.function) => {
                Some("called back")
            }
            _ if step.is_guess => Some("a guessed target of a pointer"),
            Some(call) if call.direct_callee().is_none() => Some("through a pointer"),
            None if !is_kernel => Some("from inline assembly"),
            _ => None,
        };
        let mut remarks = Vec::from_iter(size);
        remarks.extend(route.map(str::to_owned));
        if stacks.cycle_of(step.function).is_some_and(|cycle| cycle.grows) {
            remarks.push("recursive".into());
        }
        Self {
            function,
            step,
            called_at: call.and_then(|call| call.location()),
            is_size_known: function.frame.size != FrameSize::Unknown || is_stated,
            remarks,
        }
    }

    /// With the further levels of a recursion that is entered here.
    pub fn total_bytes(&self) -> u64 {
        self.step.bytes.saturating_add(self.step.repeated_bytes)
    }

    /// The objects that take stack of their own, largest first.
    pub fn objects(&self) -> Vec<&'a StackObject> {
        let takes_stack = |object: &&StackObject| {
            !matches!(object.placement, Placement::Lds { .. } | Placement::Removed | Placement::SharedWith(_))
        };
        let mut objects: Vec<&StackObject> = self.function.objects.iter().filter(takes_stack).collect();
        objects.sort_by_key(|object| Reverse(object.bytes.unwrap_or(u64::MAX)));
        objects
    }

    /// What the frame holds beside its objects, in bytes. The two add up to its size, unless nothing is known of it.
    pub fn overhead(&self) -> Vec<(u64, &'static str)> {
        let frame = self.function.frame.size.bytes();
        let parts = self.function.frame.parts;
        let objects = self.objects();
        let mut overhead = vec![
            (parts.stack_arguments, "arguments"),
            (parts.spills, "spills"),
            (parts.saved_registers, "saved registers"),
            (parts.emergency_slot, "reserved by the compiler"),
        ];
        let explained =
            overhead.iter().map(|&(bytes, _)| bytes).fold(static_bytes(&objects), u64::saturating_add);
        if explained == 0 || frame == 0 {
            return Vec::new();
        }
        let rest = frame.saturating_sub(explained);
        // Each object can be preceded by a gap smaller than the largest alignment, and so can the frame's end.
        let alignment = self.function.objects.iter().map(|object| object.align).fold(16, u64::max);
        let is_padding = rest < alignment.saturating_mul(objects.len() as u64 + 1);
        let has_spills = parts.spills == 0
            && self.function.inspection.as_ref().is_some_and(|code| code.spilled_registers() > 0);
        overhead.push(match (has_spills, is_padding) {
            (true, _) => (rest, "spills, and whatever has no name"),
            (false, true) => (rest, "padding"),
            (false, false) => (rest, "padding or unexplained"),
        });
        overhead.retain(|&(bytes, _)| bytes > 0);
        overhead
    }

    /// What it takes besides its frame and the sizes of its allocas.
    pub fn beyond_frame(&self) -> Option<String> {
        match (self.step.bytes_between, overallocation(self.function)) {
            (0, _) if !self.function.stacks_allocas => None,
            (0, cause) => cause,
            (bytes, Some(cause)) => Some(format!("{bytes}  more, since {cause}")),
            (bytes, None) => Some(format!("{bytes}  in the external code that calls back, by your facts")),
        }
    }
}

/// The bytes of those that lie in the fixed part of a frame.
pub fn static_bytes(objects: &[&StackObject]) -> u64 {
    let in_frame = objects.iter().filter(|object| object.placement == Placement::Frame);
    in_frame.filter_map(|object| object.bytes).fold(0, u64::saturating_add)
}
