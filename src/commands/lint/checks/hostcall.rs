//! The kernel asks for the buffer through which it calls the host.

use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::quoted;
use crate::needed::Trust;

/// How the functions of the device libraries begin that call the host.
const CALLERS: [&str; 5] =
    ["__assert_fail", "__ockl_printf", "__ockl_fprintf", "__ockl_hostcall", "__ockl_dm_"];

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let search = context.stacks.as_ref().map(|stacks| {
        stacks
            .search(Trust::Listed, |id| CALLERS.iter().any(|name| stacks.program[id].name.starts_with(name)))
    });
    context.each_kernel(|subject| {
        subject.reported.needs_hostcall.filter(|&needs| needs && !subject.kernel.is_stub)?;
        let graph = context.graph(subject);
        let path = graph
            .zip(search.as_ref())
            .and_then(|((stacks, id), search)| Some((stacks.program, stacks.nearest(search, id)?)));
        // IR that has not been optimized yet asks for every hidden argument, and tells nothing.
        let is_unsettled = graph.is_some_and(|(stacks, id)| {
            stacks.program.is_from_ir
                && !stacks.program[id].attributes.keys().any(|name| name.starts_with("amdgpu-no-"))
        });
        let draft = Draft::new("needs hostcall, which fails on a host without PCIe atomics");
        let draft = match path {
            Some((program, path)) => {
                let name = &program[path.last().function].name;
                let site = path.last().call.and_then(|call| program[call].locations.first());
                draft
                    .along(program, &path)
                    .at(site, "this calls the host")
                    .note(format!("it reaches {}", quoted(name)))
                    .about(name)
            }
            None if is_unsettled => return None,
            None => draft
                .note("`assert`, `printf` and `malloc` ask for it, and so does an unoptimized build")
                .about_the_build(),
        };
        Some(
            draft.remedy(
                "compile asserts out with `-DNDEBUG`, and in HIP print with `-mprintf-kind=buffered`",
            ),
        )
    })
}
