//! The last step: each function's register pressure, looked at more closely where it comes near the budget.
//!
//! Upstream: `addStraightLineScalarOptimizationPasses` and `GCNPassConfig::addPreISel`, of which the parts that matter
//! to pressure are run. They cost as much as all the rest of a prediction, and most functions do not need them.

use super::passes::Passes;
use crate::ir::facts::{Reader, read_function};
use crate::ir::llvm::ir::{Shape, Type, Value};
use crate::model::empirical::NEAR_BUDGET;
use crate::model::inputs::{FunctionScan, Pressure};
use crate::model::subtarget::Subtarget;
use crate::model::{promotion, registers};
use crate::program::{Function, Program};
use crate::support::problem::Problem;
use crate::target::Codegen;

/// Upstream: no budget of VGPRs is smaller.
const SMALLEST_BUDGET: u32 = 16;

pub fn scan<'m>(
    reader: &Reader<'m>,
    passes: &Passes<'_, 'm, '_>,
    program: &Program,
    scans: &mut [FunctionScan],
    codegen: &Codegen,
) -> Result<(), Problem> {
    let mut near_budget = Vec::new();
    let mut hold_much = Vec::new();
    for ((&value, function), scan) in reader.functions.iter().zip(&program.functions).zip(&mut *scans) {
        let promoted = promoted_allocas(value, function, scan, codegen);
        if codegen.release().indexes_pairs_in_memory
            && let Some(ty) =
                promoted.iter().filter_map(|alloca| alloca.content_type()).find(|&ty| holds_pairs(reader, ty))
        {
            scan.registers.uncounted.get_or_insert_with(|| format!("alloca {}", ty.to_text()));
        }
        let bound = scan.registers.vgpr_upper_bound;
        if bound <= SMALLEST_BUDGET && promoted.is_empty() {
            scan.registers.pressure = Some(Pressure::default());
            continue;
        }
        let subtarget = Subtarget::of(function, codegen);
        let first = registers::measure_pressure(reader, value, &promoted, u32::MAX, &subtarget);
        let near = subtarget.vector_registers() * NEAR_BUDGET / 100;
        if first.as_ref().is_some_and(|first| first.as_written + first.added_by_sinking > near) {
            near_budget.push((value, promoted, near, subtarget));
        }
        if first.as_ref().is_some_and(|first| first.across_blocks > near) {
            hold_much.push(value);
        }
        scan.registers.pressure = first;
    }
    let functions: Vec<_> = near_budget.iter().map(|&(value, ..)| value).collect();
    passes.shape_live_ranges(&functions, &hold_much)?;
    passes.structurize(&functions)?;
    for (value, promoted, near, subtarget) in near_budget {
        // The passes may have removed an alloca that nothing used.
        let promoted: Vec<_> = value.allocas().filter(|alloca| promoted.contains(alloca)).collect();
        scans[reader.ids[&value].0].registers.pressure =
            registers::measure_pressure(reader, value, &promoted, near, &subtarget);
    }
    if codegen.optimizes() { Ok(()) } else { count_structured_values(reader, passes, scans) }
}

/// At -O0 each value that the structurizer carries past a branch takes a slot.
fn count_structured_values<'m>(
    reader: &Reader<'m>,
    passes: &Passes<'_, 'm, '_>,
    scans: &mut [FunctionScan],
) -> Result<(), Problem> {
    passes.structurize(&reader.functions)?;
    for (&value, scan) in reader.functions.iter().zip(scans).filter(|(_, scan)| scan.registers.has_branches) {
        registers::count_lasting_values(&reader.layout, &read_function(reader, value), &mut scan.registers);
    }
    Ok(())
}

/// Whether it is an array whose elements take two registers each.
fn holds_pairs<'m>(reader: &Reader<'m>, ty: Type<'m>) -> bool {
    matches!(ty.shape(), Shape::Array { element, .. } if reader.layout.bits(element) == 64)
}

fn promoted_allocas<'m>(
    value: Value<'m>,
    function: &Function,
    scan: &FunctionScan,
    codegen: &Codegen,
) -> Vec<Value<'m>> {
    let indices = promotion::in_registers(function, scan, codegen);
    if indices.is_empty() {
        return Vec::new();
    }
    let allocas: Vec<_> = value.allocas().collect();
    indices.into_iter().filter_map(|index| allocas.get(index).copied()).collect()
}
