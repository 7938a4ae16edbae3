//! A register is spilled while a load is still filling it.

use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::quoted;
use crate::support::phrase::count;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let (function, spill) = context.inspected(subject)?.premature_spill()?;
        let registers = count(spill.registers as usize, "VGPR");
        let mut draft =
            Draft::new(format!("spills {registers} that a load is still filling, and so saves stale data"))
                .at(spill.load.as_ref(), "the result of this load is spilled before any wait for it")
                .note("the compiler takes the result of inline assembly to be ready when the statement ends");
        if let Some((load, store)) = spill.load_offset.zip(spill.store_offset) {
            let name = quoted(&function.name);
            draft = draft.note(format!(
                "in {name}, the first such load is at +{load:#x} and its store at +{store:#x}"
            ));
        }
        let remedy = "put the wait in the same `asm` statement as the load, or load without assembly; \
                      more registers hide the fault only until the next spill";
        Some(draft.about(&function.name).remedy(remedy).weight(spill.registers.into()))
    })
}
