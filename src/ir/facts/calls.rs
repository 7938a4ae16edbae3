//! Call sites: who is called.

use std::iter::successors;

use super::flow::Flow;
use super::reader::Reader;
use super::targets;
use crate::ir::llvm::ir::Value;
use crate::program::{Call, Callee, FunctionId, Linkage};

/// `None` for inline assembly, and for a call to null or undef, which no compiler keeps.
pub fn read<'m>(reader: &Reader<'m>, flow: &Flow<'m>, call: Value<'m>) -> Option<Call> {
    let operand = call.callee()?;
    let target = operand.without_casts();
    if target.is_inline_assembly() || target.is_null_pointer() || target.is_undefined() {
        return None;
    }
    Some(Call {
        is_marked_tail: call.is_marked_tail(),
        is_unconditional: flow.block_of(call) == 0,
        is_cold: flow.is_cold(flow.block_of(call)),
        is_hidden_from_call_graph: target.is_constant()
            && (!operand.is_function() || operand.content_type() != call.content_type()),
        locations: reader.debug.of_instruction(call),
        ..Call::to(callee(reader, call, target))
    })
}

fn callee<'m>(reader: &Reader<'m>, call: Value<'m>, target: Value<'m>) -> Callee {
    match alias_chain(target).last().and_then(|last| reader.ids.get(&last)) {
        Some(&id) if target.is_function() => Callee::Direct(id),
        Some(&aliasee) => {
            let mut aliases = alias_chain(target).filter(|link| link.is_alias());
            Callee::Alias {
                aliasee,
                replaceable: aliases.any(|alias| alias.linkage() == Linkage::Replaceable),
            }
        }
        None => {
            let targets = reader.targets.of(&reader.layout, &reader.ids, call, target);
            Callee::Indirect { signature: reader.signature(call), targets }
        }
    }
}

/// The value, then what it stands for if it is an alias, and so on.
fn alias_chain(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    successors(
        Some(value),
        |link| if link.is_alias() { link.operand(0).map(Value::without_casts) } else { None },
    )
}

/// The functions that `call` passes to a declaration.
pub fn callbacks<'m>(reader: &Reader<'m>, call: Value<'m>) -> Vec<FunctionId> {
    if !call.called_function().is_some_and(Value::is_declaration) {
        return Vec::new();
    }
    let pointers = call.arguments().filter(|argument| argument.ty().address_space().is_some());
    let values = pointers.flat_map(|pointer| targets::sources(pointer, false).unwrap_or_default());
    values.filter_map(|value| reader.ids.get(&value).copied()).collect()
}
