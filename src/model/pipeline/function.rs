//! Gathers each subject's scan of one function.
//!
//! Upstream: none. Each subject names its own.

use crate::ir::facts::{Reader, Reading};
use crate::ir::llvm::ir::{Opcode, Value};
use crate::model::inputs::FunctionScan;
use crate::model::{calls, promotion, registers, temporaries};
use crate::target::Codegen;

pub fn scan_function<'m>(reader: &Reader<'m>, reading: &Reading<'m>, codegen: &Codegen) -> FunctionScan {
    let layout = &reader.layout;
    let value = reading.value;
    let mut scan = FunctionScan { abi: calls::scan_abi(layout, value), ..FunctionScan::default() };
    if !reading.function.is_defined {
        return scan;
    }
    scan.has_call_before_codegenprepare = !reading.calls.is_empty();
    for instruction in value.instructions() {
        let Some(opcode) = instruction.opcode() else { continue };
        scan.temporaries.extend(temporaries::temporary(layout, instruction, opcode));
        // A call to null is no call of the program's, but the back end has not dropped it yet.
        if matches!(opcode, Opcode::Call | Opcode::Invoke) && !scan.has_call_before_codegenprepare {
            scan.has_call_before_codegenprepare = instruction.is_real_call();
        }
    }
    scan.sites = reading.calls.iter().map(|&call| calls::scan_site(layout, &reading.flow, call)).collect();
    for (position, (&alloca, object)) in reading.allocas.iter().zip(&reading.function.objects).enumerate() {
        let is_single = alloca.operand(0).and_then(Value::unsigned) == Some(1);
        let rank = (codegen.optimizes() && !object.is_dynamic() && is_single).then_some(position);
        let file = object.location.as_ref().map(|place| &*place.file);
        scan.objects.push(promotion::scan(reader, &reading.flow, alloca, rank, file));
    }
    scan.registers = registers::scan(layout, reading, &mut scan.sites, codegen);
    scan
}
