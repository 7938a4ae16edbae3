//! The kernel needs more stack than a launch gets.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{heaviest, is_sure_to_recurse, with_objects};
use crate::commands::lint::context::{Context, Subject, range_doubt};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::explain::words::amount;
use crate::names::quoted;
use crate::needed::{CauseKind, Cycle, StackAnalysis};
use crate::program::{FunctionId, Program};

/// One way round a cycle that is sure to be taken.
struct Round {
    members: FxHashSet<FunctionId>,
    certain_bytes: u64,
}

/// By the first function of each cycle, since thousands of kernels can reach the same long one.
type Rounds = FxHashMap<FunctionId, Option<Round>>;

impl Round {
    fn of(program: &Program, cycle: &Cycle) -> Option<Self> {
        let frames = cycle.trip.iter().map(|&id| program[id].frame.size.range().least);
        (cycle.grows && cycle.stated_depth.is_none() && is_sure_to_recurse(program, cycle)).then(|| Self {
            members: cycle.trip.iter().copied().collect(),
            certain_bytes: frames.fold(0, u64::saturating_add).min(cycle.level_bytes),
        })
    }
}

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let mut rounds = Rounds::default();
    context.each_kernel(|subject| {
        let (needed, granted) = (subject.kernel.needed, subject.grant.bytes);
        if needed.bytes <= granted {
            return first_recursive_call(context, subject, &mut rounds);
        }
        let message = format!("needs {} of stack, but a launch gets {granted}", amount(needed));
        let draft = match context.graph(subject) {
            Some((stacks, kernel)) => explain(message, subject, stacks, kernel),
            None => Draft::new(message),
        };
        let reason = subject.grant.reason(context.options.launch.runtime());
        let draft = draft.note(format!("{granted} bytes is {reason}")).notes(context.older_cap(subject));
        Some(draft.remedy(remedy(context, subject)).weight(needed.bytes - granted))
    })
}

/// One level of a recursion fits, so the need is within the grant, but the very next call is not.
fn first_recursive_call<'a>(
    context: &Context<'a>,
    subject: &Subject<'a>,
    rounds: &mut Rounds,
) -> Option<Draft> {
    let (stacks, _) = context.graph(subject)?;
    let (program, granted) = (stacks.program, subject.grant.bytes);
    subject.causes.of_kind(CauseKind::Recursion).find_map(|cause| {
        let cycle = stacks.cycle_of(cause.function())?;
        let round =
            rounds.entry(*cycle.trip.first()?).or_insert_with(|| Round::of(program, cycle)).as_ref()?;
        // The frames on the way there, as far as no tail call frees them, and then those of one way round.
        let hops = &cause.path.hops;
        let is_kept = |position: &usize| {
            !hops.get(position + 1).and_then(|next| next.call).is_some_and(|call| program[call].is_tail)
        };
        let on_the_way = (0..hops.len()).filter(is_kept).map(|position| hops[position].function);
        let certain = |id: FunctionId| program[id].frame.size.range().least;
        let one_round = if round.members.contains(&cause.function()) { round.certain_bytes } else { 0 };
        let bytes = on_the_way.map(certain).fold(one_round, u64::saturating_add);
        if bytes <= granted {
            return None;
        }
        let name = quoted(&program[cause.function()].name);
        let draft = Draft::new(format!(
            "needs at least {bytes} bytes of stack as soon as {name} recurses, but a launch gets {granted}"
        ));
        let setting =
            context.how_to_get(subject, bytes).map(|setting| format!("for one recursive call, {setting}"));
        let remedy = format!(
            "write it as a loop, or make its frame smaller; {}",
            setting.unwrap_or_else(|obstacle| obstacle)
        );
        let draft =
            draft.caused_by(program, cause, "the recursive call").note(context.what_a_launch_gets(subject));
        Some(draft.remedy(remedy).weight(bytes - granted))
    })
}

fn explain(message: String, subject: &Subject<'_>, stacks: &StackAnalysis<'_>, kernel: FunctionId) -> Draft {
    let (program, granted) = (stacks.program, subject.grant.bytes);
    let (path, known_bytes) = (stacks.deepest_path(kernel), stacks.bytes_without_guesses(kernel));
    let doubt = if known_bytes <= granted {
        let guess = path.steps.iter().find(|step| step.is_guess);
        let target = guess.map_or("this path".into(), |step| quoted(&program[step.function].name));
        Some(match guess.and_then(|step| program[step.call?].direct_callee()) {
            Some(_) => format!(
                "that {target} is called is a guess: its address is taken beside a call to code that is not here"
            ),
            None => format!(
                "that the indirect call reaches {target} is a guess: its address is taken and its type fits"
            ),
        })
    } else {
        range_doubt(known_bytes, stacks.certain_bytes(kernel), granted)
    };
    let Some(step) = heaviest(&path).filter(|step| step.function != kernel) else {
        return with_objects(
            Draft::new(message),
            program,
            kernel,
            path.steps.first().map_or(0, |step| step.bytes),
        )
        .doubt(doubt);
    };
    let (name, bytes) = (&program[step.function].name, step.bytes.saturating_add(step.repeated_bytes));
    let depth = stacks.cycle_of(step.function).and_then(|cycle| cycle.stated_depth);
    let depth = depth.map(|depth| format!(" at depth {depth}")).unwrap_or_default();
    let draft = Draft::new(format!("{message}; {} takes {bytes}{depth}", quoted(name)));
    with_objects(draft, program, step.function, step.bytes)
        .along(program, &path.call_path())
        .about(name)
        .doubt(doubt)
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
        Ok(setting) => format!("{setting}, or {other_way}"),
        Err(obstacle) => format!("{obstacle}; {other_way}"),
    }
}
