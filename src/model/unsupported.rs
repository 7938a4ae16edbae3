//! What `llc` would refuse to compile. The figures are still shown, with these as notes.
//!
//! Upstream: `lowerUnhandledCall`, the `DiagnosticInfoUnsupported` of instruction selection, and the
//! `DiagnosticInfoResourceLimit` of `AMDGPUAsmPrinter`.

use super::calls::variadic_bytes;
use super::inputs::Scans;
use crate::names::short_name;
use crate::program::{Figures, Function, FunctionId, Linkage, Placement, Program};
use crate::support::graph::components;
use crate::support::note::{Note, NoteKind};
use crate::target::{Codegen, Construct, LdsBlock, Release};

/// One note for each kind of construct in the module that this release cannot compile, or that is not modelled.
pub fn constructs(program: &Program, scans: &Scans, codegen: &Codegen) -> Vec<Note> {
    let compiler = codegen.compiler.value;
    let release = codegen.release();
    let mut notes = Vec::new();
    for &construct in &release.refuses {
        if let Some(id) = function_with(construct, program, scans) {
            let what = words_for(construct);
            let name = short_name(&program[id].name);
            notes.push(
                NoteKind::Uncompilable.note(format!("{compiler} cannot compile {what}, which `{name}` has")),
            );
        }
    }
    let mut callees = program.functions.iter().flat_map(Function::direct_callees).map(|id| &program[id]);
    if let Some(callee) = callees.find(|callee| callee.linkage == Linkage::AvailableExternally) {
        let name = short_name(&callee.name);
        notes.push(NoteKind::Uncompilable.note(format!(
            "most releases crash on a call to an available_externally function; `{name}` is taken as external"
        )));
    }
    if program.functions.iter().any(|function| has_unordered_lds(function, release)) {
        notes.push(NoteKind::Approximation.note(format!(
            "{compiler} places LDS variables as it meets them, so its LDS sizes can differ by padding"
        )));
    }
    notes
}

fn words_for(construct: Construct) -> &'static str {
    match construct {
        Construct::IndirectCall => "an indirect call",
        Construct::CallCycle => "mutual recursion",
        Construct::VariableAlloca => "an alloca of variable size",
        Construct::LateAlloca => "an alloca outside the entry block",
        Construct::VariadicCall => "a variadic call",
    }
}

fn function_with(construct: Construct, program: &Program, scans: &Scans) -> Option<FunctionId> {
    let mut ids = program.ids();
    match construct {
        Construct::IndirectCall => ids.find(|&id| program[id].calls_pointer()),
        Construct::CallCycle => member_of_a_cycle(program),
        Construct::VariableAlloca => {
            ids.find(|&id| program[id].dynamic_allocas().any(|object| object.bytes.is_none()))
        }
        Construct::LateAlloca => {
            ids.find(|&id| program[id].dynamic_allocas().any(|object| object.bytes.is_some()))
        }
        Construct::VariadicCall => {
            ids.find(|&id| scans[id].sites.iter().any(|site| variadic_bytes(&site.abi) > 0))
        }
    }
}

fn has_unordered_lds(function: &Function, release: &Release) -> bool {
    if release.promoted_lds_comes_last {
        return false;
    }
    let promoted =
        function.objects.iter().filter(|object| matches!(object.placement, Placement::Lds { .. })).count();
    function.lds_uses.len() + promoted > 1 && (release.lds_block == LdsBlock::NoBlock || promoted > 0)
}

fn member_of_a_cycle(program: &Program) -> Option<FunctionId> {
    let cycle = components(program.functions.len(), program.direct_calls())
        .into_iter()
        .find(|members| members.len() > 1)?;
    cycle.first().copied().map(FunctionId)
}

/// A note for each of a kernel's figures that is over the processor's limit.
pub fn limit_violations(figures: &Figures, codegen: &Codegen) -> Vec<Note> {
    let hardware = codegen.hardware();
    let limits = [
        ("scratch", figures.scratch_bytes, hardware.max_scratch_bytes(figures.wave_size)),
        ("LDS", figures.lds_bytes, hardware.lds_bytes),
    ];
    let over = limits.into_iter().filter(|(_, bytes, limit)| bytes > limit);
    let processor = &codegen.cpu.value.processor;
    over.map(|(what, bytes, limit)| {
        NoteKind::Uncompilable.note(format!(
            "llc refuses it: {bytes} bytes of {what} are over the {limit} that {processor} allows"
        ))
    })
    .collect()
}
