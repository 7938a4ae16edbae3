//! Call sites: who is called, and with what.

use std::iter::successors;

use super::flow::Flow;
use super::{Reader, function, registers, tail, targets, uniformity};
use crate::llvm::ir::{AttributeSlot, Value};
use crate::program::{Argument, Call, CallSite, Callee, FunctionId, Interface, Linkage};

/// A call to anything but an intrinsic or inline assembly.
pub fn is_real_call(instruction: Value<'_>) -> bool {
    instruction.callee().is_some_and(|callee| !callee.is_inline_assembly() && !callee.is_intrinsic())
}

/// `None` for inline assembly, and for a call to null or undef, which the back end drops.
pub fn read<'m>(reader: &Reader<'m>, flow: &Flow<'m>, call: Value<'m>) -> Option<(Call, CallSite)> {
    let operand = call.callee()?;
    let target = operand.without_casts();
    if target.is_inline_assembly() || target.is_null_pointer() || target.is_undefined() {
        return None;
    }
    let aliased = |alias: &Value<'m>| alias.operand(0).filter(|_| alias.is_alias()).map(Value::without_casts);
    let chain = || successors(Some(target), aliased);
    let callee = match chain().last().and_then(|last| reader.ids.get(&last)) {
        Some(&id) if target.is_function() => Callee::Direct(id),
        Some(&aliasee) => {
            let replaceable =
                chain().any(|link| link.is_alias() && function::linkage(link) == Linkage::Replaceable);
            Callee::Alias { aliasee, replaceable }
        }
        None => reader.targets.of(reader, call, target),
    };
    let block = flow.block_of(call);
    let site = CallSite {
        interface: interface(reader, call),
        is_marked_tail: call.is_marked_tail(),
        ends_function: tail::ends_function(&reader.layout, call),
        is_uniform: uniformity::is_uniform(target),
        is_disguised: target.is_constant()
            && (!operand.is_function() || operand.content_type() != call.content_type()),
        in_loop: flow.loop_depth(block) > 0,
        ..CallSite::default()
    };
    let (is_cold, locations) = (flow.is_cold(block), reader.debug.of_instruction(call));
    Some((Call { is_cold, locations, ..Call::to(callee) }, site))
}

/// The functions that `call` passes to a declaration.
pub fn callbacks<'m>(reader: &Reader<'m>, call: Value<'m>) -> impl Iterator<Item = FunctionId> {
    let leaves = call.callee().is_some_and(|callee| callee.is_function() && callee.is_declaration());
    let arguments = call.arguments().take_while(move |_| leaves);
    let pointers = arguments.filter(|argument| argument.ty().address_space().is_some());
    let values = pointers.flat_map(|pointer| targets::sources(pointer, false).unwrap_or_default());
    values.filter_map(|value| reader.ids.get(&value).copied())
}

/// An attribute of a function, or of a call or its callee.
pub fn has(holder: Value<'_>, slot: AttributeSlot, name: &str) -> bool {
    holder.has_at(slot, name)
        || holder.callee().is_some_and(|callee| callee.is_function() && callee.has_at(slot, name))
}

/// The number in an attribute of a call or its callee.
pub fn number(call: Value<'_>, slot: AttributeSlot, name: &str) -> Option<u64> {
    call.attribute_number(slot, name)
        .or_else(|| call.callee().filter(|callee| callee.is_function())?.attribute_number(slot, name))
}

/// Whether a call returns and writes nothing, so that it goes if its result is not needed.
pub fn is_pure(call: Value<'_>) -> bool {
    /// `memory` has two bits for each kind of location, and the upper one says that it is written.
    const WRITES: u64 = 0xAAAA_AAAA;
    number(call, AttributeSlot::Function, "memory").is_some_and(|effects| effects & WRITES == 0)
        && has(call, AttributeSlot::Function, "willreturn")
}

/// What a function takes and returns, or what a call passes and receives.
pub fn interface<'m>(reader: &Reader<'m>, holder: Value<'m>) -> Interface {
    let layout = &reader.layout;
    let ty = holder.content_type();
    // The back end replaces OpenCL's printf before it expands variadic calls.
    let is_printf =
        holder.callee().is_some_and(|callee| callee.is_declaration() && callee.name_bytes() == b"printf");
    let named = ty.and_then(|ty| ty.fixed_parameters_if_variadic()).unwrap_or(usize::MAX);
    let mut arguments = Vec::new();
    for (position, value) in holder.parameters().chain(holder.arguments()).enumerate().filter(|_| !is_printf)
    {
        let slot = AttributeSlot::Parameter(position);
        let is_pointer = value.ty().address_space().is_some();
        let copied = || {
            holder.attribute_type(slot, "byval").or_else(|| holder.callee()?.attribute_type(slot, "byval"))
        };
        let copied = is_pointer.then(copied).flatten();
        let pieces = registers::pieces(layout, value.ty());
        let argument = match copied {
            _ if position >= named => Argument::Variadic { bytes: layout.size(copied.unwrap_or(value.ty())) },
            Some(ty) => {
                let align = holder.attribute_number(slot, "align").unwrap_or_else(|| layout.align(ty));
                Argument::Copy { bytes: layout.size(ty), align }
            }
            None if has(holder, slot, "inreg") => Argument::Scalar(pieces),
            None => Argument::Vector(pieces),
        };
        match (arguments.last_mut(), argument) {
            (Some(Argument::Vector(sum)), Argument::Vector(more)) => *sum = sum.saturating_add(more),
            _ => arguments.push(argument),
        }
    }
    // With nothing to put in it, the back end still makes a buffer of one byte.
    let is_bare = holder.is_call() && !is_printf && holder.arguments().count() == named;
    arguments.extend(is_bare.then_some(Argument::Variadic { bytes: 1 }));
    let result = ty.and_then(|ty| ty.result());
    Interface {
        convention: holder.calling_convention().unwrap_or(0),
        arguments,
        result_registers: result.map_or(0, |ty| registers::pieces(layout, ty)),
        result_bytes: result.map_or(0, |ty| layout.size(ty)),
        result_align: result.map_or(1, |ty| layout.preferred_align(ty)),
    }
}
