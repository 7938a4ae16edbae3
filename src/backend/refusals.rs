//! What `llc` would refuse to compile. The figures are still shown, with these as notes.

use super::convention::variadic_bytes;
use crate::graph::components;
use crate::program::{Figures, Function, Linkage, Placement, Program, StackObject};
use crate::symbol::short_name;
use crate::target::{Codegen, Construct, LdsBlock};

/// One note for each kind of construct in the module that this release cannot compile, or that is not modelled.
pub fn refusals(program: &Program, codegen: &Codegen) -> Vec<String> {
    let compiler = codegen.compiler.value;
    let first = |has: &dyn Fn(&Function) -> bool| program.functions.iter().find(|function| has(function));
    let dynamic = |function: &Function, is_sized: bool| {
        function.dynamic_allocas().any(|object| object.bytes.is_some() == is_sized)
    };
    let find = |construct: &Construct| {
        let (function, what) = match construct {
            Construct::IndirectCall => (first(&Function::calls_pointer), "an indirect call"),
            Construct::CallCycle => (member_of_a_cycle(program), "mutual recursion"),
            Construct::VariableAlloca => {
                (first(&|function| dynamic(function, false)), "an alloca of variable size")
            }
            Construct::LateAlloca => {
                (first(&|function| dynamic(function, true)), "an alloca outside the entry block")
            }
            Construct::VariadicCall => (
                first(&|function| function.body.sites.iter().any(|site| variadic_bytes(&site.interface) > 0)),
                "a variadic call",
            ),
        };
        function.map(|function| {
            format!("{compiler} cannot compile {what}, which `{}` has", short_name(&function.name))
        })
    };
    let mut notes: Vec<String> = codegen.release().refuses.iter().filter_map(find).collect();
    let mut callees = program.functions.iter().flat_map(Function::direct_callees).map(|id| &program[id]);
    if let Some(callee) = callees.find(|callee| callee.linkage == Linkage::AvailableExternally) {
        let name = short_name(&callee.name);
        notes.push(format!(
            "most releases crash on a call to an available_externally function; `{name}` is taken as external"
        ));
    }
    let is_promoted = |object: &StackObject| matches!(object.placement, Placement::Lds { .. });
    let is_unordered = |function: &Function| {
        let promoted = function.objects.iter().filter(|object| is_promoted(object)).count();
        let has_no_block = codegen.release().lds_block == LdsBlock::NoBlock;
        function.lds_uses.len() + promoted > 1 && (has_no_block || promoted > 0)
    };
    if !codegen.release().promoted_lds_comes_last && program.functions.iter().any(is_unordered) {
        notes.push(format!(
            "{compiler} places LDS variables as it meets them, so its LDS sizes can differ by padding"
        ));
    }
    notes
}

fn member_of_a_cycle(program: &Program) -> Option<&Function> {
    let cycle = components(program.functions.len(), program.direct_calls())
        .into_iter()
        .find(|members| members.len() > 1)?;
    program.functions.get(*cycle.first()?)
}

/// A note for each of a kernel's figures that is over the processor's limit.
pub fn excesses(figures: &Figures, codegen: &Codegen) -> Vec<String> {
    let hardware = codegen.hardware();
    let limits = [
        ("scratch", figures.scratch_bytes, hardware.max_scratch_bytes(figures.wave_size)),
        ("LDS", figures.lds_bytes, hardware.lds_bytes),
    ];
    let over = limits.into_iter().filter(|(_, bytes, limit)| bytes > limit);
    let processor = &codegen.cpu.value.processor;
    over.map(|(what, bytes, limit)| {
        format!("llc refuses it: {bytes} bytes of {what} are over the {limit} that {processor} allows")
    })
    .collect()
}
