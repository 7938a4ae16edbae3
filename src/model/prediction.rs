//! What the model concludes about a module.
//!
//! Upstream: `SIFunctionResourceInfo` and `SIProgramInfo`.

use std::ops::Index;

use rustc_hash::FxHashMap;

use super::lds::LdsShares;
use crate::program::{CallId, Figures, FunctionId, LdsId, SizeRange};

#[derive(Debug, Clone, Default)]
pub struct Prediction {
    /// By function id.
    pub usage: Vec<Usage>,
    /// In module order.
    pub kernels: Vec<KernelPrediction>,
    /// Calls that close a cycle and whose callee's stack the back end therefore leaves out.
    pub dropped_calls: Vec<CallId>,
    /// The calls that end their function and still are not tail calls.
    pub missed_tail_calls: FxHashMap<CallId, MissedTailCall>,
    /// The naked functions that take arguments on the stack, which no frame then counts. In order.
    pub uncounted_arguments: Vec<FunctionId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MissedTailCall {
    /// It would be one if it were marked `tail`.
    Unmarked,
    /// The calling convention rules it out.
    Ineligible,
}

impl Prediction {
    pub fn kernel(&self, function: FunctionId) -> Option<&KernelPrediction> {
        let position = self.kernels.binary_search_by_key(&function, |kernel| kernel.function).ok()?;
        self.kernels.get(position)
    }
}

impl Index<FunctionId> for Prediction {
    type Output = Usage;

    fn index(&self, id: FunctionId) -> &Usage {
        &self.usage[id.0]
    }
}

/// What `AMDGPUResourceUsageAnalysis` holds for a function, callees included.
#[derive(Debug, Clone, Default)]
pub struct Usage {
    pub total_bytes: u64,
    /// Whether register allocation cannot change `total_bytes`.
    pub exact: bool,
    pub range: SizeRange,
    /// Of itself and its callees, the one that is most likely to spill, if any may.
    pub likeliest_to_spill: Option<FunctionId>,
    /// The call that adds most to the total. Follow it for the path behind the reported size.
    pub deepest_call: Option<CallId>,
    /// Whether that call is charged the assumed size, so that the path ends there.
    pub deepest_is_guess: bool,
    pub has_recursion: Option<Reason>,
    pub has_dyn_sized_stack: Option<Reason>,
    pub has_indirect_call: Option<Reason>,
    /// Under `--measure`.
    pub registers: Option<Registers>,
}

impl Usage {
    /// The deepest call, if what its callee takes was counted and not assumed.
    pub fn counted_call(&self) -> Option<CallId> {
        if self.deepest_is_guess { None } else { self.deepest_call }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Registers {
    pub vgprs: u32,
    pub agprs: u32,
    /// The function that needs those VGPRs.
    pub from: FunctionId,
}

/// What set a flag.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    DynamicAlloca,
    /// One of the function's own calls, for what its callee is or lacks.
    Call(CallId),
    /// One of the function's own calls, whose callee has the flag.
    Inherited(CallId),
}

#[derive(Debug, Clone)]
pub struct KernelPrediction {
    pub function: FunctionId,
    pub figures: Figures,
    /// The parts of `figures.lds_bytes`; what they leave is padding.
    pub lds: LdsShares,
    /// Variables that it can reach, through an indirect call, and that this release does not allocate.
    pub unallocated_lds: Vec<LdsId>,
}
