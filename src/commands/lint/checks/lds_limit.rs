//! The LDS is over the hardware's limit or the user's budget.

use crate::analysis::Metric;
use crate::analysis::explain::lds::parts;
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::containers::Configuration;
use crate::support::phrase::list;
use crate::target::Language;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let own = subject.reported.lds_bytes;
let most = context.hardware.lds_bytes;
        let bytes = subject.kernel.lds_bytes();
        let whose = match bytes {
            0 => return None,
            _ if bytes > most => format!("the limit of {most} on {}", context.unit.target.processor),
            _ => format!(
                "its budget of {}",
                context.limits(subject).get(Metric::Lds).filter(|&budget| bytes > budget)?
            ),
        };
        let parts = parts(context.unit, subject.kernel);
        let described = parts
            .iter()
            .map(|part| format!("`{}` ({} bytes{})", part.name, part.bytes, part.remark_after(", ")));
        let mut draft = Draft::new(format!("uses {bytes} bytes of LDS, over {whose}"))
            .note_if(bytes > own, format!("{own} bytes are the kernel's own, and the launch adds {}", bytes - own))
            .note_if(!parts.is_empty(), format!("it holds {}", list(described, parts.len(), 5)));
        if bytes > most {
            draft = draft.doubt(context.hardware_doubt());
        }
        if let Some(largest) = parts.first() {
            draft = draft
                .at(largest.location, format!("`{}` takes {} bytes", largest.name, largest.bytes))
                .naming(&largest.name);
        }
        if bytes > most && context.hardware.has_work_group_processors && context.hardware.lds_pool_bytes > most {
            draft = draft.note(format!(
                "the limit is for one work-group; the {} bytes of a WGP are shared by all that run on it",
                context.hardware.lds_pool_bytes
            ));
        }
        let remedy = match subject.kernel.configuration {
            Some(Configuration { num_stages: Some(stages @ 2..), .. }) => {
                format!("try `num_stages={}`, or smaller block sizes", stages - 1)
            }
            Some(_) => "use smaller block sizes".into(),
            None if parts.iter().any(|part| part.is_unused) => {
                "build with -O1 or more, or with a newer LLVM, so that the kernel gets only the variables that it uses".into()
            }
            None if context.language(subject) == Language::Triton => "use smaller block sizes, or a smaller `num_stages`".into(),
            None => "use smaller tiles, or let buffers that are never live together share one array".into(),
        };
        Some(draft.remedy(remedy).weight(bytes))
    })
}
