//! The call graph for Graphviz.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use super::terminal::escape_controls;
use crate::analysis::{Options, Report, Unit};
use crate::names::display_name;
use crate::needed::{Resolution, StackAnalysis, Trust};
use crate::program::{FrameSize, FunctionId};

/// One cluster for each unit, with what its kernels reach. The deepest paths are bold.
pub fn write(report: &Report, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph calls {{\n  rankdir=LR;\n  node [shape=box, fontname=\"monospace\"];")?;
    for (index, unit) in report.units.iter().enumerate().filter(|(_, unit)| !unit.kernels.is_empty()) {
        writeln!(
            out,
            "  subgraph cluster_{index} {{\n    label={};",
            quote(&[format!("{} ({})", unit.source, unit.target)])
        )?;
        for (number, kernel) in unit.kernels.iter().enumerate() {
            if unit.program.is_none() || kernel.function.is_none() {
                let label =
                    quote(&[kernel.label(), format!("{} bytes in all", kernel.reported.scratch_bytes)]);
                writeln!(out, "    u{index}_k{number} [label={label}, peripheries=2];")?;
            }
        }
        if let Some(stacks) = unit.stacks(options) {
            graph(&format!("u{index}_n"), unit, &stacks, out)?;
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}

fn graph(prefix: &str, unit: &Unit, stacks: &StackAnalysis<'_>, out: &mut dyn Write) -> io::Result<()> {
    let kernels: Vec<FunctionId> = unit.kernels.iter().filter_map(|kernel| kernel.function).collect();
    let steps = kernels.iter().flat_map(|&kernel| stacks.deepest_path(kernel).steps);
    let deepest: FxHashSet<_> = steps.filter_map(|step| step.call).collect();
    for node in stacks.reached_from(&kernels) {
        let attributes = match node.function {
            Some(function) => function_attributes(stacks, function),
            None => "label=\"pointer\", shape=diamond".into(),
        };
        writeln!(out, "    {prefix}{} [{attributes}];", node.id)?;
        let mut links = node.links;
        links.sort_by_key(|link| (link.to, !link.call.is_some_and(|call| deepest.contains(&call))));
        links.dedup_by_key(|link| link.to);
        for link in links {
            let style = [
                link.call.is_some_and(|call| deepest.contains(&call)).then_some("penwidth=3"),
                link.call.is_some_and(|call| stacks.program[call].is_tail).then_some("label=\"tail\""),
                (link.trust == Trust::Listed).then_some("style=dashed"),
                (link.trust == Trust::Guessed).then_some("style=dotted"),
            ];
            let style: Vec<&str> = style.into_iter().flatten().collect();
            writeln!(out, "    {prefix}{} -> {prefix}{} [{}];", node.id, link.to, style.join(", "))?;
        }
    }
    Ok(())
}

fn function_attributes(stacks: &StackAnalysis<'_>, id: FunctionId) -> String {
    let function = &stacks.program[id];
    let size = match function.frame.size {
        FrameSize::Exact(bytes) => format!("{bytes} bytes"),
        FrameSize::Estimate(bytes, _) => format!("about {bytes} bytes"),
        FrameSize::Between { least, most: Some(most) } => format!("{least} to {most} bytes"),
        FrameSize::Between { least, most: None } => format!("at least {least} bytes"),
        FrameSize::Unknown => "size unknown".into(),
    };
    let is_recursive = stacks.cycle_of(id).is_some();
    let calls_unknown = function.calls.iter().enumerate().any(|(index, call)| {
        call.direct_callee().is_none()
            && stacks.targets(crate::program::CallId { caller: id, index }).0 == Resolution::Unknown
    });
    let troubles = [
        (!function.is_defined, "not defined here"),
        (is_recursive, "recursive"),
        (function.has_dynamic_alloca(), "dynamic alloca"),
        (calls_unknown, "calls an unknown pointer"),
        (
            function.is_defined && !function.is_kernel && !is_recursive && function.norecurse == Some(false),
            "lacks norecurse",
        ),
    ];
    let mut lines = vec![display_name(&function.name), size];
    lines.extend(troubles.into_iter().filter(|&(applies, _)| applies).map(|(_, words)| words.to_owned()));
    let colour = if lines.len() > 2 { ", color=red" } else { "" };
    let outline = if function.is_kernel { ", peripheries=2" } else { "" };
    format!("label={}{colour}{outline}", quote(&lines))
}

/// Graphviz also decodes HTML entities in a quoted label.
fn quote(lines: &[String]) -> String {
    let escaped = lines
        .iter()
        .map(|line| escape_controls(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"));
    format!("\"{}\"", escaped.collect::<Vec<_>>().join("\\n"))
}
