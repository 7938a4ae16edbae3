//! A variable lives in scratch, not in registers.

use crate::analysis::explain::edit::Edit;
use crate::analysis::explain::objects;
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::is_library_function;
use crate::program::{ReasonKind, StackObject};
use crate::support::phrase::count;
use crate::target::Language;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_graph(|subject, stacks, kernel| {
        let program = stacks.program;
        if subject.reported.scratch_bytes == 0 || subject.kernel.is_stub {
            return None;
        }
        let below = program.below(kernel, stacks.steps_per_kernel());
        let functions =
            below.into_iter().map(|id| &program[id]).filter(|function| !is_library_function(&function.name));
        let found: Vec<_> = functions
            .flat_map(|function| {
                function
                    .frame_objects()
                    .filter(|object| is_notable(object))
                    .map(move |object| (function, object))
            })
            .collect();
        let &(function, object) = found.iter().max_by_key(|(_, object)| object.bytes)?;
        let name = objects::name(object);
        let bytes = object.bytes?;
        let draft = Draft::new(format!("keeps {name} ({bytes} bytes) in scratch"))
            .notes(objects::reason(object).map(|reason| format!("it {reason}")))
            .note_if(
                found.len() > 1,
                format!("`scratchlint why` also lists {}", count(found.len() - 1, "other object")),
            );
        let draft = match object.reason.as_ref().and_then(|reason| reason.location.as_ref()) {
            Some(blamed) => draft.at(Some(blamed), format!("this keeps {name} in memory")),
            None => {
                draft.at(object.location.as_ref(), format!("{name} is declared here")).naming(&object.name)
            }
        };
        let remedy = context.with_advise(subject, remedy(object, context.language(subject)));
        Some(draft.about(&function.name).remedy(remedy).weight(bytes))
    })
}

fn is_notable(object: &StackObject) -> bool {
    let kind = object.reason.as_ref().map(|reason| reason.kind);
    !object.is_temporary && !matches!(kind, Some(ReasonKind::Unoptimized | ReasonKind::TrapPath))
}

fn remedy(object: &StackObject, language: Language) -> String {
    let Some(reason) = &object.reason else {
        return "`scratchlint why` on the IR, or on the source with -p, names the use that keeps it there"
            .into();
    };
    match reason.kind {
        ReasonKind::RuntimeIndex => {
            "index it only by constants, as by unrolling the loops over it, or make it smaller".into()
        }
        ReasonKind::PassedToCall => {
            let edit = reason
                .callee
                .clone()
                .filter(|name| !is_library_function(name))
                .map(|name| Edit::Inline(vec![name]));
            let inlining =
                edit.and_then(|edit| edit.written_in(language)).map(|how| format!(", or put {how}"));
            format!("pass and return it by value{}", inlining.unwrap_or_default())
        }
        ReasonKind::Volatile => "drop `volatile`".into(),
        ReasonKind::AddressEscapes => "use it directly, not through an address that is kept".into(),
        ReasonKind::NeverRead => "remove it, or run the optimizer after whatever writes it".into(),
        _ if language == Language::Julia => "split it into smaller variables".into(),
        _ => "run the optimizer over this IR, or split it into smaller variables".into(),
    }
}
