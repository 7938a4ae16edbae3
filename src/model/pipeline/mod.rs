//! Takes a module to where instruction selection meets it, and scans it on the way.
//!
//! Upstream: `AMDGPUPassConfig::addIRPasses`, `addCodeGenPrepare` and `GCNPassConfig::addPreISel`.
//!
//! The back end lays out LDS and promotes allocas before it removes dead code, and does the rest after. So a function
//! that the later passes could change is scanned twice, and the two scans are combined.

mod cleanup;
mod constructors;
mod function;
mod passes;
mod pressure;

use cleanup::Cleanup;
use function::scan_function;
use passes::Passes;

use super::inputs::{FunctionScan, ObjectUse, Scanned, Scans};
use super::slots;
use crate::ir::facts::{Reader, complete_program, read_function};
use crate::ir::llvm::PassRunner;
use crate::ir::llvm::ir::Value;
use crate::program::{Function, Placement, StackObject};
use crate::support::problem::Problem;
use crate::target::Codegen;

/// Changes the runner's module.
pub fn scan(runner: &PassRunner<'_, '_>, codegen: &Codegen) -> Result<Scanned, Problem> {
    let passes = Passes::new(runner, codegen);
    passes.demote_unknown_intrinsics();
    passes.replace_printf()?;
    let has_inlined_copies = passes.inline()?;
    passes.instrument()?;
    passes.infer_address_spaces()?;
    passes.expand_atomics()?;

    // The passes from here on change function bodies only, so the reader's handles stay valid.
    let reader = Reader::new(runner.module())?;
    let mut functions = Vec::new();
    let mut scans = Vec::new();
    let mut to_clean_up = Vec::new();
    let mut to_prepare = Vec::new();
    for &value in &reader.functions {
        let reading = read_function(&reader, value);
        let scan = scan_function(&reader, &reading, codegen);
        let cleanup = Cleanup::needed_by(&reading, &scan, passes.optimizes(value), codegen.release());
        if cleanup >= Cleanup::DeadCode {
            tag_allocas(value);
            to_clean_up.push(value);
        }
        if cleanup == Cleanup::CodeGenPrepare {
            to_prepare.push(value);
        }
        functions.push(reading.function);
        scans.push(scan);
    }
    let mut program = complete_program(&reader, functions);

    passes.remove_dead_code(&to_clean_up)?;
    let still_calls: Vec<bool> =
        to_clean_up.iter().map(|value| value.instructions().any(Value::is_real_call)).collect();
    passes.run_codegenprepare(&to_prepare)?;
    for (&value, still_calls) in to_clean_up.iter().zip(still_calls) {
        let id = reader.ids[&value];
        rescan(&reader, value, codegen, &mut program[id], &mut scans[id.0]);
        scans[id.0].has_call_before_codegenprepare = still_calls;
    }
    for (id, &value) in program.ids().zip(&reader.functions) {
        if program[id].objects.len() >= 2 && passes.optimizes(value) {
            scans[id.0].lifetimes = slots::scan(value);
        }
    }
    if has_inlined_copies {
        for scan in scans.iter_mut().filter(|scan| !scan.objects.is_empty()) {
            scan.registers.uncounted.get_or_insert_with(|| "byval".to_owned());
        }
    }
    pressure::scan(&reader, &passes, &program, &mut scans, codegen)?;
    for (kernel, mut scan) in constructors::kernels(&reader, &program, codegen.release()) {
        scan.registers.pressure.get_or_insert_default();
        program.functions.push(kernel);
        scans.push(scan);
    }
    Ok(Scanned { program, scans: Scans(scans) })
}

/// Numbers the allocas, so that those which survive the passes can be told.
fn tag_allocas(function: Value<'_>) {
    for (index, alloca) in function.allocas().enumerate() {
        alloca.set_tag(index);
    }
}

/// Reads a function again after the passes, and keeps what the back end has decided before them.
///
/// Its objects are then the surviving allocas in order, followed by those that went.
fn rescan<'m>(
    reader: &Reader<'m>,
    value: Value<'m>,
    codegen: &Codegen,
    function: &mut Function,
    scan: &mut FunctionScan,
) {
    let reading = read_function(reader, value);
    let early_scan = std::mem::replace(scan, scan_function(reader, &reading, codegen));
    let early = std::mem::replace(function, reading.function);
    scan.callees_before_cleanup = Some(early.visible_callees().collect());
    (function.name, function.lds_uses, function.address_taken) =
        (early.name, early.lds_uses, early.address_taken);

    let mut earlier: Vec<_> = early.objects.into_iter().zip(early_scan.objects).map(Some).collect();
    for (late, alloca) in scan.objects.iter_mut().zip(&reading.allocas) {
        match alloca.tag().and_then(|index| earlier.get_mut(index)?.take()) {
            Some((_, before)) => {
                *late = ObjectUse {
                    is_pinned: late.is_pinned,
                    two_largest_offsets: late.two_largest_offsets,
                    ..before
                };
            }
            // SROA made it by splitting another, and runs after promotion.
            None => late.rank = None,
        }
    }
    for (object, usage) in earlier.into_iter().flatten() {
        function.objects.push(StackObject { placement: Placement::Removed, ..object });
        // Unless SROA took it, nothing used it, and so nothing uses what promotion made of it.
        scan.objects
            .push(ObjectUse { is_accessed: usage.is_accessed && codegen.release().runs_sroa, ..usage });
    }
}
