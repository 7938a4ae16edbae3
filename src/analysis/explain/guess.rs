//! The parts of a reported size that the compiler assumed.

use std::iter::successors;

use crate::analysis::Unit;
use crate::names::quoted;
use crate::needed::{CallPath, CauseKind, Hop, StackAnalysis};
use crate::program::{CallId, Figures, FunctionId, Location, Program};
use crate::target::{ASSUMED_ALLOCA_BYTES, ASSUMED_CALL_BYTES};

pub struct Guess {
    pub bytes: u64,
    pub kind: Guessed,
    /// To the callee, or else to the function that calls a pointer or allocates.
    pub path: CallPath,
}

#[derive(Clone, Copy)]
pub enum Guessed {
    Call(CallId),
    DynamicAlloca,
}

impl Guess {
    /// ``the call to `f` ``.
    pub fn what(&self, program: &Program) -> String {
        let name = quoted(&program[self.path.last().function].name);
        match self.kind {
            Guessed::Call(call) if program[call].direct_callee().is_some() => format!("the call to {name}"),
            Guessed::Call(_) => format!("the indirect call in {name}"),
            Guessed::DynamicAlloca => format!("the dynamic alloca in {name}"),
        }
    }

    pub fn location<'a>(&self, program: &'a Program) -> Option<&'a Location> {
        match self.kind {
            Guessed::Call(call) => program[call].location(),
            Guessed::DynamicAlloca => program[self.path.last().function]
                .dynamic_allocas()
                .find_map(|object| object.location.as_ref()),
        }
    }
}

/// The guesses on the path that sets the kernel's reported size.
pub fn guesses(
    unit: &Unit,
    stacks: &StackAnalysis<'_>,
    kernel: FunctionId,
    reported: &Figures,
) -> Vec<Guess> {
    let program = stacks.program;
    let (Some(prediction), Some(codegen)) = (unit.prediction(), unit.codegen()) else {
        return in_machine_code(unit, stacks, kernel, reported).into_iter().collect();
    };
    if codegen.external_call_bytes == 0 && codegen.dynamic_alloca_bytes == 0 {
        return Vec::new();
    }
    let below = |hop: &Hop| {
        let call = prediction[hop.function].counted_call()?;
        Some(Hop { function: program[call].direct_callee()?, call: Some(call) })
    };
    let hops = successors(Some(Hop { function: kernel, call: None }), below);
    let mut path = CallPath { hops: hops.take(stacks.steps_per_kernel()).collect(), omitted: 0 };
    let allocating = path.hops.iter().filter(|hop| program[hop.function].has_dynamic_alloca()).count() as u64;
    let mut guesses = Vec::new();
    if let Some(first) = path.hops.iter().position(|hop| program[hop.function].has_dynamic_alloca()) {
        let path = CallPath { hops: path.hops[..=first].to_vec(), omitted: 0 };
        let bytes = codegen.dynamic_alloca_bytes.saturating_mul(allocating);
        guesses.push(Guess { bytes, kind: Guessed::DynamicAlloca, path });
    }
    let last = &prediction[path.last().function];
    if let Some(call) = last.deepest_call
        && last.deepest_is_guess
    {
        path.hops.extend(program[call].direct_callee().map(|function| Hop { function, call: Some(call) }));
        guesses.push(Guess { bytes: codegen.external_call_bytes, kind: Guessed::Call(call), path });
    }
    guesses.retain(|guess| guess.bytes > 0);
    guesses
}

fn in_machine_code(
    unit: &Unit,
    stacks: &StackAnalysis<'_>,
    kernel: FunctionId,
    reported: &Figures,
) -> Option<Guess> {
    let call_bytes = ASSUMED_CALL_BYTES;
    let alloca_bytes = ASSUMED_ALLOCA_BYTES;
    if !unit.adds_assumed_sizes(reported) {
        return None;
    }
    if let Some((path, call)) = stacks.call_assumed_in(kernel, reported) {
        return Some(Guess { bytes: call_bytes, kind: Guessed::Call(call), path });
    }
    let cause = stacks
        .causes(kernel, reported)
        .list
        .into_iter()
        .find(|cause| cause.kind == CauseKind::DynamicAlloca)?;
    let frames = cause.path.hops.iter().map(|hop| stacks.program[hop.function].frame.size.bytes());
    (reported.scratch_bytes >= frames.fold(alloca_bytes, u64::saturating_add)).then_some(Guess {
        bytes: alloca_bytes,
        kind: Guessed::DynamicAlloca,
        path: cause.path,
    })
}
