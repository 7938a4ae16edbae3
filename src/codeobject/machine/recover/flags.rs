//! Works back from the kernels' flags to what the compiler must have known about their callees.

use super::graph::{Graph, ZeroOneMany};
use super::kernels::Kernel;
use crate::program::Call;

pub fn infer(graph: &mut Graph<'_>) {
    let is_static = |kernel: &Kernel| kernel.figures.dynamic_stack == Some(false);
    // A call to a declaration sets `has_dyn_sized_stack`; one to a function without `norecurse`, `has_recursion`.
    let saw_all = |kernel: &Kernel| is_static(kernel) || kernel.has_dyn_sized_stack == Some(false);
    let all_marked =
        |kernel: &Kernel| is_static(kernel) || (saw_all(kernel) && kernel.has_recursion == Some(false));
    let was_seen = |call: &Call| call.linked_later != Some(true);
    for id in graph.reached_from(saw_all, was_seen) {
        for call in &mut graph.program[id].calls {
            call.linked_later.get_or_insert(false);
        }
    }
    for id in graph.reached_from(all_marked, was_seen) {
        let function = &mut graph.program[id];
        function.norecurse = (function.is_defined && !function.is_kernel).then_some(true);
    }
    blame_only_suspects(graph);
}

/// Where a flag is set and only one call or callee can have set it, marks that one.
fn blame_only_suspects(graph: &mut Graph<'_>) {
    let program = &graph.program;
    let plain = graph.is_plain();
    let growing = graph.gather(|id| ZeroOneMany::only_if(program[id].has_dynamic_alloca(), ()));
    let unmarked = graph
        .gather(|id| ZeroOneMany::only_if(!program[id].is_kernel && program[id].norecurse.is_none(), id));
    let linked = graph.gather(|id| {
        let calls = program[id].calls.iter().filter(|call| call.linked_later != Some(false));
        calls
            .filter_map(|call| Some(ZeroOneMany::One((id, call.direct_callee()?))))
            .fold(ZeroOneMany::None, ZeroOneMany::and)
    });
    for &(id, kernel) in graph.kernels.iter().filter(|(id, _)| plain[id.0]) {
        let grows = growing[id.0] != ZeroOneMany::None;
        let calls_unmarked = kernel.has_recursion.unwrap_or(kernel.figures.has_dynamic_stack() && !grows);
        match (linked[id.0], unmarked[id.0]) {
            (ZeroOneMany::One((caller, callee)), _) if kernel.has_dyn_sized_stack == Some(true) && !grows => {
                let calls = graph.program[caller].calls.iter_mut();
                calls
                    .filter(|call| call.direct_callee() == Some(callee))
                    .for_each(|call| call.linked_later = Some(true));
            }
            (ZeroOneMany::None, ZeroOneMany::One(callee)) if calls_unmarked => {
                graph.program[callee].norecurse = Some(false)
            }
            _ => {}
        }
    }
}
