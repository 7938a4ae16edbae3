//! What the model takes from a function's instructions. The scan writes it, and nothing changes it afterwards.
//!
//! Upstream: none. It is what the passes that are modelled would look up in the IR.

use std::ops::Index;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::program::{Function, FunctionId, Location, Program, Reason, StackObject};
use crate::target::PromoteCapability;

/// A module as instruction selection meets it. Only [`lower`](super::lower) gives the program frames.
#[derive(Debug, Serialize, Deserialize)]
pub struct Scanned {
    pub(super) program: Program,
    pub(super) scans: Scans,
}

/// By function id.
#[derive(Debug, Serialize, Deserialize)]
pub struct Scans(pub Vec<FunctionScan>);

impl Scans {
    /// For a program that no pass has changed, as far as its call graph goes.
    pub fn of_unchanged(program: &Program) -> Self {
        let scan = |function: &Function| FunctionScan {
            has_call_before_codegenprepare: !function.calls.is_empty(),
            ..FunctionScan::default()
        };
        Self(program.functions.iter().map(scan).collect())
    }
}

impl Index<FunctionId> for Scans {
    type Output = FunctionScan;

    fn index(&self, id: FunctionId) -> &FunctionScan {
        &self.0[id.0]
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FunctionScan {
    pub abi: CallAbi,
    /// One for each of the function's calls.
    pub sites: Vec<CallSite>,
    /// One for each of its allocas.
    pub objects: Vec<ObjectUse>,
    /// Its callees in LLVM's call graph before dead code went, if any pass ran on it.
    pub callees_before_cleanup: Option<Vec<Option<FunctionId>>>,
    /// The back end annotates kernels at that point.
    pub has_call_before_codegenprepare: bool,
    pub temporaries: Vec<StackTemporary>,
    pub registers: RegisterDemand,
    /// Present if two or more stack objects have lifetime markers.
    pub lifetimes: Option<Lifetimes>,
}

impl FunctionScan {
    /// Each object of `function` with its use. A temporary has none in IR.
    pub fn objects_of<'a>(
        &'a self,
        function: &'a Function,
    ) -> impl Iterator<Item = (&'a StackObject, &'a ObjectUse)> {
        static UNUSED: LazyLock<ObjectUse> = LazyLock::new(ObjectUse::default);
        function.objects.iter().zip(self.objects.iter().chain(std::iter::repeat(&*UNUSED)))
    }
}

/// What crosses a call, as the calling convention sees it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CallAbi {
    /// LLVM's number for the calling convention.
    pub convention: u32,
    pub arguments: Vec<Argument>,
    pub result_registers: u64,
    pub result_bytes: u64,
    pub result_align: u64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Argument {
    /// This many 32-bit pieces, in vector registers while they last.
    Vector(u64),
    /// This many pieces of an `inreg` argument, in scalar registers.
    Scalar(u64),
    /// A `byval` copy.
    Copy { bytes: u64, align: u64 },
    /// Passed for the `...` of a variadic callee.
    Variadic { bytes: u64 },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CallSite {
    pub abi: CallAbi,
    /// The function returns straight after it, with its result or nothing.
    pub ends_function: bool,
    /// The callee is the same for all lanes.
    pub is_uniform: bool,
    pub in_loop: bool,
    /// Its result is an aggregate, whose fields are read.
    pub is_result_taken_apart: bool,
    /// The function reads its work-item ID after it.
    pub precedes_work_item_id: bool,
    /// Code before and after it may share a constant or an address, which then outlives it.
    pub may_share_values_across: bool,
    /// The 32-bit values that must outlive it, in vector and in scalar registers.
    pub live_vector: u32,
    pub live_scalar: u32,
}

/// Stack memory that instruction selection makes for one operation.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct StackTemporary {
    pub bytes: u64,
    pub align: u64,
    pub purpose: Purpose,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    Indexing,
    /// A run of insertions, which only some releases do in memory.
    Insertions,
    WideShift,
    Conversion,
}

/// What IR shows of a function's demand for registers.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RegisterDemand {
    /// Registers enough to hold all its values and temporaries at once. Saturates.
    pub vgpr_upper_bound: u32,
    /// The part of that which may be scalar.
    pub sgpr_upper_bound: u32,
    /// `None` if the function is too large to follow.
    pub pressure: Option<Pressure>,
    /// The 32-bit values that outlive a block or a call, all of which -O0 spills.
    pub cross_block_vgprs: u32,
    pub cross_block_sgprs: u32,
    pub has_branches: bool,
    /// Has an operation that needs a stack temporary or whole-wave registers of its own.
    pub has_hidden_stack_use: bool,
    /// The first thing in it whose registers and stack slots are not known to be counted, as IR writes it.
    pub uncounted: Option<String>,
}

/// The most 32-bit values that a function holds at once.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Pressure {
    /// In vector registers, with the instructions in the order of the IR.
    pub as_written: u32,
    /// In vector registers, in an order that is chosen to keep it low.
    pub rescheduled: u32,
    /// As written, with the constants and copies that are hoisted out of loops only where there is room.
    pub with_optional: u32,
    /// With those, and with every load of a block at its start, as the scheduler likes them where there is room.
    pub with_early_loads: u32,
    /// The most words that one block loads from LDS at addresses which all lanes share, as from a table.
    pub broadcast_loads: u32,
    /// The most that sinking can add, by keeping the operands of what it moves.
    pub added_by_sinking: u32,
    /// The most that one block hands to phis.
    pub handed_on: u32,
    /// The most that a loop keeps for what was hoisted out of it, room or not.
    pub hoisted: u32,
    /// Those that outlive a block, and a call. No schedule changes them.
    pub across_blocks: u32,
    pub across_calls: u32,
    /// Those across a call that are parts of a tuple for which no run of callee-saved registers is long enough.
    pub tuples_across_calls: u32,
    /// All that is hoisted out of a loop that has a call.
    pub hoisted_across_calls: u32,
    /// In scalar registers, across blocks.
    pub scalar: u32,
    /// The constants that are hoisted into scalar registers where there is room.
    pub scalar_constants: u32,
    /// Of the peak, if that comes near the budget.
    pub location: Option<Location>,
    /// The inlined function that the peak lies in.
    pub inlined: Option<String>,
}

/// The control flow graph, reduced to what slot sharing depends on. Block 0 is the entry.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Lifetimes {
    pub successors: Vec<Vec<usize>>,
    /// By block, in order: what happens to which stack object.
    pub events: Vec<Vec<(LifetimeEvent, usize)>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum LifetimeEvent {
    Start,
    End,
    Use,
}

/// How a stack object's address is used, which decides whether it stays on the stack.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ObjectUse {
    /// Its place among the allocas that promotion looks at: single objects in the entry block.
    pub rank: Option<usize>,
    /// Present if some release could keep it in registers.
    pub as_vector: Option<VectorForm>,
    /// Present if some release could move it to LDS. It lists what such a release must be capable of.
    pub in_lds: Option<Vec<PromoteCapability>>,
    /// What kept earlier passes from splitting it, if promotion looks at it.
    pub reason: Option<Reason>,
    /// The back end promotes objects with more uses, and uses in loops, first.
    pub weight: u64,
    /// Its address reaches a call, assembly or a volatile access, so no pass can remove it.
    pub is_pinned: bool,
    /// Something other than a marker or a comparison takes its address.
    pub is_accessed: bool,
    /// It is read or written at an offset that is known only at run time, or its address goes where that cannot be seen.
    pub is_indexed: bool,
    pub has_markers: bool,
    /// It is the destination of a copy or a fill, for which the back end may align it better.
    pub is_filled: bool,
    /// It has loads or stores of less than a word, which the back end may join and align it for.
    pub has_narrow_accesses: bool,
    /// The alignment that its type prefers.
    pub preferred_align: u64,
    /// The two largest constant offsets at which it is accessed, largest first.
    pub two_largest_offsets: [Option<u64>; 2],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct VectorForm {
    pub elements: u64,
    /// What a release must be capable of to promote it.
    pub needs: Vec<PromoteCapability>,
    pub is_indexed_behind_cast: bool,
    /// What its stores would then take, as insertions.
    pub temporaries: Vec<StackTemporary>,
}
