//! What a function takes and returns, and what each of its calls passes.
//!
//! Upstream: `SITargetLowering::getNumRegistersForCallingConv` and `ExpandVariadics`.

use super::tail_position;
use crate::ir::facts::flow::Flow;
use crate::ir::facts::words;
use crate::ir::llvm::ir::{AttributeSlot, Layout, Opcode, Value};
use crate::model::inputs::{Argument, CallAbi, CallSite};
use crate::model::uniformity;

/// The scan of registers adds what outlives the call.
pub fn scan_site<'m>(layout: &Layout<'m>, flow: &Flow<'m>, call: Value<'m>) -> CallSite {
    CallSite {
        abi: scan_abi(layout, call),
        ends_function: tail_position::ends_function(layout, call),
        is_uniform: call.callee().is_some_and(|callee| uniformity::is_uniform(callee.without_casts())),
        is_result_taken_apart: call.users().any(|user| user.is(Opcode::ExtractValue)),
        in_loop: flow.loop_depth(flow.block_of(call)) > 0,
        ..CallSite::default()
    }
}

/// `holder` is a function or a call.
pub fn scan_abi<'m>(layout: &Layout<'m>, holder: Value<'m>) -> CallAbi {
    // The back end replaces OpenCL's printf before it expands variadic calls.
    let is_printf =
        holder.callee().is_some_and(|callee| callee.is_declaration() && callee.name_bytes() == b"printf");
    let result = holder.content_type().and_then(|ty| ty.result());
    CallAbi {
        convention: holder.calling_convention().unwrap_or(0),
        arguments: if is_printf { Vec::new() } else { arguments(layout, holder) },
        result_registers: result.map_or(0, |ty| words(layout, ty)),
        result_bytes: result.map_or(0, |ty| layout.size(ty)),
        result_align: result.map_or(1, |ty| layout.preferred_align(ty)),
    }
}

/// Neighbours that go in vector registers are joined into one.
fn arguments<'m>(layout: &Layout<'m>, holder: Value<'m>) -> Vec<Argument> {
    let named = holder.content_type().and_then(|ty| ty.fixed_parameters_if_variadic()).unwrap_or(usize::MAX);
    let mut arguments = Vec::new();
    for (position, value) in holder.parameters().chain(holder.arguments()).enumerate() {
        let argument = argument(layout, holder, AttributeSlot::Parameter(position), value, position >= named);
        match (arguments.last_mut(), argument) {
            (Some(Argument::Vector(sum)), Argument::Vector(more)) => *sum = sum.saturating_add(more),
            _ => arguments.push(argument),
        }
    }
    // With nothing to put in it, the back end still makes a buffer of one byte.
    if holder.is_call() && holder.arguments().count() == named {
        arguments.push(Argument::Variadic { bytes: 1 });
    }
    arguments
}

fn argument<'m>(
    layout: &Layout<'m>,
    holder: Value<'m>,
    slot: AttributeSlot,
    value: Value<'m>,
    is_variadic: bool,
) -> Argument {
    let copied = match value.ty().address_space() {
        Some(_) => {
            holder.attribute_type(slot, "byval").or_else(|| holder.callee()?.attribute_type(slot, "byval"))
        }
        None => None,
    };
    match copied {
        _ if is_variadic => Argument::Variadic { bytes: layout.size(copied.unwrap_or(value.ty())) },
        Some(ty) => {
            let align = holder.attribute_number(slot, "align").unwrap_or_else(|| layout.align(ty));
            Argument::Copy { bytes: layout.size(ty), align }
        }
        None if holder.has_here_or_on_callee(slot, "inreg") => Argument::Scalar(words(layout, value.ty())),
        None => Argument::Vector(words(layout, value.ty())),
    }
}
