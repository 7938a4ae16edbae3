//! LDS that a kernel reaches only through an indirect call, and that this release does not allocate.

use rustc_hash::FxHashSet;

use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::{display_name, quoted};
use crate::needed::Trust;
use crate::program::LdsId;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let unit = context.unit;
    let (Some(stacks), Some(prediction), Some(codegen)) =
        (&context.stacks, unit.prediction(), unit.codegen())
    else {
        return Vec::new();
    };
    let program = stacks.program;
    let missed: FxHashSet<LdsId> =
        prediction.kernels.iter().flat_map(|kernel| &kernel.unallocated_lds).copied().collect();
    let users = [Trust::Listed, Trust::Guessed].map(|trust| {
        (trust, stacks.search(trust, |id| program[id].lds_uses.iter().any(|used| missed.contains(used))))
    });
    context.each_graph(|subject, stacks, kernel| {
        let missed: FxHashSet<&LdsId> = prediction.kernel(kernel)?.unallocated_lds.iter().collect();
        if missed.is_empty() {
            return None;
        }
        let (trust, path, variable) = users.iter().find_map(|(trust, search)| {
            let (paths, _) = stacks.all(search, kernel);
            paths.into_iter().find_map(|path| {
                let used =
                    program[path.last().function].lds_uses.iter().find(|used| missed.contains(used))?;
                Some((*trust, path, &program[*used]))
            })
        })?;
        let name = quoted(&variable.name);
        let user = &program[path.last().function];
        let message = format!(
            "{} uses {name} ({} bytes of LDS), which LLVM {} does not allocate for this kernel",
            quoted(&user.name),
            variable.bytes,
            codegen.compiler.value.llvm
        );
        let draft = Draft::new(message)
            .along(program, &path)
            .at(user.location.as_ref(), "reached through an indirect call")
            .at(variable.location.as_ref(), format!("{name} is not allocated"))
            .naming(&display_name(&variable.name))
            .note(format!(
                "the kernel gets {} bytes of LDS: this release does not look into the callees of a \
                 function whose address is taken",
                subject.reported.lds_bytes
            ))
            .remedy(format!(
                "use {name} in the indirectly called function itself or in the kernel, or move to a \
                 newer LLVM"
            ))
            .doubt((trust == Trust::Guessed).then(|| {
                "the indirect call's target is a guess: its address is taken and its type fits".into()
            }));
        Some(draft.about(&variable.name).weight(variable.bytes))
    })
}
