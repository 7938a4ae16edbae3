//! Where stack objects with lifetime markers start, end and are used.
//!
//! Upstream: `StackColoring::collectMarkers`, which has machine instructions where this has IR.

use rustc_hash::FxHashMap;

use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::{Opcode, Value};
use crate::model::inputs::{LifetimeEvent, Lifetimes};

fn marker(instruction: Value<'_>) -> Option<LifetimeEvent> {
    let name = instruction.intrinsic()?.strip_prefix("lifetime.")?;
    Some(if name.starts_with("start") { LifetimeEvent::Start } else { LifetimeEvent::End })
}

/// `None` unless two or more objects have markers.
pub fn scan(function: Value<'_>) -> Option<Lifetimes> {
    let is_marked = |(_, alloca): &(usize, Value<'_>)| alloca.users().any(|user| marker(user).is_some());
    let marked: Vec<(usize, Value<'_>)> = function.allocas().enumerate().filter(is_marked).collect();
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
                    Some(Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast) => {
                        pending.push(user)
                    }
                    Some(Opcode::Phi) => {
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
