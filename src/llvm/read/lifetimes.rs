//! Where stack objects with lifetime markers start, end and are used.

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::{Reader, allocas};
use crate::llvm::ir::{Opcode, Value};
use crate::llvm::passes::Passes;
use crate::program::{LifetimeEvent, Lifetimes, Program};

pub fn add<'m>(reader: &Reader<'m>, passes: &Passes<'_, '_>, program: &mut Program) -> Result<(), String> {
    for (function, &value) in program.functions.iter_mut().zip(&reader.functions) {
        if function.objects.len() >= 2 && passes.optimizes(value) {
            function.body.lifetimes = read(value);
        }
    }
    Ok(())
}

fn marker(instruction: Value<'_>) -> Option<LifetimeEvent> {
    let name = instruction.intrinsic()?.strip_prefix("lifetime.")?;
    Some(if name.starts_with("start") { LifetimeEvent::Start } else { LifetimeEvent::End })
}

fn read(function: Value<'_>) -> Option<Lifetimes> {
    let is_marked = |(_, alloca): &(usize, Value<'_>)| alloca.users().any(|user| marker(user).is_some());
    let marked: Vec<(usize, Value<'_>)> = allocas(function).enumerate().filter(is_marked).collect();
    if marked.len() < 2 {
        return None;
    }
    let flow = Flow::of(function);
    let mut at_instruction: FxHashMap<Value<'_>, Vec<(LifetimeEvent, usize)>> = FxHashMap::default();
    for (object, alloca) in marked {
        let mut pending = vec![alloca];
        while let Some(pointer) = pending.pop() {
            for user in pointer.users() {
                match user.opcode() {
                    // The back end sinks address arithmetic to where it is used.
                    Some(Opcode::LLVMGetElementPtr | Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast) => {
                        pending.push(user)
                    }
                    Some(Opcode::LLVMPHI) => {
                        let edges = user.incoming().filter(|(value, _)| *value == pointer);
                        for end in edges.filter_map(|(_, block)| block.terminator()) {
                            at_instruction.entry(end).or_default().push((LifetimeEvent::Use, object));
                        }
                    }
                    _ => at_instruction
                        .entry(user)
                        .or_default()
                        .push((marker(user).unwrap_or(LifetimeEvent::Use), object)),
                }
            }
        }
    }
    let events = flow.blocks.iter().map(|block| {
        block.instructions().filter_map(|step| at_instruction.remove(&step)).flatten().collect()
    });
    Some(Lifetimes { events: events.collect(), successors: flow.successors })
}
