//! Each function's own frame: as LLVM 20 and later state it, or else from the stack pointer and the totals.

use super::expression::Symbols;
use super::listing::{Body, Listing};
use super::routines::Code;
use super::syntax::{integer, split_name};
use crate::codeobject::CompiledKernel;
use crate::program::{Call, FrameSize, Function, Placement, Program, RegisterCounts, StackObject};
use crate::target::{ASSUMED_ALLOCA_BYTES, ASSUMED_CALL_BYTES, AssumedSizes};

/// What the symbols and comments say of one function's stack.
struct Stated {
    /// With callees and assumed sizes.
    total: Option<u64>,
    /// Without callees, but with the size assumed for its dynamic allocas.
    stated: Option<u64>,
    /// Whether it or a callee has a dynamic stack.
    is_dynamic: Option<bool>,
    registers: Option<RegisterCounts>,
}

/// Sizes the frames of the functions with a body, which come first in `program` and have these `bodies`.
pub fn add<'a>(
    program: &mut Program,
    bodies: &[Code],
    listing: &Listing<'a>,
    kernels: &[CompiledKernel],
    symbols: &mut Symbols<'a>,
    version: u32,
) {
    let mut evidence: Vec<_> = listing.bodies.iter().map(|body| Stated::of(body, listing, symbols)).collect();
    for (id, figures) in kernels.iter().filter_map(|kernel| Some((kernel.function?, &kernel.figures))) {
        let known = &mut evidence[id.0];
        known.total = Some(figures.scratch_bytes);
        known.is_dynamic = known.is_dynamic.or(figures.dynamic_stack);
    }
    let in_cycle = program.on_direct_cycles();
    for ((id, known), stack) in
        program.ids().zip(&evidence).zip(bodies.iter().map(|code| &code.routine.stack))
    {
        let function = &mut program[id];
        known.settle_dynamic_alloca(function);
        let grows = function.has_dynamic_alloca();
        let assumed = if grows && AssumedSizes::with_resource_symbols(version).are_added() {
            ASSUMED_ALLOCA_BYTES
        } else {
            0
        };
        let size = known.stated.map(|size| size.saturating_sub(assumed)).or_else(|| {
            if grows || function.calls.iter().any(|call| !call.is_tail) {
                // Only then must the prologue move the stack pointer past the frame.
                let advance = stack.frame.or((listing.is_generated && !stack.is_written).then_some(0));
                advance.filter(|&size| known.total.is_none_or(|total| size <= total))
            } else if in_cycle[id.0] {
                None
            } else {
                less_callees(known.total?, function, &evidence)
            }
        });
        function.frame.size =
            size.map_or(FrameSize::Between { least: 0, most: known.total }, FrameSize::Exact);
        function.registers = known.registers;
    }
}

impl Stated {
    fn of<'a>(body: &Body<'a>, listing: &Listing<'a>, symbols: &mut Symbols<'a>) -> Self {
        let property = |name: &str| {
            ["", ".L"]
                .iter()
                .find_map(|prefix| listing.definitions.text(&format!("{prefix}{}.{name}", body.name)))
        };
        let mut value = |text: Option<&'a str>| u64::try_from(symbols.evaluate(text?).ok()?).ok();
        // Its own count comes first in its symbol. Before there were symbols, the comment counted callees too.
        let count = |name, comment| {
            let text = property(name).or(body.comment(comment))?;
            integer(split_name(text.trim_ascii().trim_start_matches("max(")).0)?.try_into().ok()
        };
        Self {
            total: value(body.comment("ScratchSize")),
            stated: property("private_seg_size").and_then(own_part),
            is_dynamic: value(property("has_dyn_sized_stack")).map(|flag| flag != 0),
            registers: count("num_vgpr", "NumVgprs")
                .map(|vgprs| RegisterCounts { vgprs, agprs: count("num_agpr", "NumAgprs").unwrap_or(0) }),
        }
    }

    /// The flag overrules what the instructions seemed to show.
    fn settle_dynamic_alloca(&self, function: &mut Function) {
        let is_leaf = function.calls.is_empty();
        // A hand-written kernel with no stack uses the stack pointer's register for anything.
        let has_no_stack = function.is_kernel && is_leaf && self.total == Some(0);
        if self.is_dynamic.map_or(has_no_stack, |is_dynamic| !is_dynamic) {
            function.objects.clear();
        } else if self.is_dynamic == Some(true) && is_leaf && !function.has_dynamic_alloca() {
            let placement = Placement::Dynamic { in_loop: false };
            function.objects.push(StackObject { placement, ..StackObject::default() });
        }
    }
}

/// The 96 of `96+max(g.private_seg_size)`.
fn own_part(text: &str) -> Option<u64> {
    let (number, rest) = split_name(text);
    if !rest.is_empty() && !rest.starts_with('+') {
        return None;
    }
    integer(number)?.try_into().ok()
}

/// What a total leaves for the function itself, unless it may hold the size assumed for a call.
fn less_callees(total: u64, function: &Function, evidence: &[Stated]) -> Option<u64> {
    let deeper = |most: u64, call: &Call| Some(most.max(evidence.get(call.direct_callee()?.0)?.total?));
    if !function.calls.is_empty() && total >= ASSUMED_CALL_BYTES {
        return None;
    }
    total.checked_sub(function.calls.iter().try_fold(0, deeper)?)
}
