//! Each function's own frame: as LLVM 20 and later state it, or else from the stack pointer and the totals.

use super::expression::Symbols;
use super::listing::{Body, Listing, Statement};
use super::syntax::{integer, split_name};
use crate::codeobject::CompiledKernel;
use crate::program::{Call, FrameSize, Function, Placement, Program, StackObject};
use crate::target::{Hardware, alloca_guess, call_guess};

const STACK_POINTER: &str = "s32";
/// The frame and base pointers, from which an epilogue restores it.
const SAVED_IN: [&str; 2] = ["s33", "s34"];

/// What the text says of one function's stack.
#[derive(Default)]
struct Evidence {
    /// With callees and assumed sizes.
    total: Option<u64>,
    /// Without callees, but with the size assumed for its dynamic allocas.
    stated: Option<u64>,
    /// Whether it or a callee has a dynamic stack.
    is_dynamic: Option<bool>,
    stack: StackUse,
}

/// Sizes the frames of the functions with a body, which come first in `program`.
pub fn add<'a>(
    program: &mut Program,
    listing: &Listing<'a>,
    kernels: &[CompiledKernel],
    symbols: &mut Symbols<'a>,
    hardware: &Hardware,
    version: u32,
) {
    let mut evidence: Vec<_> =
        listing.bodies.iter().map(|body| Evidence::of(body, listing, symbols)).collect();
    for (id, figures) in kernels.iter().filter_map(|kernel| Some((kernel.function?, &kernel.figures))) {
        let known = &mut evidence[id.0];
        known.total = Some(figures.scratch_bytes);
        known.is_dynamic = known.is_dynamic.or(figures.dynamic_stack);
    }
    let wave_size = kernels.first().map_or(hardware.default_wave_size, |kernel| kernel.figures.wave_size);
    let scale =
        if hardware.architected_flat_scratch || uses_flat_scratch(listing) { 1 } else { wave_size.into() };
    let in_cycle = program.on_direct_cycles();

    for (id, known) in program.ids().zip(&evidence) {
        let function = &mut program[id];
        let grows = known.has_dynamic_alloca(function);
        let assumed = if grows && version < 5 { alloca_guess() } else { 0 };
        let size = known.stated.map(|size| size.saturating_sub(assumed)).or_else(|| {
            if grows || function.calls.iter().any(|call| !call.is_tail) {
                // Only then must the prologue move the stack pointer past the frame.
                let advance = known.stack.advance.or(listing.is_generated.then_some(0))? / scale;
                Some(advance).filter(|&size| known.total.is_none_or(|total| size <= total))
            } else {
                less_callees(known.total?, function, &evidence).filter(|_| !in_cycle[id.0])
            }
        });
        function.frame.size =
            size.map_or(FrameSize::Between { least: 0, most: known.total }, FrameSize::Exact);
        if grows {
            let placement = Placement::Dynamic { in_loop: false };
            function.objects.push(StackObject { placement, ..StackObject::default() });
        }
    }
}

impl Evidence {
    fn of<'a>(body: &Body<'a>, listing: &Listing<'a>, symbols: &mut Symbols<'a>) -> Self {
        let property = |name: &str| {
            ["", ".L"]
                .iter()
                .find_map(|prefix| listing.definitions.text(&format!("{prefix}{}.{name}", body.name)))
        };
        let mut value = |text: Option<&'a str>| u64::try_from(symbols.evaluate(text?).ok()?).ok();
        Self {
            total: value(body.scratch_size),
            stated: property("private_seg_size").and_then(own_part),
            is_dynamic: value(property("has_dyn_sized_stack")).map(|flag| flag != 0),
            stack: stack_use(&body.statements),
        }
    }

    fn has_dynamic_alloca(&self, function: &Function) -> bool {
        let is_leaf = function.calls.is_empty();
        match self.is_dynamic {
            Some(is_dynamic) => is_dynamic && (is_leaf || self.stack.grows),
            // A hand-written kernel with no stack uses that register for anything.
            None => self.stack.grows && !(function.is_kernel && is_leaf && self.total == Some(0)),
        }
    }
}

/// The 96 of `96+max(g.private_seg_size)`.
fn own_part(text: &str) -> Option<u64> {
    let (number, rest) = split_name(text);
    integer(number).filter(|_| rest.is_empty() || rest.starts_with('+'))?.try_into().ok()
}

/// What a total leaves for the function itself, unless it may hold the size assumed for a call.
fn less_callees(total: u64, function: &Function, evidence: &[Evidence]) -> Option<u64> {
    let deeper = |most: u64, call: &Call| Some(most.max(evidence.get(call.direct_callee()?.0)?.total?));
    let own = total.checked_sub(function.calls.iter().try_fold(0, deeper)?);
    own.filter(|_| function.calls.is_empty() || total < call_guess())
}

fn uses_flat_scratch(listing: &Listing<'_>) -> bool {
    let mut statements = listing.bodies.iter().flat_map(|body| &body.statements);
    statements
        .any(|statement| matches!(statement, Statement::Instruction(name, _) if name.starts_with("scratch_")))
}

/// What a function's instructions do with the stack pointer.
#[derive(Default)]
struct StackUse {
    /// How far the prologue advances it: bytes per lane, times the wave size with buffer scratch.
    advance: Option<u64>,
    /// It is advanced again later, as for a dynamic alloca.
    grows: bool,
}

fn stack_use(statements: &[Statement<'_>]) -> StackUse {
    let mut found = StackUse::default();
    for statement in statements {
        let Statement::Instruction(mnemonic, operands) = *statement else { continue };
        if operands.split(',').next() != Some(STACK_POINTER) || mnemonic.starts_with("s_cmp") {
            continue;
        }
        let last = operands.rsplit(',').next().unwrap_or_default().trim_ascii();
        // A short immediate is printed as 16 bits and a long one as 32, both without a sign.
        let is_short = mnemonic.starts_with("s_addk") || mnemonic.starts_with("s_movk");
        let amount = integer(last).map(|value| if is_short { (value as i16).into() } else { value as i32 });
        match (amount.map(u64::try_from), found.advance) {
            (Some(Err(_)), _) => {}
            (Some(_), _) if mnemonic.starts_with("s_sub") => {}
            (Some(Ok(bytes)), None) => found.advance = Some(bytes),
            // LLVM 10 starts a kernel's stack at the wave's offset, which is in a register.
            (None, None) if mnemonic == "s_mov_b32" => found.advance = Some(0),
            (None, _) if mnemonic == "s_mov_b32" && SAVED_IN.contains(&last) => {}
            _ => found.grows = true,
        }
    }
    found
}
