//! One file per lint. What each looks for, and why, is on its page in `rules/lints`.

pub mod alloca_address_space;
pub mod assumed_stack_size;
pub mod cold_path_scratch;
pub mod dynamic_alloca;
pub mod external_call;
pub mod false_norecurse;
pub mod indirect_call;
pub mod lds_forced_inline;
pub mod lds_limit;
pub mod lds_unallocated;
pub mod needless_dynamic_stack;
pub mod needless_flat_scratch_init;
pub mod recursion;
pub mod register_spill;
pub mod scratch_limit;
pub mod scratch_reallocation;
pub mod stack_overflow;
pub mod stale_attribute;
pub mod under_reported_stack;
pub mod unexplained_dynamic_stack;
pub mod unlaunchable_block;

use super::draft::Draft;
use crate::explain::words::overallocation;
use crate::need::{DeepestPath, Step};
use crate::program::{FunctionId, Program};
use crate::symbol::quoted;
use crate::util::phrase::list;

/// The step that adds most to a path; of equals, the deepest.
fn heaviest(path: &DeepestPath) -> Option<&Step> {
    path.steps.iter().max_by_key(|step| step.bytes.saturating_add(step.repeated_bytes))
}

/// Points `draft` at the largest stack object of `function`, whose frame has `bytes`, and lists its largest in a note.
fn with_objects(draft: Draft, program: &Program, function: FunctionId, bytes: u64) -> Draft {
    let function = &program[function];
    let mut objects: Vec<_> = function.frame_objects().collect();
    objects.sort_by_key(|object| std::cmp::Reverse(object.bytes));
    let draft = draft
        .at(function.location.as_ref(), format!("its frame is {bytes} bytes"))
        .notes(overallocation(function));
    let Some(largest) = objects.first() else { return draft };
    let described = objects.iter().map(|object| match (object.name.as_str(), object.bytes.unwrap_or(0)) {
        ("", bytes) => format!("an unnamed object ({bytes} bytes)"),
        (name, bytes) => format!("`{name}` ({bytes} bytes)"),
    });
    draft
        .at(
            largest.location.as_ref(),
            format!("`{}` takes {} bytes", largest.name, largest.bytes.unwrap_or(0)),
        )
        .naming(&largest.name)
        .note(format!("the frame of {} holds {}", quoted(&function.name), list(described, objects.len(), 3)))
}
