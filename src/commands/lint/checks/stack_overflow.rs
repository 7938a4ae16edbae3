//! The kernel needs more stack than a launch gets.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{heaviest, is_sure_to_recurse, with_objects, with_runtime};
use crate::analysis::explain::words::{amount, dynamic_allocation};
use crate::analysis::other_possible_grant;
use crate::commands::lint::context::{Context, Remedy, Subject, range_doubt};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::launch::Decider;
use crate::names::quoted;
use crate::needed::{CallPath, Cause, CauseKind, Cycle, DeepestPath, StackAnalysis};
use crate::program::{FrameSize, Function, FunctionId, Program};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let mut rounds = Rounds::default();
    context.each_kernel(|subject| {
        let overflow =
            subject.kernel.falls_short().then(|| with_runtime(overflow(context, subject), context, subject));
        if overflow.as_ref().is_some_and(|draft| draft.doubt.is_none()) {
            return overflow;
        }
        let mut cycles = subject.causes.of_kind(CauseKind::Recursion);
        cycles.find_map(|cause| first_recursive_call(context, subject, cause, &mut rounds)).or(overflow)
    })
}

fn overflow<'a>(context: &Context<'a>, subject: &Subject<'a>) -> Draft {
    let needed = subject.kernel.needed;
    let granted = subject.grant.bytes;
    let message = format!("needs {} of stack, but a launch gets {granted}", amount(needed));
    let mut remedy = remedy(context, subject);
    let draft = match context.graph(subject) {
        Some((stacks, kernel)) => {
            let path = stacks.deepest_path(kernel);
            if heaviest(&path).is_some_and(|step| allocates_in_loop(&stacks.program[step.function])) {
                remedy = "move the alloca to the function's entry block, where it is made only once".into();
            }
            with_certainty(along_path(message, stacks, &path), stacks, kernel, &path, granted)
        }
        None => Draft::new(message),
    };
    let other = other_possible_grant(context.unit, subject.kernel, context.options);
    let roomier = other.filter(|&(_, bytes)| bytes >= needed.bytes);
    let is_default = subject.grant.decided_by == Decider::DefaultLimit;
    draft
        .doubt(
            roomier
                .map(|(runtime, _)| format!("the code names no compiler, and it would fit under {runtime}")),
        )
        .note(format!("{granted} bytes is {}", subject.grant.reason(subject.kernel.launch.runtime)))
        .notes(
            is_default.then(|| "if the program sets another limit, give that as `--stack-limit`".to_owned()),
        )
        .notes(context.older_cap(subject))
        .remedy(remedy)
        .weight(needed.bytes - granted)
}

fn allocates_in_loop(function: &Function) -> bool {
    let mut repeated = function.dynamic_allocas().filter(|object| object.rounds.is_some());
    repeated.any(|object| object.total_bytes() > Some(function.frame.size.bytes()))
}

/// Points at the function that takes most of `path`.
fn along_path(message: String, stacks: &StackAnalysis<'_>, path: &DeepestPath) -> Draft {
    let program = stacks.program;
    let Some(step) = heaviest(path) else { return Draft::new(message) };
    let function = &program[step.function];
    let mut draft = if step.function == path.steps[0].function {
        with_objects(Draft::new(message), program, step.function, step.bytes)
    } else {
        let bytes = step.bytes.saturating_add(step.repeated_bytes);
        let depth = stacks.cycle_of(step.function).and_then(|cycle| cycle.stated_depth);
        let depth = depth.map(|depth| format!(" at depth {depth}")).unwrap_or_default();
        let draft = Draft::of_variant(
            "in a callee",
            format!("{message}; {} takes {bytes}{depth}", quoted(&function.name)),
        );
        with_objects(draft, program, step.function, step.bytes)
            .along(program, &path.call_path())
            .about(&function.name)
    };
    if allocates_in_loop(function) {
        let place = function.dynamic_allocas().max_by_key(|object| object.total_bytes());
        draft = draft
            .at(
                place.and_then(|object| object.location.as_ref()),
                "this is not freed until the function returns",
            )
            .note(format!("{} allocates {}", quoted(&function.name), dynamic_allocation(function).0));
    }
    draft
}

/// Adds why the overflow is in doubt, or why a guess on `path` does not put it in doubt.
fn with_certainty(
    draft: Draft,
    stacks: &StackAnalysis<'_>,
    kernel: FunctionId,
    path: &DeepestPath,
    granted: u64,
) -> Draft {
    let known_bytes = stacks.bytes_without_guesses(kernel);
    let unavoidable = stacks.unavoidable_bytes(kernel);
    if known_bytes > granted {
        return draft.doubt(range_doubt(known_bytes, stacks.certain_bytes(kernel).max(unavoidable), granted));
    }
    if unavoidable > granted {
        return draft.note(format!(
            "whichever function the virtual call reaches, it needs at least {unavoidable} bytes"
        ));
    }
    let program = stacks.program;
    let guess = path.steps.iter().find(|step| step.is_guess);
    let target = guess.map_or("this path".into(), |step| quoted(&program[step.function].name));
    draft.doubt(Some(match guess.and_then(|step| program[step.call?].direct_callee()) {
        Some(_) => format!(
            "that {target} is called is a guess: its address is taken beside a call to code that is not here"
        ),
        None => format!(
            "that the indirect call reaches {target} is a guess: its address is taken and its type fits"
        ),
    }))
}

/// One way round a cycle that is sure to be taken.
struct Round {
    members: FxHashSet<FunctionId>,
    bytes: u64,
    certain_bytes: u64,
}

/// By the first function of each cycle, since thousands of kernels can reach the same long one.
type Rounds = FxHashMap<FunctionId, Option<Round>>;

impl Round {
    fn of(program: &Program, cycle: &Cycle) -> Option<Self> {
        if !cycle.grows || cycle.stated_depth.is_some() || !is_sure_to_recurse(program, cycle) {
            return None;
        }
        let frames = cycle.trip.iter().map(|&id| program[id].frame.size.range().least);
        Some(Self {
            members: cycle.trip.iter().copied().collect(),
            bytes: cycle.level_bytes,
            certain_bytes: frames.fold(0, u64::saturating_add).min(cycle.level_bytes),
        })
    }
}

/// One level of a recursion fits, so the need is within the grant, but the very next call is not.
fn first_recursive_call<'a>(
    context: &Context<'a>,
    subject: &Subject<'a>,
    cause: &Cause,
    rounds: &mut Rounds,
) -> Option<Draft> {
    let (stacks, _) = context.graph(subject)?;
    let program = stacks.program;
    let granted = subject.grant.bytes;
    let cycle = stacks.cycle_of(cause.function())?;
    let round = rounds.entry(*cycle.trip.first()?).or_insert_with(|| Round::of(program, cycle)).as_ref()?;
    if !round.members.contains(&cause.function()) {
        return None;
    }
    let frames = || kept_frames(program, &cause.path);
    let certain = frames().map(|size| size.range().least).fold(round.certain_bytes, u64::saturating_add);
    let estimate = frames().map(FrameSize::bytes).fold(round.bytes, u64::saturating_add);
    let (qualifier, bytes) = if certain > granted {
        ("at least", certain)
    } else if estimate > granted && is_granted_one_level(subject, stacks, cause, round) {
        ("about", estimate)
    } else {
        return None;
    };
    let name = quoted(&program[cause.function()].name);
    let draft = Draft::of_variant(
        "first recursive call",
        format!(
            "needs {qualifier} {bytes} bytes of stack as soon as {name} recurses, but a launch gets {granted}"
        ),
    );
    let setting = match context.how_to_get(subject, bytes) {
        Remedy::Setting(setting) => format!("for one recursive call, {setting}"),
        Remedy::Obstacle(obstacle) => obstacle,
    };
    let draft =
        draft.caused_by(program, cause, "the recursive call").note(context.what_a_launch_gets(subject));
    Some(
        draft
            .remedy(format!("write it as a loop, or make its frame smaller; {setting}"))
            .weight(bytes - granted),
    )
}

/// The frames along `path` that no tail call frees.
fn kept_frames(program: &Program, path: &CallPath) -> impl Iterator<Item = FrameSize> {
    let calls_made = path.hops.iter().skip(1).map(|hop| hop.call).chain([None]);
    let kept =
        path.hops.iter().zip(calls_made).filter(|(_, call)| !call.is_some_and(|call| program[call].is_tail));
    kept.map(|(hop, _)| program[hop.function].frame.size)
}

/// Whether a launch gets just the frames up to the first level, so that a second cannot fit whatever their sizes.
fn is_granted_one_level(
    subject: &Subject<'_>,
    stacks: &StackAnalysis<'_>,
    cause: &Cause,
    round: &Round,
) -> bool {
    let program = stacks.program;
    let kernel = cause.path.hops[0].function;
    let reached = program.below(kernel, stacks.steps_per_kernel());
    let is_counted_whole = !subject.is_dynamic()
        && subject.grant.bytes <= subject.kernel.needed.bytes
        && !stacks.reaches_tail_call(kernel)
        && reached.len() < stacks.steps_per_kernel();
    let on_the_way: FxHashSet<FunctionId> = cause.path.hops.iter().map(|hop| hop.function).collect();
    let others = reached.iter().filter(|id| !on_the_way.contains(id) && !round.members.contains(id));
    let room = others
        .map(|&id| program[id].frame.size.range().most.unwrap_or(u64::MAX))
        .fold(0, u64::saturating_add);
    // A function that makes a call has a frame, however small.
    is_counted_whole && room < round.certain_bytes.max(1)
}

fn remedy(context: &Context<'_>, subject: &Subject<'_>) -> String {
    let causes = &subject.causes.list;
    let is_needless =
        !causes.is_empty() && causes.iter().all(|cause| cause.kind == CauseKind::MissingNorecurse);
    let other_way = match (is_needless, subject.is_dynamic()) {
        (true, _) => "add the missing `norecurse`, so that the launch gets the reported size",
        (false, true) => "make the frames on this path smaller",
        (false, false) => "remove what hides this path from the compiler, which the other findings name",
    };
    match context.how_to_get(subject, subject.kernel.needed.bytes) {
        Remedy::Setting(setting) => format!("{setting}, or {other_way}"),
        Remedy::Obstacle(obstacle) => format!("{obstacle}; {other_way}"),
    }
}
