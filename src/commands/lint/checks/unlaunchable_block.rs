//! A block that the kernel declares, or that the user launches, cannot run.

use super::unseen_callee;
use crate::analysis::explain::edit::Edit;
use crate::commands::lint::context::{Context, Subject};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::launch::{largest_block, vgpr_budget};
use crate::names::quoted;
use crate::program::Figures;
use crate::target::{Language, MAX_BLOCK_SIZE};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        outside_declared_sizes(context, subject).or_else(|| too_many_registers(context, subject))
    })
}

fn outside_declared_sizes(context: &Context<'_>, subject: &Subject<'_>) -> Option<Draft> {
    let threads = subject.kernel.launch.block_size?;
    if let Some(most) = subject.reported.max_block_size
        && threads > most
    {
        let draft = Draft::of_variant(
            "over the bound",
            format!("is launched with {threads} threads per block, but declares at most {most}"),
        );
        let bound = Edit::MaxBlockSize(threads).written_for(&subject.kernel.name, context.language(subject));
        let other_way = bound.map(|bound| format!(", or declare {threads}, with {bound}"));
        return Some(draft.remedy(format!(
            "{}{}",
            smaller_launch(context, subject, most),
            other_way.unwrap_or_default()
        )));
    }
    let least = subject.reported.min_block_size;
    if threads >= least {
        return None;
    }
    let draft = Draft::of_variant(
        "under the bound",
        format!("is launched with {threads} threads per block, but requires at least {least}"),
    );
    Some(draft.remedy("launch it with the size that it declares, or change `reqd_work_group_size`"))
}

fn smaller_launch(context: &Context<'_>, subject: &Subject<'_>, threads: u32) -> String {
    let warps = threads.checked_div(subject.reported.wave_size).and_then(u32::checked_ilog2);
    match (context.language(subject), warps) {
        (Language::Triton, Some(exponent)) => format!("use at most `num_warps={}`", 1 << exponent),
        _ => format!("launch at most {threads} threads"),
    }
}

fn too_many_registers<'a>(context: &Context<'a>, subject: &Subject<'a>) -> Option<Draft> {
    let reported = subject.reported;
    let launched = subject.kernel.launch.block_size;
    let threads = launched.or(reported.max_block_size)?.min(MAX_BLOCK_SIZE);
    let allowed = largest_block(reported, context.hardware).filter(|&allowed| allowed < threads)?;
    let unpadded = Figures { reserved_vgprs: None, ..reported.clone() };
    let registers = if largest_block(&unpadded, context.hardware) >= Some(threads) {
        "the registers that the compiler reserved to limit its waves".into()
    } else {
        format!("its {}", reported.vector_registers())
    };
    let verb = if launched.is_some() { "is launched with" } else { "declares" };
    let budget = vgpr_budget(reported, context.hardware, threads);
    let draft = Draft::of_variant(
        "registers",
        format!("{verb} {threads} threads per block, but {registers} allow only {allowed}"),
    )
    .note(format!("a block of {threads} leaves each lane {budget} VGPRs"));
    // A callee that is built for a smaller bound can grow to match, and then fails in the same way.
    let remedy = format!(
        "{} with this build, or make the callees use fewer registers; a smaller declared size changes the \
         registers too",
        smaller_launch(context, subject, allowed)
    );
    let draft =
        with_source_of_registers(draft, context, subject).remedy(context.with_advise(subject, remedy));
    Some(draft.doubt(context.hardware_doubt()).weight(reported.occupied_vgprs()?.into()))
}

/// Adds the call, and the callee, that the kernel has its registers from.
fn with_source_of_registers<'a>(mut draft: Draft, context: &Context<'a>, subject: &Subject<'a>) -> Draft {
    let Some((stacks, kernel)) = context.graph(subject) else { return draft };
    let program = stacks.program;
    if let Some(cause) = unseen_callee(subject) {
        let note =
            format!("an {} is charged the registers of the module's hungriest function", cause.kind.label());
        draft = draft.along(program, &cause.path).at(cause.location(program), "this call").note(note);
    }
    if let Some(registers) = context.unit.prediction().and_then(|prediction| prediction[kernel].registers)
        && registers.from != kernel
    {
        let name = &program[registers.from].name;
        draft = draft.note(format!("they are the registers of {}", quoted(name))).about(name);
    }
    draft
}
