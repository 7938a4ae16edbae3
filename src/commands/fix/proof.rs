//! Which functions cannot be re-entered.
//!
//! One extra node stands for all code outside the module. Whatever may leave the module calls it, and it
//! calls whatever may be entered from outside. A function on no cycle of that graph cannot recurse.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::program::{Callee, Function, FunctionId, Linkage, Program, Targets};
use crate::support::graph::on_cycles;
use crate::target::attribute::TRACING_ATTRIBUTES;

/// Why a function cannot be marked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// It is on a cycle of direct calls.
    Recursive,
    /// It may be re-entered through a pointer or from another module.
    PossibleCycle,
    /// The linker may choose another body.
    Replaceable,
}

/// For each definition that lacks `norecurse`, what stands in the way of adding it, if anything.
///
/// In a whole program, no other module calls into this one by name, or replaces its functions.
pub fn examine(program: &Program, is_whole_program: bool) -> Vec<(FunctionId, Option<Obstacle>)> {
    let outside = program.functions.len();
    let mut edges: Vec<(usize, usize)> = program.direct_calls().collect();
    let by_name: FxHashMap<&str, FunctionId> =
        program.ids().map(|id| (program[id].name.as_str(), id)).collect();
    for id in program.ids() {
        let function = &program[id];
        let mut leaves = !has_final_body(function, is_whole_program);
        for call in &function.calls {
            match &call.callee {
                Callee::Direct(_) => {}
                Callee::Alias { replaceable, .. } => leaves |= *replaceable && !is_whole_program,
                Callee::Indirect { targets: Targets::All(targets), .. } => {
                    edges.extend(targets.iter().map(|to| (id.0, to.0)))
                }
                Callee::Indirect { .. } => leaves = true,
            }
        }
        for call in &function.assembly_calls {
            // Assembly that names one function can still call another.
            edges.extend(call.callee.map(|callee| (id.0, callee.0)));
            leaves = true;
        }
        // The back end adds these calls.
        for hook in TRACING_ATTRIBUTES.iter().filter_map(|name| function.attribute(name)) {
            match by_name.get(hook) {
                Some(hook) => edges.push((id.0, hook.0)),
                None => leaves = true,
            }
        }
        let is_exported = function.linkage != Linkage::Local && !is_whole_program;
        // An alias exports a function under another name.
        let is_entered =
            !function.is_kernel && (function.address_taken || function.ir.is_retained || is_exported);
        if leaves {
            edges.push((id.0, outside));
        }
        if is_entered {
            edges.push((outside, id.0));
        }
    }
    let recurses = program.on_direct_cycles();
    let may_recurse = on_cycles(outside + 1, edges.into_iter());
    let obstacle = |id: FunctionId| {
        if recurses[id.0] {
            Some(Obstacle::Recursive)
        } else if !has_final_body(&program[id], is_whole_program) {
            Some(Obstacle::Replaceable)
        } else {
            may_recurse[id.0].then_some(Obstacle::PossibleCycle)
        }
    };
    let unmarked = program.ids().filter(|&id| program[id].is_defined && program[id].norecurse != Some(true));
    unmarked.map(|id| (id, obstacle(id))).collect()
}

/// Whether the calls seen here are those of the body that will run.
///
/// Another copy of an inline function may still have a recursive call that this one lost to optimization, unless
/// this one was never optimized.
fn has_final_body(function: &Function, is_whole_program: bool) -> bool {
    match function.linkage {
        _ if !function.is_defined => false,
        _ if function.is_kernel => true,
        Linkage::External | Linkage::Local => true,
        Linkage::Merged => is_whole_program || function.ir.is_unoptimized,
        Linkage::Replaceable => is_whole_program,
        Linkage::AvailableExternally => false,
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::program::Call;

    fn random_program(rng: &mut Rng) -> Program {
        let size = rng.usize(2..9);
        let function = |index| {
            let is_defined = index == 0 || rng.u8(..8) > 0;
            let calls = (0..if is_defined { rng.usize(..3) } else { 0 }).map(|_| {
                let callee = FunctionId(rng.usize(1..size));

                let callee = match rng.u8(..10) {
                    0 => Callee::pointer(Targets::Unknown),
                    1 => Callee::pointer(Targets::All([callee].into())),
                    _ => Callee::Direct(callee),
                };
                Call::to(callee)
            });
            let calls = calls.collect();
            let linkages = [Linkage::External, Linkage::Local, Linkage::Local, Linkage::Replaceable];
            let linkage = linkages[if index == 0 || !is_defined { 0 } else { rng.usize(..4) }];
            let address_taken = rng.u8(..5) == 0;
            Function {
                is_kernel: index == 0,
                is_defined,
                linkage,
                address_taken,
                calls,
                ..Function::default()
            }
        };
        Program { functions: (0..size).map(function).collect(), lds: Vec::new(), is_from_ir: true }
    }

    /// Whether `from` can call `to` when the rest of the program does its worst.
    fn can_call(program: &Program, whole: bool, from: FunctionId, to: FunctionId) -> bool {
        let caller = &program[from];
        let callee = &program[to];
        let is_open =
            !callee.is_kernel && (callee.address_taken || (!whole && callee.linkage != Linkage::Local));
        let is_foreign = !caller.is_defined || (!whole && caller.linkage == Linkage::Replaceable);
        (is_foreign && is_open)
            || caller.calls.iter().any(|call| match &call.callee {
                Callee::Indirect { targets: Targets::All(targets), .. } => targets.contains(&to),
                Callee::Indirect { .. } => is_open,
                _ => call.direct_callee() == Some(to),
            })
    }

    #[test]
    fn marks_exactly_the_functions_on_no_possible_cycle() {
        let mut marked = 0;
        let mut left = 0;
        for seed in 0..3000 {
            let program = random_program(&mut Rng::with_seed(seed));
            let whole = seed % 2 == 0;
            for (id, obstacle) in examine(&program, whole) {
                let mut reached = vec![id];
                let mut returns = false;
                for _ in program.ids() {
                    let is_called =
                        |&to: &FunctionId| reached.iter().any(|&from| can_call(&program, whole, from, to));
                    reached = program.ids().filter(is_called).collect();
                    returns |= reached.contains(&id);
                }
                assert_eq!(obstacle.is_some(), returns, "seed {seed}, function {id:?}");
                *(if returns { &mut left } else { &mut marked }) += 1;
            }
        }
        assert!(marked > 2000 && left > 2000, "{marked} {left}");
    }
}
