//! The compiler has moved a local array to LDS, with a copy for every thread that a block may have.

use crate::analysis::explain::edit::Edit;
use crate::analysis::explain::{lds, objects};
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let parts = lds::parts(context.unit, subject.kernel);
        let (object, total) = parts.iter().find_map(|part| Some((part.promoted?, part.bytes)))?;
        let name = objects::name(object);
        let each = object.bytes?;
        let threads = total / each.max(1);
        let launched = subject.kernel.launch.block_size.filter(|&launched| u64::from(launched) < threads);
        let bound = launched.and_then(|launched| {
            Edit::MaxBlockSize(launched).written_for(&subject.kernel.name, context.language(subject))
        });
        let remedy = match bound {
            Some(bound) => {
                format!("declare the block that you launch, with {bound}, or index it only by constants")
            }
            None => "index it only by constants, or declare a smaller block if you launch one".into(),
        };
        let draft = Draft::new(format!(
            "has {name} moved to LDS, where it takes {total} bytes: {each} for each of {threads} threads"
        ))
        .at(object.location.as_ref(), format!("{name} is declared here"))
        .naming(&object.name)
        .notes(objects::reason(object).map(|reason| format!("it {reason}")));
        Some(draft.remedy(context.with_advise(subject, remedy)).weight(total))
    })
}
