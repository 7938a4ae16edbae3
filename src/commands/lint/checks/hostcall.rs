//! The kernel asks for the buffer through which it calls the host.

use super::unseen_callee;
use crate::commands::lint::context::{Context, Subject};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::quoted;
use crate::needed::{CallPath, Cause, CauseKind, Trust};
use crate::program::{Function, Program};
use crate::target::Language;

/// How the functions of the device libraries begin that call the host.
const CALLERS: [&str; 5] =
    ["__assert_fail", "__ockl_printf", "__ockl_fprintf", "__ockl_hostcall", "__ockl_dm_"];
const AVOID_THE_CALLS: &str =
    "compile asserts out with `-DNDEBUG`, and in HIP print with `-mprintf-kind=buffered`";

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let stacks = context.stacks.as_ref();
    let search = stacks.map(|stacks| stacks.search(Trust::Listed, |id| calls_host(&stacks.program[id])));
    context.each_kernel(|subject| {
        if subject.reported.needs_hostcall != Some(true) || subject.kernel.is_stub {
            return None;
        }
        // GPUCompiler infers no attribute, so each of its kernels has every hidden argument.
        if context.language(subject) == Language::Julia {
            return None;
        }
        let draft = Draft::new("needs hostcall, which fails on a host without PCIe atomics");
        if let Some(((stacks, kernel), search)) = context.graph(subject).zip(search.as_ref()) {
            let program = stacks.program;
            if let Some(path) = stacks.nearest(search, kernel) {
                return Some(for_call(draft, program, &path));
            }
        }
        if is_yet_to_be_optimized(context, subject) {
            return None;
        }
        if let Some((stacks, cause)) = stacks.zip(unseen_callee(subject)) {
            return Some(for_unseen_callee(draft, stacks.program, cause));
        }
        let note = "`assert`, `printf` and `malloc` ask for it, and so does an unoptimized build";
        Some(draft.note(note).about_the_build().remedy(AVOID_THE_CALLS))
    })
}

fn calls_host(function: &Function) -> bool {
    CALLERS.iter().any(|name| function.name.starts_with(name))
}

/// Such IR asks for every hidden argument, and tells nothing.
fn is_yet_to_be_optimized<'a>(context: &Context<'a>, subject: &Subject<'a>) -> bool {
    let Some((stacks, kernel)) = context.graph(subject) else { return false };
    let mut attributes = stacks.program[kernel].attributes.keys();
    stacks.program.is_from_ir && !attributes.any(|name| name.starts_with("amdgpu-no-"))
}

fn for_call(draft: Draft, program: &Program, path: &CallPath) -> Draft {
    let name = &program[path.last().function].name;
    let site = path.last().call.and_then(|call| program[call].location());
    draft
        .along(program, path)
        .at(site, "this calls the host")
        .note(format!("it reaches {}", quoted(name)))
        .about(name)
        .remedy(AVOID_THE_CALLS)
}

fn for_unseen_callee(draft: Draft, program: &Program, cause: &Cause) -> Draft {
    let remedy = if cause.kind == CauseKind::IndirectCall {
        "call the targets directly, from a `switch` or a template"
    } else {
        "link the callee in as IR, before the module is optimized"
    };
    let note =
        format!("the compiler asks for it because of an {}, whose callee it cannot see", cause.kind.label());
    draft.caused_by(program, cause, "this callee could call the host").note(note).remedy(remedy)
}
