//! The constants that a function keeps in vector registers across its calls.
//!
//! Upstream: `MachineCSE`, which leaves one `v_mov_b32` for all the uses of a constant.

use rustc_hash::FxHashMap;

use crate::ir::facts::{capped_words, offsets};
use crate::ir::llvm::ir::{Layout, Opcode, Value};
use crate::model::inputs::CallSite;
use crate::target::address_space::CONSTANT;

#[derive(PartialEq, Eq, Hash)]
enum Constant<'m> {
    Word(u32),
    /// One word of anything wider.
    Part(Value<'m>, u32),
}

/// The calls that each word of a constant outlives: it is loaded once for all the accesses that need it.
///
/// Also marks the calls that have work on both sides, and those before a read of the work-item ID.
pub fn ranges<'m>(
    layout: &Layout<'m>,
    function: Value<'m>,
    calls_before: impl Fn(Value<'m>) -> usize,
    sites: &mut [CallSite],
) -> Vec<(usize, usize)> {
    let mut ranges: FxHashMap<Constant<'m>, (usize, usize)> = FxHashMap::default();
    let mut work = None;
    let mut last_id_read = 0;
    let mut passed = Vec::new();
    for instruction in function.instructions() {
        let position = calls_before(instruction);
        for constant in loaded_for(layout, instruction) {
            ranges.entry(constant).or_insert((position, position)).1 = position;
        }
        if instruction.is_real_call() {
            let words = instruction.arguments().filter(|argument| argument.ty().integer_bits() == 32);
            passed.extend(
                words.filter_map(Value::unsigned).map(|bits| (Constant::Word(bits as u32), position)),
            );
        }
        if is_work(instruction) {
            work.get_or_insert(position..position).end = position;
        }
        if instruction.intrinsic().is_some_and(|name| name.starts_with("amdgcn.workitem.id")) {
            last_id_read = position;
        }
    }
    // An argument alone is loaded anew for each call, but it shares the register of a constant that is stored too.
    for (constant, position) in passed {
        ranges
            .entry(constant)
            .and_modify(|(first, last)| (*first, *last) = (position.min(*first), position.max(*last)));
    }
    for (number, site) in sites.iter_mut().enumerate() {
        site.may_share_values_across =
            work.as_ref().is_some_and(|work| site.in_loop || work.contains(&number));
        site.precedes_work_item_id = number < last_id_read;
    }
    ranges.into_values().collect()
}

fn loaded_for<'m>(layout: &Layout<'m>, instruction: Value<'m>) -> Vec<Constant<'m>> {
    let mut loaded = Vec::new();
    let needs_zero = match instruction.opcode() {
        // A constant address is an offset from a register that holds zero.
        Some(Opcode::Store | Opcode::Load) => {
            let base = instruction
                .operands()
                .last()
                .filter(|pointer| pointer.is_constant() || pointer.is(Opcode::GetElementPtr));
            let base = base.and_then(|pointer| offsets::base_and_constant(layout, pointer));
            base.is_some_and(|(base, _)| base.is_global() && base.ty().address_space() != Some(CONSTANT))
        }
        // The words of an argument that do not fit in registers are stored.
        _ => instruction
            .arguments()
            .any(|argument| argument.is_constant() && capped_words(layout, argument.ty()) >= 32),
    };
    if needs_zero {
        loaded.push(Constant::Word(0));
    }
    if let Some(stored) =
        instruction.operand(0).filter(|stored| instruction.is(Opcode::Store) && stored.is_constant())
    {
        match stored.unsigned() {
            Some(bits) if stored.ty().integer_bits() <= 32 => loaded.push(Constant::Word(bits as u32)),
            _ => {
                loaded.extend((0..capped_words(layout, stored.ty())).map(|word| Constant::Part(stored, word)))
            }
        }
    }
    loaded
}

/// Whether an instruction can share a constant or an address with another.
fn is_work(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::Call) if instruction.intrinsic().is_none() => {
            let is_reused = |argument: Value<'_>| {
                argument.is(Opcode::Alloca)
                    && argument.users().filter(|&user| !user.is_marker()).nth(1).is_some()
            };
            let is_assembly = instruction.callee().is_some_and(Value::is_inline_assembly);
            instruction
                .arguments()
                .any(|argument| is_reused(argument) || (is_assembly && argument.is_constant()))
        }
        Some(Opcode::Alloca | Opcode::Br | Opcode::Ret | Opcode::Unreachable) => false,
        _ => !instruction.is_marker(),
    }
}
