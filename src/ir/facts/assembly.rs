//! What inline assembly does that matters to a frame: the registers it names, and hidden calls.

use std::ops::RangeInclusive;

use super::reader::Reader;
use super::words::capped_words;
use crate::ir::llvm::ir::Value;
use crate::program::{AssemblyCall, Function, FunctionId, IrFacts};

const CALL_INSTRUCTIONS: [&str; 4] = ["s_swappc_b64", "s_call_b64", "s_swap_pc_i64", "s_call_i64"];
/// These also return and branch, so they count only beside a function that they may go to.
const JUMP_INSTRUCTIONS: [&str; 2] = ["s_setpc_b64", "s_set_pc_i64"];
/// No register file is larger.
const MOST_REGISTERS: u32 = 1024;
const MOST_AGPRS: u32 = 256;

/// Does nothing for a call that is not to inline assembly.
pub fn read<'m>(reader: &Reader<'m>, call: Value<'m>, function: &mut Function) {
    let Some((text, constraints)) = call.callee().and_then(Value::assembly) else { return };
    function.ir.has_inline_assembly = true;
    read_constraints(reader, call, &constraints, &mut function.ir);
    function.assembly_calls.extend(hidden_call(reader, call, &text));
}

fn read_constraints<'m>(reader: &Reader<'m>, call: Value<'m>, constraints: &str, facts: &mut IrFacts) {
    let several_results = call.ty().fields().next().is_some();
    let mut results = call.ty().fields().chain((!several_results).then(|| call.ty()));
    let mut arguments = call.arguments().map(Value::ty);
    let mut agprs_in = 0_u32;
    let mut agprs_out = 0_u32;
    let mut named_agprs = 0;
    for constraint in constraints.split(',') {
        let code = constraint.trim_start_matches(['=', '~', '&', '*', '%']);
        let is_result = constraint.starts_with('=') && !constraint.contains('*');
        let operand = if constraint.starts_with('~') {
            None
        } else if is_result {
            results.next()
        } else {
            arguments.next()
        };
        if let Some(name) = code.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            named_agprs = named_agprs.max(note_registers(name, facts));
        } else if code.starts_with('a') {
            let size = operand.map_or(0, |ty| capped_words(&reader.layout, ty));
            // Tuples are aligned, and an early clobber cannot share registers with the inputs.
            let add = |sum: &mut u32| *sum = (sum.next_multiple_of(size.max(1)) + size).min(MOST_AGPRS);
            add(if is_result { &mut agprs_out } else { &mut agprs_in });
            if constraint.contains('&') {
                add(&mut agprs_in);
            }
        }
    }
    facts.agprs_needed = facts.agprs_needed.max((named_agprs + agprs_in.max(agprs_out)).min(MOST_AGPRS));
}

fn hidden_call<'m>(reader: &Reader<'m>, call: Value<'m>, text: &str) -> Option<AssemblyCall> {
    let lowercase = text.to_lowercase();
    let has_any =
        |instructions: &[&str]| instructions.iter().any(|instruction| lowercase.contains(instruction));
    let calls = has_any(&CALL_INSTRUCTIONS);
    if !calls && !has_any(&JUMP_INSTRUCTIONS) {
        return None;
    }
    let passed = call.arguments().find_map(|argument| reader.ids.get(&argument.without_casts()).copied());
    let callee = passed.or_else(|| function_named_in(reader, text));
    let location = reader.debug.of_instruction(call).into_iter().next();
    (calls || callee.is_some()).then_some(AssemblyCall { callee, location })
}

/// A symbol is named as `helper@rel32@lo+4`.
fn function_named_in(reader: &Reader<'_>, text: &str) -> Option<FunctionId> {
    let symbol = text.split_once('@')?.0.rsplit([' ', ',', '\t']).next()?;
    reader.functions.iter().position(|function| function.name_bytes() == symbol.as_bytes()).map(FunctionId)
}

/// `llvm.read_register` and `llvm.write_register` name theirs in metadata.
pub fn read_register_access(call: Value<'_>, facts: &mut IrFacts) {
    if let Some(name) = call.operand(0).and_then(|node| node.operand(0)?.metadata_text()) {
        facts.agprs_needed = facts.agprs_needed.max(note_registers(&name, facts));
    }
}

/// The file and the numbers of a name such as `v40` or `a[0:3]`.
pub fn named_registers(name: &str) -> Option<(char, RangeInclusive<u32>)> {
    let mut letters = name.chars();
    let file = letters.next()?;
    let numbers = letters.as_str().trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let numbers = first.parse().ok()?..=last.parse().ok()?;
    (*numbers.end() < MOST_REGISTERS).then_some((file, numbers))
}

/// Records the registers of a name. Returns how many AGPRs it takes for them to exist.
fn note_registers(name: &str, facts: &mut IrFacts) -> u32 {
    let Some((file, numbers)) = named_registers(name) else { return 0 };
    let named = match file {
        'v' => &mut facts.named_registers.vgprs,
        'a' => &mut facts.named_registers.agprs,
        's' => &mut facts.named_registers.sgprs,
        _ => return 0,
    };
    for number in numbers.clone() {
        if let Err(position) = named.binary_search(&number) {
            named.insert(position, number);
        }
    }
    if file == 'a' { numbers.end() + 1 } else { 0 }
}
