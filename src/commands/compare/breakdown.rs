//! Why a kernel's real scratch differs from the prediction.

use std::iter::successors;

use serde::Serialize;

use crate::analysis::Unit;
use crate::program::{Frame, FunctionId};

/// Actual minus predicted bytes. The parts sum to the whole difference.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Breakdown {
    // These four are summed over the frames on the real deepest path.
    pub allocas: i64,
    pub spills: i64,
    pub saved_registers: i64,
    /// Alignment and the emergency slot.
    pub padding: i64,
    /// From the deepest path going through other callees than predicted.
    pub callees: i64,
    /// The functions on that path whose own frames differ.
    pub functions: Vec<FrameDifference>,
}

#[derive(Debug, Clone, Serialize)]
pub struct FrameDifference {
    pub name: String,
    pub predicted_bytes: u64,
    pub actual_bytes: u64,
}

impl Breakdown {
    /// `predicted` and `measured` are units of one module under one toolchain, so their ids agree.
    pub fn of(kernel: FunctionId, predicted: &Unit, measured: &Unit) -> Option<Self> {
        let (before, after) = predicted.program.as_ref().zip(measured.program.as_ref())?;
        let (guessed, real) = predicted.prediction().zip(measured.prediction())?;
        let deeper = |&id: &FunctionId| after[real[id].counted_call()?].direct_callee();
        let mut breakdown = Self::default();
        for id in successors(Some(kernel), deeper) {
            let change =
                |bytes: fn(&Frame) -> u64| bytes(&after[id].frame) as i64 - bytes(&before[id].frame) as i64;
            let allocas = change(|frame| frame.parts.allocas);
            let spills = change(|frame| frame.parts.spills);
            let saved_registers = change(|frame| frame.parts.saved_registers);
            let whole = change(|frame| frame.size.bytes());
            breakdown.allocas += allocas;
            breakdown.spills += spills;
            breakdown.saved_registers += saved_registers;
            breakdown.padding += whole - allocas - spills - saved_registers;
            if whole != 0 {
                let predicted_bytes = before[id].frame.size.bytes();
                let actual_bytes = after[id].frame.size.bytes();
                breakdown.functions.push(FrameDifference {
                    name: after[id].name.clone(),
                    predicted_bytes,
                    actual_bytes,
                });
            }
        }
        let total = real.kernel(kernel)?.figures.scratch_bytes as i64 - guessed[kernel].total_bytes as i64;
        breakdown.callees = total - breakdown.total();
        Some(breakdown)
    }

    pub fn parts(&self) -> [(&'static str, i64); 5] {
        [
            ("allocas", self.allocas),
            ("spills", self.spills),
            ("saved registers", self.saved_registers),
            ("padding", self.padding),
            ("callees", self.callees),
        ]
    }

    pub fn total(&self) -> i64 {
        self.parts().iter().map(|(_, bytes)| bytes).sum()
    }
}
