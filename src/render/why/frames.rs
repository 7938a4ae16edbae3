//! The deepest path as a tree: each frame with a bar, and what is in it.

use std::cmp::Reverse;
use std::io::{self, Write};

use crate::explain::words::overallocation;
use crate::need::{DeepestPath, Stacks, Step};
use crate::phrase::count;
use crate::program::{FrameSize, Function, Location, Placement, StackObject};
use crate::render::terminal::{FAINT, STRONG, inert, paint};
use crate::symbol::brief;

const BAR_COLUMNS: u64 = 16;
const OBJECTS_SHOWN: usize = 4;
/// Of a longer path, this many frames at each end are shown.
const PATH_ENDS: usize = 10;
const DEEPEST_INDENT: usize = 10;

/// Writes the rows of a breakdown, with bars in proportion to `total`.
pub struct Rows<'a> {
    pub total: u64,
    pub out: &'a mut dyn Write,
}

impl Rows<'_> {
    /// `text` must be inert already. Without `bytes`, the size is unknown.
    pub fn main(&mut self, bytes: Option<u64>, text: &str) -> io::Result<()> {
        let share = u128::from(bytes.unwrap_or(0)) * u128::from(BAR_COLUMNS * 8);
        let eighths = share.div_ceil(self.total.max(1).into()).min((BAR_COLUMNS * 8).into()) as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        let number = bytes.map_or("?".into(), |bytes| bytes.to_string());
        writeln!(self.out, "  {number:>8}  {bar:<0$}  {text}", BAR_COLUMNS as usize)
    }

    fn under(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "{:1$}{text}", "", BAR_COLUMNS as usize + 14)
    }
}

/// `  file:line`, faint.
pub fn place(location: Option<&Location>) -> String {
    let known = location.filter(|location| location.line > 0);
    known.map(|location| format!("  {}", paint(FAINT, inert(&location.to_string())))).unwrap_or_default()
}

/// The objects that take stack.
pub fn largest_first(function: &Function) -> Vec<&StackObject> {
    let on_stack =
        |object: &&StackObject| !matches!(object.placement, Placement::Lds { .. } | Placement::Removed);
    let mut objects: Vec<&StackObject> = function.objects.iter().filter(on_stack).collect();
    objects.sort_by_key(|object| Reverse(object.bytes.unwrap_or(u64::MAX)));
    objects
}

/// The rows add up to `needed_bytes`.
pub fn write(
    stacks: &Stacks<'_>,
    path: &DeepestPath,
    needed_bytes: u64,
    all: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut rows = Rows { total: needed_bytes, out };
    let size = |step: &Step| step.bytes.saturating_add(step.repeated_bytes);
    let length = path.steps.len();
    let skipped = if all || length <= 2 * PATH_ENDS + 1 { 0..0 } else { PATH_ENDS..length - PATH_ENDS };
    for (depth, step) in path.steps.iter().enumerate() {
        let indent = "   ".repeat(depth.saturating_sub(1).min(DEEPEST_INDENT));
        if !skipped.contains(&depth) {
            write_step(stacks, step, depth, &indent, (all, depth + 1 == length), &mut rows)?;
        } else if depth == skipped.start {
            let bytes = path.steps[skipped.clone()].iter().map(size).fold(0, u64::saturating_add);
            rows.main(
                Some(bytes),
                &format!("{indent}└─ {}; `--all` lists them", count(skipped.len(), "more frame")),
            )?;
        }
    }
    if path.omitted_bytes > 0 {
        rows.main(Some(path.omitted_bytes), "the rest of the path, which is too long to list")?;
    }
    let listed = path.steps.iter().map(size).fold(path.omitted_bytes, u64::saturating_add);
    if needed_bytes > listed {
        rows.main(Some(needed_bytes - listed), "in frames whose size the machine code does not show")?;
    }
    Ok(())
}

fn write_step(
    stacks: &Stacks<'_>,
    step: &Step,
    depth: usize,
    indent: &str,
    (all, is_last): (bool, bool),
    rows: &mut Rows<'_>,
) -> io::Result<()> {
    let function = &stacks.program[step.function];
    let call = step.call.map(|call| &stacks.program[call]);
    let is_stated = stacks.has_stated_frame(step.function) && !function.frame.size.is_exact();
    let size = match function.frame.size {
        _ if step.leaves_by_tail_call => {
            Some(format!("its {} bytes are freed by a tail call", function.frame.size.bytes()))
        }
        FrameSize::Unknown | FrameSize::Between { .. } if is_stated => Some("by your facts".into()),
        FrameSize::Unknown if !function.is_defined => Some("not defined here".into()),
        FrameSize::Between { least, most: Some(most) } => Some(format!("between {least} and {most} bytes")),
        FrameSize::Between { most: None, .. } => Some("perhaps more than the machine code shows".into()),
        _ => None,
    };
    let route = match call {
        Some(call) if step.is_guess && call.direct_callee().is_some() => Some("called back, by a guess"),
        _ if step.is_guess => Some("a guessed target of a pointer"),
        Some(call) if call.direct_callee().is_none() => Some("through a pointer"),
        None if depth > 0 => Some("from inline assembly"),
        _ => None,
    };
    let cycle = stacks.cycle_of(step.function).filter(|cycle| cycle.grows).map(|_| "recursive");
    let remarks: Vec<String> =
        size.into_iter().chain([route, cycle].into_iter().flatten().map(str::to_owned)).collect();
    let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) };
    let branch = if depth == 0 { String::new() } else { format!("{indent}└─ ") };
    let name = paint(STRONG, inert(&brief(&function.name)));
    let location = call.and_then(|call| call.locations.first()).or(function.location.as_ref());
    let is_unknown = function.frame.size == FrameSize::Unknown && !is_stated;
    rows.main((!is_unknown).then_some(step.bytes), &format!("{branch}{name}{remarks}{}", place(location)))?;
    let stem = format!("{indent}{}{}", if depth == 0 { "" } else { "   " }, if is_last { " " } else { "│" });
    if !step.leaves_by_tail_call {
        for line in contents(function, all) {
            rows.under(&format!("{stem} {line}"))?;
        }
        if let Some(line) = beyond_frame(function, step) {
            rows.under(&format!("{stem} {}", paint(FAINT, inert(&line))))?;
        }
    }
    if step.repeated_bytes > 0 {
        rows.main(
            Some(step.repeated_bytes),
            &format!("{stem} its further levels, to the depth in your facts"),
        )?;
    }
    Ok(())
}

/// What a step takes besides its frame and the sizes of its allocas.
fn beyond_frame(function: &Function, step: &Step) -> Option<String> {
    match (step.bytes_between, overallocation(function)) {
        (0, cause) => cause.filter(|_| function.body.stacks_allocas),
        (bytes, Some(cause)) => Some(format!("{bytes}  more, since {cause}")),
        (bytes, None) => Some(format!("{bytes}  in the external code that calls back, by your facts")),
    }
}

/// What is in a frame. Its static parts add up to the frame's size.
fn contents(function: &Function, all: bool) -> Vec<String> {
    let (frame, parts) = (function.frame.size.bytes(), function.frame.parts);
    let columns = frame.to_string().len();
    let mut objects = largest_first(function);
    objects.retain(|object| !matches!(object.placement, Placement::SharedWith(_)));
    let shown = if all || objects.len() == OBJECTS_SHOWN + 1 {
        objects.len()
    } else {
        OBJECTS_SHOWN.min(objects.len())
    };
    let mut lines: Vec<String> = objects[..shown].iter().map(|object| object_line(object, columns)).collect();
    let static_bytes = |objects: &[&StackObject]| {
        let in_frame = objects.iter().filter(|object| object.placement == Placement::Frame);
        in_frame.filter_map(|object| object.bytes).fold(0, u64::saturating_add)
    };
    if shown < objects.len() {
        lines.push(format!(
            "{:>columns$}  {}",
            static_bytes(&objects[shown..]),
            count(objects.len() - shown, "smaller object")
        ));
    }
    let others = [
        (parts.stack_arguments, "arguments"),
        (parts.spills, "spills"),
        (parts.saved_registers, "saved registers"),
        (parts.emergency_slot, "reserved by the compiler"),
    ];
    let explained = others.iter().map(|&(bytes, _)| bytes).fold(static_bytes(&objects), u64::saturating_add);
    if explained > 0 && frame > 0 {
        let rest = frame.saturating_sub(explained);
        let alignment = function.objects.iter().map(|object| object.align).fold(16, u64::max);
        let is_padding = rest < alignment.saturating_mul(objects.len() as u64 + 1);
        let others =
            others.into_iter().chain([(rest, if is_padding { "padding" } else { "padding or unexplained" })]);
        let others: Vec<(u64, &str)> = others.filter(|&(bytes, _)| bytes > 0).collect();
        let total = others.iter().map(|&(bytes, _)| bytes).fold(0, u64::saturating_add);
        let words: Vec<String> = match &others[..] {
            [(_, only)] => vec![(*only).to_owned()],
            _ => others.iter().map(|(bytes, what)| format!("{what} ({bytes})")).collect(),
        };
        lines.extend((total > 0).then(|| paint(FAINT, format!("{total:>columns$}  {}", words.join(", ")))));
    }
    lines
}

fn object_line(object: &StackObject, columns: usize) -> String {
    let bytes = object.bytes.map_or("?".into(), |bytes| bytes.to_string());
    let name = if object.name.is_empty() { "(unnamed)".into() } else { inert(&object.name) };
    let remark = match object.placement {
        Placement::Dynamic { in_loop: true } => " (allocated in a loop)",
        Placement::Dynamic { .. } => " (allocated at run time)",
        _ => "",
    };
    format!("{bytes:>columns$}  {name}{remark}{}", place(object.location.as_ref()))
}
