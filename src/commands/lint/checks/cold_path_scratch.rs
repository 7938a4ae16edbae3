//! All of the scratch, or the dynamic stack, is there for paths that end in a trap.

use super::julia;
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::quoted;
use crate::needed::{Hop, StackAnalysis, Trust};
use crate::program::{Call, CallId, Function, FunctionId, Program, ReasonKind, StackObject};
use crate::target::Language;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let Some(stacks) = &context.stacks else { return Vec::new() };
    let program = stacks.program;
    let is_warm = |call: CallId| !program[call].is_cold;
    let with_cold_call =
        stacks.search_along(Trust::Direct, is_warm, |id| costly_cold_call(stacks, id).is_some());
    if !program.kernels().any(|kernel| with_cold_call.reaches(kernel)) {
        return Vec::new();
    }
    let warm_dynamic =
        stacks.search_along(Trust::Direct, is_warm, |id| is_dynamic_when_warm(program, &program[id]));
    let warm_scratch =
        stacks.search_along(Trust::Direct, is_warm, |id| has_frame_when_warm(program, &program[id]));
    context.each_graph(|subject, stacks, kernel| {
        let bytes = subject.reported.scratch_bytes;
        if warm_dynamic.reaches(kernel) {
            return None;
        }
        let what = match (bytes > 0 && !warm_scratch.reaches(kernel), subject.is_dynamic()) {
            (true, true) => format!("its {bytes} bytes of scratch and its dynamic stack are"),
            (true, false) => format!("its {bytes} bytes of scratch are"),
            (false, true) => "its dynamic stack is".into(),
            (false, false) => return None,
        };
        let mut path = stacks.nearest(&with_cold_call, kernel)?;
        let call = costly_cold_call(stacks, path.last().function)?;
        let callee = program[call].direct_callee();
        path.hops.extend(callee.map(|function| Hop { function, call: Some(call) }));
        let name = &program[path.last().function].name;
        let example = if callee.is_some() {
            format!("the call to {}", quoted(name))
        } else {
            "an indirect call".into()
        };
        let language = context.language(subject);
        let draft = Draft::new(format!("{what} only for paths that end in a trap, such as {example}"))
            .along(program, &path)
            .at(program[call].location(), "the kernel does not go on after this")
            .remedy(remedy(language, program, &program[call.caller]));
        let changed = if language == Language::Julia { &subject.kernel.name } else { name };
        Some(draft.about(changed).weight(subject.grant.bytes))
    })
}

fn remedy(language: Language, program: &Program, caller: &Function) -> String {
    match language {
        Language::Julia => julia::without_library_calls(
            program,
            &Vec::from_iter(caller.calls.iter().filter(|call| call.is_cold)),
        ),
        Language::Rust => "use accesses that cannot panic, such as iterators or `get_unchecked`".into(),
        Language::Triton => "run without `TRITON_DEBUG`, which compiles `tl.device_assert` in".into(),
        Language::Fortran => "build without run-time checks".into(),
        _ => "compile the checks out (`-DNDEBUG`), or trap without a call (`__builtin_trap()`)".into(),
    }
}

fn costly_cold_call(stacks: &StackAnalysis<'_>, caller: FunctionId) -> Option<CallId> {
    let program = stacks.program;
    let cost = |call: &Call| {
        (call.direct_callee().map_or(0, |callee| stacks.needed(callee).bytes), is_unbounded(program, call))
    };
    let cold = program[caller].calls.iter().enumerate().filter(|(_, call)| call.is_cold);
    cold.max_by_key(|(_, call)| cost(call)).map(|(index, _)| CallId { caller, index })
}

fn is_unbounded(program: &Program, call: &Call) -> bool {
    call.direct_callee()
        .is_none_or(|callee| !program[callee].is_defined || program[callee].norecurse != Some(true))
}

fn is_dynamic_when_warm(program: &Program, function: &Function) -> bool {
    function.has_dynamic_alloca()
        || function.calls.iter().any(|call| !call.is_cold && is_unbounded(program, call))
}

/// A function whose calls are all cold has a small frame because of them, to save its return address.
fn has_frame_when_warm(program: &Program, function: &Function) -> bool {
    let parts = function.frame.parts;
    let size = function.frame.size;
    let only_cold_calls = !function.calls.is_empty() && function.calls.iter().all(|call| call.is_cold);
    let is_for_calls = only_cold_calls
        && parts.saved_registers > 0
        && [parts.allocas, parts.spills, parts.stack_arguments] == [0; 3];
    let is_for_trap = |object: &StackObject| {
        object.reason.as_ref().is_some_and(|reason| reason.kind == ReasonKind::TrapPath)
    };
    let is_for_calls = is_for_calls
        || (parts.allocas > 0
            && [parts.spills, parts.stack_arguments] == [0; 2]
            && function.frame_objects().all(is_for_trap));
    let may_have_frame = size.bytes() > 0 || (!program.is_from_ir && !size.is_exact());
    may_have_frame && !is_for_calls
}
