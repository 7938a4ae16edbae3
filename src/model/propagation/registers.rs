//! Measured register counts, carried up the call graph.
//!
//! Upstream: the `num_vgpr` and `amdgpu.max_num_vgpr` symbols of `MCResourceInfo`.

use crate::model::prediction::{Registers, Usage};
use crate::program::{FunctionId, Program, RegisterCounts};
use crate::support::graph::spread;

/// A function needs the most of itself and its callees. One with an unknown callee needs the most of
/// any function in the module that is not a kernel, since the back end assumes that it may be that.
pub fn propagate(program: &Program, usage: &mut [Usage]) {
    let own = |id: FunctionId| {
        program[id].registers.map(|RegisterCounts { vgprs, agprs }| Registers { vgprs, agprs, from: id })
    };
    let mut counts: Vec<Option<Registers>> = program.ids().map(own).collect();
    if counts.iter().all(Option::is_none) {
        return;
    }
    let any_function = counts.len();
    counts.push(None);
    let mut edges: Vec<(usize, usize)> = program.direct_calls().collect();
    edges.extend(program.ids().filter(|&id| !program[id].is_kernel).map(|id| (any_function, id.0)));
    edges.extend(
        program.ids().filter(|id| usage[id.0].has_indirect_call.is_some()).map(|id| (id.0, any_function)),
    );
    let most = |one: Registers, other: Registers| Registers {
        agprs: one.agprs.max(other.agprs),
        ..if other.vgprs > one.vgprs { other } else { one }
    };
    spread(&mut counts, edges, |one, other| one.into_iter().chain(other).reduce(most));
    usage.iter_mut().zip(counts).for_each(|(usage, registers)| usage.registers = registers);
}
