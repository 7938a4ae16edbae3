//! What `fix` changed.

use std::collections::BTreeSet;
use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::context::assumptions;
use super::json::{KernelJson, write_document};
use super::terminal::{Column, FAINT, GOOD, STRONG, inert, paint, write_table};
use crate::analysis::{Kernel, Options};
use crate::fix::{Fixed, Obstacle};
use crate::phrase::{count, list};
use crate::problem::Problem;
use crate::symbol::{brief, quoted};
use crate::target::BUILT_IN_RELEASE;

const KERNELS_SHOWN: usize = 20;
const NAMES_SHOWN: usize = 6;

fn pairs(fixed: &Fixed) -> impl Iterator<Item = (&Kernel, &Kernel)> {
    let after: FxHashMap<&str, &Kernel> =
        fixed.after.kernels.iter().map(|kernel| (&*kernel.name, kernel)).collect();
    fixed.before.kernels.iter().filter_map(move |before| Some((before, *after.get(&*before.name)?)))
}

pub fn text(fixed: &Fixed, destination: &str, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    let (functions, kernels) =
        (count(fixed.changes.marked.len(), "function"), count(fixed.changes.marked_kernels.len(), "kernel"));
    let added = match (fixed.changes.marked.len(), fixed.changes.marked_kernels.len()) {
        (0, 0) => "in which nothing could be marked `norecurse`".into(),
        (_, 0) => format!("with `norecurse` added to {functions}"),
        _ => format!("with `norecurse` added to {functions} and {kernels}"),
    };
    writeln!(out, "Wrote {}, {added}.", inert(destination))?;
    let mut names = |title: &str, symbols: Vec<&String>| match symbols.len() {
        0 => Ok(()),
        total => writeln!(
            out,
            "  {title}: {}",
            inert(&list(symbols.into_iter().map(|name| quoted(name)), total, NAMES_SHOWN))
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
    for line in [assumptions(&fixed.after)].iter().chain(&fixed.notes) {
        writeln!(out, "{}", paint(FAINT, inert(line)))?;
    }
    if fixed.changes.marked.is_empty() { Ok(()) } else { advice(fixed, out) }
}

fn kernel_table(fixed: &Fixed, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    let figures = |kernel: &Kernel| {
        (kernel.reported.scratch_bytes, kernel.reported.dynamic_stack, kernel.granted_bytes)
    };
    let mut shown: Vec<_> = pairs(fixed).collect();
    shown.sort_by_key(|(before, after)| {
        (figures(before) == figures(after), !after.reported.has_dynamic_stack())
    });
    let more = shown.len().saturating_sub(KERNELS_SHOWN);
    let stacks = fixed.after.stacks(options);
    let change = |before: String, after: String| {
        if before == after { after } else { format!("{before} → {}", paint(GOOD, after)) }
    };
    let dynamic = |kernel: &Kernel| {
        kernel.reported.dynamic_stack.map_or("-", |on| if on { "yes" } else { "no" }).to_owned()
    };
    let row = |(before, after): (&Kernel, &Kernel)| {
        let causes =
            stacks.as_ref().zip(after.function).map(|(stacks, id)| stacks.causes(id, &after.reported));
        let kinds: BTreeSet<_> =
            causes.iter().flat_map(|causes| &causes.list).map(|cause| cause.kind).collect();
        vec![
            brief(&before.name),
            change(before.reported.scratch_bytes.to_string(), after.reported.scratch_bytes.to_string()),
            change(dynamic(before), dynamic(after)),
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
            "  The output is LLVM {BUILT_IN_RELEASE} IR, which {older} may not read. With that compiler, pass \
             --toolchain or give text,"
        )?;
        writeln!(out, "  or add the attribute to the functions that `--format json` lists under `marked`.")?;
    }
    Ok(())
}

/// Without `fixed`, the document that says why nothing was written.
pub fn json(fixed: Option<&Fixed>, problems: &[Problem], out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Left<'a> {
        name: &'a str,
        reason: Obstacle,
    }
    #[derive(Serialize)]
    struct Pair<'a> {
        name: &'a str,
        before: KernelJson<'a>,
        after: KernelJson<'a>,
    }
    #[derive(Default, Serialize)]
    struct Body<'a> {
        marked: Vec<&'a String>,
        left: Vec<Left<'a>>,
        kernels: Vec<Pair<'a>>,
        notes: &'a [String],
    }
    let body = fixed.map(|fixed| Body {
        marked: fixed.changes.marked.iter().chain(&fixed.changes.marked_kernels).collect(),
        left: fixed.changes.left.iter().map(|(name, reason)| Left { name, reason: *reason }).collect(),
        kernels: pairs(fixed)
            .map(|(before, after)| Pair {
                name: &before.name,
                before: KernelJson::new(&fixed.before, before),
                after: KernelJson::new(&fixed.after, after),
            })
            .collect(),
        notes: &fixed.notes,
    });
    write_document(body.unwrap_or_default(), problems, out)
}
