//! What the module's globals say about its functions: LDS uses and taken addresses.

use std::iter::successors;

use rustc_hash::FxHashSet;

use super::reader::Reader;
use crate::ir::llvm::ir::{self, Value};
use crate::names::is_openmp_state;
use crate::program::{Function, LdsId, LdsVariable, Program};
use crate::target::address_space::LDS;

/// The instructions and globals that refer to `global`, each with the operand that holds it.
fn referrers(global: Value<'_>) -> Vec<(Value<'_>, Value<'_>)> {
    let mut pending = vec![global];
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    while let Some(used) = pending.pop() {
        for user in used.users() {
            if user.is_instruction() || user.is_global() {
                found.push((user, used));
            } else if seen.insert(user) {
                pending.push(user);
            }
        }
    }
    found
}

/// How a function is referred to, other than by calling it.
#[derive(Default)]
pub struct References {
    pub address_taken: bool,
    /// In `llvm.used`.
    pub is_listed: bool,
    pub aliases: Vec<String>,
}

pub fn references<'m>(function: Value<'m>) -> References {
    let only_calls = |user: Value<'m>, callee: Value<'m>| {
        user.callee() == Some(callee)
            && callee.without_casts().is_global()
            && (!callee.is_function() || callee.content_type() == user.content_type())
            && user.arguments().all(|argument| argument != callee)
    };
    let mut found = References::default();
    for (user, used) in referrers(function) {
        if user.is_alias() {
            found.aliases.push(user.name().into_owned());
            found.address_taken |= referrers(user).into_iter().any(|(user, used)| !only_calls(user, used));
        } else if user.is_variable() && matches!(user.name_bytes(), b"llvm.used" | b"llvm.compiler.used") {
            found.is_listed = true;
        } else {
            found.address_taken |= !only_calls(user, used);
        }
    }
    found
}

/// The program that has these `functions`, which are all of the reader's.
pub fn complete_program(reader: &Reader<'_>, functions: Vec<Function>) -> Program {
    let mut program = Program { functions, lds: Vec::new(), is_from_ir: true };
    name_unnamed(&mut program);
    add_lds(reader, &mut program);
    program
}

/// The assembler numbers unnamed symbols as it meets them.
fn name_unnamed(program: &mut Program) {
    let unnamed = program.functions.iter_mut().filter(|function| function.name.is_empty());
    for (function, number) in unnamed.zip(1..) {
        function.name = format!("__unnamed_{number}");
    }
}

/// Named barriers are allocated in hardware, not in LDS. Upstream: `isNamedBarrier`, which looks into first members.
fn is_named_barrier<'m>(ty: ir::Type<'m>) -> bool {
    let first_member = |outer: &ir::Type<'m>| match outer.shape() {
        ir::Shape::Array { element, .. } => Some(element),
        _ => outer.fields().next(),
    };
    successors(Some(ty), first_member).any(ir::Type::is_target_specific)
}

fn add_lds<'m>(reader: &Reader<'m>, program: &mut Program) {
    for variable in reader.module.variables().filter(|variable| variable.ty().address_space() == Some(LDS)) {
        let Some(ty) = variable.content_type().filter(|&ty| !is_named_barrier(ty)) else { continue };
        let id = LdsId(program.lds.len());
        let bytes = reader.layout.size(ty);
        let type_align = reader.layout.align(ty);
        // Once LDS is laid out, a kernel has one struct, and only the types of its fields tell what they were.
        let has_openmp_state = is_openmp_state(&variable.name())
            || ty.fields().any(|field| field.fields().next().is_some() && is_openmp_state(&field.to_text()));
        program.lds.push(LdsVariable {
            name: variable.name().into_owned(),
            bytes,
            align: Some(variable.alignment()).filter(|&stated| stated > 0).unwrap_or(type_align),
            type_align,
            is_dynamic: bytes == 0,
            is_constant: variable.is_constant_variable(),
            has_openmp_state,
            address: variable.metadata("absolute_symbol").and_then(|range| range.operand(0)?.unsigned()),
            location: reader.debug.of_variable(variable),
        });
        let through_alias = |(user, _): (Value<'m>, _)| {
            if user.is_alias() { referrers(user) } else { vec![(user, variable)] }
        };
        for (user, _) in referrers(variable).into_iter().flat_map(through_alias) {
            if let Some(&function) = user.block().and_then(|block| reader.ids.get(&block.function()?))
                && program[function].lds_uses.last() != Some(&id)
                && (program[function].is_kernel || !program[id].is_constant)
            {
                program[function].lds_uses.push(id);
            }
        }
    }
}
