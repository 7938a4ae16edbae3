//! What `fix` changed.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::columns::{ASCII, cell_text};
use super::context::assumptions;
use super::terminal::{Column, FAINT, GOOD, STRONG, escape_controls, paint, write_table};
use crate::analysis::Metric;
use crate::analysis::{Kernel, Options};
use crate::commands::fix::{Fixed, Obstacle};
use crate::ir::llvm::BUILT_IN;
use crate::names::{display_name, quoted};
use crate::support::phrase::{count, list};

const KERNELS_SHOWN: usize = 20;
const NAMES_SHOWN: usize = 6;

pub fn text(fixed: &Fixed, destination: &str, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    let functions = count(fixed.changes.marked.len(), "function");
    let kernels = count(fixed.changes.marked_kernels.len(), "kernel");
    let added = match (fixed.changes.marked.len(), fixed.changes.marked_kernels.len()) {
        (0, 0) => "in which nothing could be marked `norecurse`".into(),
        (_, 0) => format!("with `norecurse` added to {functions}"),
        _ => format!("with `norecurse` added to {functions} and {kernels}"),
    };
    writeln!(out, "Wrote {}, {added}.", escape_controls(destination))?;
    let mut names = |title: &str, symbols: Vec<&String>| match symbols.len() {
        0 => Ok(()),
        total => writeln!(
            out,
            "  {title}: {}",
            escape_controls(&list(symbols.into_iter().map(|name| quoted(name)), total, NAMES_SHOWN))
        ),
    };
    names("marked", fixed.changes.marked.iter().collect())?;
    for (obstacle, title) in [
        (Obstacle::Recursive, "left, as they recurse"),
        (Obstacle::PossibleCycle, "left, as a pointer or another module may re-enter them"),
        (Obstacle::Replaceable, "left, as the linker may replace them"),
    ] {
        names(
            title,
            fixed.changes.left.iter().filter(|left| left.1 == obstacle).map(|left| &left.0).collect(),
        )?;
    }
    if fixed.changes.markable_in_whole_program > 0 {
        writeln!(
            out,
            "  If this module is the whole program, `--whole-program` marks {} more.",
            fixed.changes.markable_in_whole_program
        )?;
    }
    writeln!(out)?;
    kernel_table(fixed, options, out)?;
    for line in [&assumptions(&fixed.after)].into_iter().chain(fixed.notes.iter().map(|note| &note.text)) {
        writeln!(out, "{}", paint(FAINT, escape_controls(line)))?;
    }
    if fixed.changes.marked.is_empty() { Ok(()) } else { advice(fixed, out) }
}

fn kernel_table(fixed: &Fixed, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    let figures = |kernel: &Kernel| {
        (kernel.reported.scratch_bytes, kernel.reported.dynamic_stack, kernel.granted_bytes)
    };
    let mut shown: Vec<_> = fixed.kernels().collect();
    shown.sort_by_key(|(before, after)| {
        (figures(before) == figures(after), !after.reported.has_dynamic_stack())
    });
    let more = shown.len().saturating_sub(KERNELS_SHOWN);
    let stacks = fixed.after.stacks(options);
    let change = |before: String, after: String| {
        if before == after { after } else { format!("{before} → {}", paint(GOOD, after)) }
    };
    let row = |(before, after): (&Kernel, &Kernel)| {
        let causes =
            stacks.as_ref().zip(after.function).map(|(stacks, id)| stacks.causes(id, &after.reported));
        let kinds: BTreeSet<_> =
            causes.iter().flat_map(|causes| &causes.list).map(|cause| cause.kind).collect();
        vec![
            display_name(&before.name),
            change(before.reported.scratch_bytes.to_string(), after.reported.scratch_bytes.to_string()),
            change(
                cell_text(Metric::DynamicStack, before, ASCII),
                cell_text(Metric::DynamicStack, after, ASCII),
            ),
            change(before.granted_bytes.to_string(), after.granted_bytes.to_string()),
            kinds.into_iter().map(|kind| kind.label()).collect::<Vec<_>>().join(", "),
        ]
    };
    let columns = [
        ("Kernel", Column::Name),
        ("Scratch", Column::Number),
        ("Dynamic stack", Column::Text),
        ("Granted", Column::Number),
        ("Still has", Column::Text),
    ];
    if !shown.is_empty() {
        write_table(&columns, shown.into_iter().take(KERNELS_SHOWN).map(row).collect(), out)?;
    }
    if more > 0 {
        writeln!(out, "and {}; `--format json` lists all", count(more, "more kernel"))
    } else {
        Ok(())
    }
}

fn advice(fixed: &Fixed, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{}", paint(STRONG, "To get this in your own build"))?;
    writeln!(
        out,
        "  Run `scratchlint fix` on the linked device IR, just before `llc`. Or have your front end mark each"
    )?;
    writeln!(
        out,
        "  kernel `norecurse`, and run `opt -passes='cgscc(function-attrs),rpo-function-attrs'`: that covers"
    )?;
    writeln!(out, "  the functions that are `internal` and only called directly.")?;
    if let Some(older) = fixed.unreadable_for {
        writeln!(
            out,
            "  The output is {BUILT_IN} IR, which {older} may not read. With that compiler, pass \
             --toolchain or give text,"
        )?;
        writeln!(out, "  or add the attribute to the functions that `--format json` lists under `marked`.")?;
    }
    Ok(())
}
