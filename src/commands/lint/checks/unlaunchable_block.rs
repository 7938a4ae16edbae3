//! A block that the kernel declares, or that the user launches, cannot run.

use super::unseen_callee;
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::explain::edit::Edit;
use crate::launch::{largest_block, vgpr_budget};
use crate::names::quoted;
use crate::program::Figures;
use crate::target::MAX_BLOCK_SIZE;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let (reported, launched) = (subject.reported, subject.kernel.launch.block_size);
        if let Some((threads, declared)) =
            launched.zip(reported.max_block_size).filter(|(threads, most)| threads > most)
        {
            let draft = Draft::new(format!(
                "is launched with {threads} threads per block, but declares at most {declared}"
            ));
            let written = Edit::MaxBlockSize(threads).written_in(context.language(subject));
            let other_way = written.map(|written| format!(", or declare {threads}, with {written}"));
            return Some(draft.remedy(format!("launch at most {declared} threads{}", other_way.unwrap_or_default())));
        }
        if let Some(threads) = launched.filter(|&threads| threads < reported.min_block_size) {
            let least = reported.min_block_size;
            let draft = Draft::new(format!("is launched with {threads} threads per block, but requires at least {least}"));
            return Some(draft.remedy("launch it with the size that it declares, or change `reqd_work_group_size`"));
        }
        let threads = launched.or(reported.max_block_size)?.min(MAX_BLOCK_SIZE);
        let allowed = largest_block(reported, context.hardware).filter(|&allowed| allowed < threads)?;
        let vgprs = reported.occupied_vgprs()?;
        let used = Figures { reserved_vgprs: None, ..reported.clone() };
        let registers = match largest_block(&used, context.hardware) {
            Some(unpadded) if unpadded >= threads => "the registers that the compiler reserved to limit its waves".into(),
            _ => format!("its {}", reported.vector_registers()),
        };
        let verb = if launched.is_some() { "is launched with" } else { "declares" };
        let mut draft = Draft::new(format!(
            "{verb} {threads} threads per block, but {registers} allow only {allowed}"
        ))
        .note(format!(
            "a block of {threads} leaves each lane {} VGPRs",
            vgpr_budget(reported, context.hardware, threads)
        ));
        if let (Some(cause), Some(stacks)) = (unseen_callee(subject), &context.stacks) {
            draft = (draft.along(stacks.program, &cause.path))
                .at(cause.location(stacks.program), "this call")
                .note(format!(
                    "an {} is charged the registers of the module's hungriest function",
                    cause.kind.label()
                ));
        }
        let measured = context.unit.prediction().zip(context.graph(subject));
        let hungriest = measured.and_then(|(prediction, (stacks, kernel))| {
            let callee = prediction[kernel].registers.filter(|registers| registers.from != kernel)?.from;
            Some(&stacks.program[callee].name)
        });
        if let Some(name) = hungriest {
            draft = draft.note(format!("they are the registers of {}", quoted(name))).about(name);
        }
        // A callee that is built for a smaller bound can grow to match, and then fails in the same way.
        let remedy = format!(
            "launch at most {allowed} threads with this build, or make the callees use fewer registers; a smaller \
             declared size changes the registers too"
        );
        let remedy = context.with_advise(subject, remedy);
        Some(draft.remedy(remedy).doubt(context.hardware_doubt()).weight(vgprs.into()))
    })
}
