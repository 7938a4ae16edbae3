//! What each function knows of the registers that its callees change.
//!
//! Upstream: `RegUsageInfoCollector` and `RegUsageInfoPropagation`.

use super::allocation::{Allocation, CalleeRegUsage, Saves};
use super::{saves, unoptimized};
use crate::model::attributes;
use crate::model::inputs::FunctionScan;
use crate::program::{Call, Callee, Function, FunctionId, Linkage, Placement, Program, SpillRisk};
use crate::target::Codegen;

/// All by function id.
pub struct Allocator {
    usage: Vec<CalleeRegUsage>,
    is_tail_called: Vec<bool>,
    needs_work_item_id: Vec<bool>,
}

impl Allocator {
    pub fn new(program: &Program, codegen: &Codegen) -> Self {
        let mut is_tail_called = vec![false; program.functions.len()];
        for id in program.ids() {
            for call in &program[id].calls {
                if let (Some(callee), true) = (call.direct_callee(), call.is_marked_tail) {
                    is_tail_called[callee.0] = true;
                }
            }
        }
        Self {
            usage: vec![CalleeRegUsage::UNKNOWN; program.functions.len()],
            is_tail_called,
            needs_work_item_id: attributes::needs_work_item_id(program, codegen),
        }
    }

    /// Functions must come in the order in which they are compiled.
    pub fn allocate(
        &mut self,
        program: &Program,
        id: FunctionId,
        scan: &FunctionScan,
        codegen: &Codegen,
    ) -> Saves {
        let function = &program[id];
        let allocation = Allocation {
            function,
            scan,
            codegen,
            callees: function.calls.iter().map(|call| self.usage_behind(program, call)).collect(),
            last_call_passing_id: self.last_call_passing_id(function, id),
            vgpr_upper_bound: vgpr_upper_bound(function, scan),
            saves_nothing: self.leaves_saving_to_callers(function, id),
        };
        let saves = if function.is_kernel {
            saves::of_kernel(&allocation)
        } else {
            let (saves, usage) = saves::of_function(&allocation);
            self.usage[id.0] = usage;
            saves
        };
        let saves =
            if codegen.optimizes() { saves } else { unoptimized::with_fast_allocator(&allocation, saves) };
        if scan.registers.uncounted.is_none() {
            return saves;
        }
        let spill_risk = saves.spill_risk.max(SpillRisk::Possible);
        Saves { least_bytes: 0, most_extra_bytes: None, spill_risk, ..saves }
    }

    fn usage_behind(&self, program: &Program, call: &Call) -> CalleeRegUsage {
        match call.callee {
            // The linker may replace a weak body, so its registers are not relied on.
            Callee::Direct(callee)
                if matches!(program[callee].linkage, Linkage::External | Linkage::Local) =>
            {
                self.usage[callee.0]
            }
            _ => CalleeRegUsage::UNKNOWN,
        }
    }

    fn last_call_passing_id(&self, function: &Function, id: FunctionId) -> Option<usize> {
        if !self.needs_work_item_id[id.0] {
            return None;
        }
        let takes_id =
            |call: &Call| call.direct_callee().is_none_or(|callee| self.needs_work_item_id[callee.0]);
        function.calls.iter().rposition(takes_id)
    }

    /// As `TargetFrameLowering::isSafeForNoCSROpt`: only this module's plain calls reach it.
    fn leaves_saving_to_callers(&self, function: &Function, id: FunctionId) -> bool {
        function.linkage == Linkage::Local
            && function.norecurse == Some(true)
            && !(function.address_taken || function.ir.is_retained || self.is_tail_called[id.0])
    }
}

fn vgpr_upper_bound(function: &Function, scan: &FunctionScan) -> u32 {
    let mut bound = scan.registers.vgpr_upper_bound;
    for (object, usage) in scan.objects_of(function) {
        if object.placement == Placement::Removed && usage.is_accessed {
            // A register for each byte: that is what elements of one byte take, and wider ones are copied on insertion.
            bound = bound.saturating_add(object.bytes.unwrap_or(0).try_into().unwrap_or(u32::MAX));
        }
    }
    bound.max(function.ir.named_registers.vgprs.last().map_or(0, |last| last + 1))
}
