//! The descriptor can fall short, and no dynamic stack warns the runtime.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::explain::guess::{Guessed, guesses};
use crate::analysis::explain::words::{SHOW_FRAMES, amount};
use crate::commands::lint::context::{Context, Subject};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::model::Prediction;
use crate::names::quoted;
use crate::needed::{CauseKind, Hop, StackAnalysis, Trust};
use crate::program::{CallId, Callee, FrameSize, FunctionId, Linkage, Program};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let Some(stacks) = &context.stacks else { return Vec::new() };
    let program = stacks.program;
    let gaps = gaps(context.unit.prediction(), program);
    let search = stacks.search(Trust::Direct, |id| gaps.contains_key(&id));
    context.each_graph(|subject, stacks, kernel| {
        if let Some(draft) = assembly_call(subject, program) {
            return Some(draft);
        }
        let is_padded = || {
            let guesses = guesses(context.unit, stacks, kernel, subject.reported);
            guesses.iter().any(|guess| matches!(guess.kind, Guessed::Call(_)))
        };
        if subject.is_dynamic() || (search.reaches(kernel) && is_padded()) {
            return None;
        }
        let Some(mut path) = stacks.nearest(&search, kernel) else {
            return shortfall(subject, stacks, kernel);
        };
        let (call, gap) = gaps[&path.last().function];
        // The size can fall short of one way round only if the cycle is entered elsewhere than the compiler began.
        if matches!(gap, Gap::DroppedEdge) && subject.kernel.needed.bytes <= subject.reported.scratch_bytes {
            return None;
        }
        let callee = program[call].direct_callee()?;
        path.hops.push(Hop { function: callee, call: Some(call) });
        let draft =
            gap.describe(&quoted(&program[call.caller].name), &quoted(&program[callee].name), subject);
        Some(
            draft
                .along(program, &path)
                .at(program[call].location(), "this call")
                .about(&program[callee].name),
        )
    })
}

#[derive(Clone, Copy)]
enum Gap {
    DroppedEdge,
    WeakCallee,
    ReplacedCallee,
    UncheckedCallee,
    NakedCallee,
    BodyElsewhere,
}

impl Gap {
    fn describe(self, caller: &str, callee: &str, subject: &Subject<'_>) -> Draft {
        let size = format!("the reported {} bytes", subject.reported.scratch_bytes);
        match self {
            Self::DroppedEdge => Draft::of_variant("dropped edge", format!(
                "{size} leave out the call from {caller} to {callee}, which closes a cycle"
            ))
            .note(format!("the kernel needs {}", amount(subject.kernel.needed)))
            .remedy("remove `norecurse` from the functions on the cycle, so that the stack becomes dynamic, and set a \
                 stack limit of at least what the kernel needs"),
            Self::WeakCallee => Draft::of_variant("weak callee", format!(
                "{size} count this module's {callee}, but it is weak and the linker may choose another"
            ))
            .note("the linker does not update the descriptor")
            .remedy("give the function strong or internal linkage, or link the device code as IR"),
            Self::ReplacedCallee => Draft::of_variant("replaced callee", format!(
                "{size} leave no room for {callee}, which uses the stack"
            ))
            .note("the linker may have replaced a weak function, and it does not update the descriptor")
            .remedy(format!("link the device code as IR, or to see the frame's size, {SHOW_FRAMES}")),
            Self::UncheckedCallee => Draft::of_variant("unchecked callee", format!(
                "scratchlint cannot tell whether {size} have room for {callee}, whose frame the machine code hides"
            ))
            .note("several objects were linked, so it may have replaced the weak function that the compiler counted")
            .remedy(format!("{SHOW_FRAMES}, or link the device code as IR")),
            Self::NakedCallee => {
                Draft::of_variant("naked callee", format!("{size} leave out the stack arguments of {callee}, which is naked"))
                    .remedy("pass no more than fits in registers, or pass a pointer")
            }
            Self::BodyElsewhere => {
                Draft::of_variant("available externally", format!("{size} leave out {callee}, which is `available_externally`"))
                    .remedy("inline the function or link its definition in before code generation")
            }
        }
    }
}

/// For each function, the first of its calls that the back end undercounts. Compiled code shows only weak callees.
fn gaps(prediction: Option<&Prediction>, program: &Program) -> FxHashMap<FunctionId, (CallId, Gap)> {
    let dropped_calls = prediction.map_or(&[][..], |prediction| &prediction.dropped_calls);
    let naked = prediction.map_or(&[][..], |prediction| &prediction.uncounted_arguments);
    let has_leftover = has_leftover_body(program);
    let mut gaps = FxHashMap::default();
    // A function that calls itself is counted once, like any other; `false-norecurse` covers that.
    for &call in dropped_calls.iter().filter(|&&call| program[call].direct_callee() != Some(call.caller)) {
        gaps.entry(call.caller).or_insert((call, Gap::DroppedEdge));
    }
    for caller in program.ids() {
        for (index, call) in program[caller].calls.iter().enumerate() {
            let Some(callee) = call.direct_callee().map(|id| &program[id]).filter(|callee| callee.is_defined)
            else {
                continue;
            };
            let is_unbounded = matches!(callee.frame.size, FrameSize::Between { most: None, .. });
            let gap = match (callee.linkage, &call.callee) {
                (Linkage::Replaceable, _) if is_unbounded => Gap::ReplacedCallee,
                (Linkage::Replaceable, _) | (_, Callee::Alias { replaceable: true, .. }) => Gap::WeakCallee,
                (Linkage::Merged, _) if is_unbounded && has_leftover => Gap::UncheckedCallee,
                (Linkage::AvailableExternally, _) => Gap::BodyElsewhere,
                _ if call.direct_callee().is_some_and(|id| naked.binary_search(&id).is_ok()) => {
                    Gap::NakedCallee
                }
                _ => continue,
            };
            gaps.entry(caller).or_insert((CallId { caller, index }, gap));
        }
    }
    gaps
}

/// A linker drops the spare copies of a template. Of a weak function that it replaces, the code stays behind unnamed.
fn has_leftover_body(program: &Program) -> bool {
    let called: FxHashSet<FunctionId> =
        program.direct_calls().map(|(_, callee)| FunctionId(callee)).collect();
    program.ids().any(|id| {
        let function = &program[id];
        function.is_unnamed && !function.address_taken && !called.contains(&id)
    })
}

fn assembly_call(subject: &Subject<'_>, program: &Program) -> Option<Draft> {
    let cause = subject.causes.of_kind(CauseKind::AssemblyCall).next()?;
    let function = &program[cause.function()];
    let callee = function.assembly_calls.iter().find_map(|call| call.callee);
    let callee = callee.map_or("a function".into(), |id| quoted(&program[id].name));
    let draft = Draft::of_variant(
        "inline assembly",
        format!(
            "inline assembly in {} calls {callee}, which the compiler does not count",
            quoted(&function.name)
        ),
    )
    .caused_by(program, cause, "a call that the compiler does not see")
    .note(format!(
        "the descriptor says {} bytes, and the kernel needs {}",
        subject.reported.scratch_bytes,
        amount(subject.kernel.needed)
    ));
    Some(draft.remedy("make the call in the source language, outside the assembly"))
}

/// Machine code does not tell what the compiler missed, only that it did.
fn shortfall(subject: &Subject<'_>, stacks: &StackAnalysis<'_>, kernel: FunctionId) -> Option<Draft> {
    let reported = subject.reported.scratch_bytes;
    let bytes = stacks.bytes_without_guesses(kernel);
    if bytes <= reported || !subject.causes.list.is_empty() {
        return None;
    }
    let draft = Draft::of_variant(
        "sum of frames",
        format!("the descriptor says {reported} bytes, but the frames on this path add up to {bytes}"),
    )
    .along(stacks.program, &stacks.deepest_known_path(kernel).call_path())
    .note("the linker may have replaced a weak function, or inline assembly may make a call");
    Some(draft.remedy("link the device code as IR, so that the compiler sees the callees that will run"))
}
