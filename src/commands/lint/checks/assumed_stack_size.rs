//! Part of the reported size is the compiler's guess for what it cannot bound.

use crate::analysis::explain::guess::{Guess, Guessed, guesses};
use crate::analysis::explain::words::{amount, device_total};
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::model::{MissedTailCall, Prediction};
use crate::names::quoted;
use crate::program::Program;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_graph(|subject, stacks, kernel| {
        let program = stacks.program;
        let guesses = guesses(context.unit, stacks, kernel, subject.reported);
        let largest = guesses.iter().max_by_key(|guess| guess.bytes)?;
        let total = guesses.iter().map(|guess| guess.bytes).fold(0, u64::saturating_add);
        let scratch = subject.reported.scratch_bytes;
        let what = largest.what(program);
        let more = if guesses.len() > 1 { ", and for dynamic allocas" } else { "" };
        let are = if context.unit.codegen().is_some() { "are" } else { "appear to be" };
        let draft = Draft::new(format!(
            "{total} of its {scratch} bytes of scratch {are} the compiler's guess for {what}{more}"
        ))
        .along(program, &largest.path)
        .at(largest.location(program), format!("assumed to take {} bytes", largest.bytes))
        .note(format!("the kernel needs {}", amount(subject.kernel.needed)))
        .notes(context.device_scratch(subject).map(|total| format!("it is given {}", device_total(&total))))
        .notes(
            context.unit.prediction().and_then(|prediction| tail_call_advice(program, prediction, largest)),
        );
        let remedy = match largest.kind {
            Guessed::Call(_) => {
                "remove the cause that `scratchlint why` names, or set the guess with `-mllvm \
                 -amdgpu-assume-external-call-stack-size=N` (under `-fgpu-rdc`, when linking)"
            }
            Guessed::DynamicAlloca => {
                "give the alloca a fixed size in the entry block, or set the guess with `-mllvm \
                 -amdgpu-assume-dynamic-stack-object-size=N` (under `-fgpu-rdc`, when linking)"
            }
        };
        // What a tail call would do differs from caller to caller, but a kernel can make none.
        let culprit = match largest.kind {
            Guessed::Call(call) if call.caller != kernel => call.caller,
            _ => largest.path.last().function,
        };
        Some(draft.remedy(remedy).about(&program[culprit].name).weight(total))
    })
}

/// A real tail call to a defined function is not charged the guess.
fn tail_call_advice(program: &Program, prediction: &Prediction, guess: &Guess) -> Option<String> {
    let Guessed::Call(id) = guess.kind else { return None };
    let caller = &program[id.caller];
    let callee = &program[program[id].direct_callee()?];
    if !callee.is_defined {
        return None;
    }
    let name = quoted(&caller.name);
    Some(match prediction.missed_tail_calls.get(&id) {
        _ if caller.is_kernel => "a tail call would not be charged, but a kernel cannot make one".into(),
        Some(MissedTailCall::Unmarked) => {
            format!("marking the call in {name} as a `tail` call would avoid the guess")
        }
        Some(MissedTailCall::Ineligible) => {
            format!("a tail call would not be charged, but the back end cannot make one here in {name}")
        }
        None => format!("a tail call would not be charged, but {name} has more to do after this call"),
    })
}
