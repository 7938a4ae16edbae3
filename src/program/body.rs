//! The facts about a function's instructions that decide its frame and inferred attributes.

use serde::{Deserialize, Serialize};

use super::{FunctionId, Location};
use crate::target::Skill;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Body {
    /// Bytes of arguments that arrive on the stack. The model of the back end sets it.
    pub stack_argument_bytes: u64,
    /// The factor by which the back end overallocates for its dynamic allocas, if it does.
    pub overallocation: Option<u32>,
    /// One dynamic alloca can be made on top of another.
    pub stacks_allocas: bool,
    pub interface: Interface,
    pub is_naked: bool,
    pub is_unoptimized: bool,
    pub is_always_inline: bool,
    /// The alignment that `stackrealign` or `alignstack` forces.
    pub forced_align: Option<u64>,
    /// Listed in `llvm.used`, or the target of an alias.
    pub is_retained: bool,
    pub aliases: Vec<String>,
    /// Has inline assembly, which LLVM's call graph takes for a call to unknown code.
    pub has_assembly: bool,
    /// Is a declaration, or calls an intrinsic, that lacks `nocallback`.
    pub may_call_back: bool,
    /// Takes a pointer to LDS, whose size the back end cannot know.
    pub has_lds_parameter: bool,
    /// One for each of the function's calls.
    pub sites: Vec<CallSite>,
    /// Its visible callees before dead code went, if it was simplified.
    pub early_callees: Option<Vec<Option<FunctionId>>>,
    /// Whether a call is still there when the back end annotates kernels.
    pub had_call: bool,
    /// Casts a private pointer to a flat one, which is what flat scratch is set up for.
    pub casts_private_to_flat: bool,
    /// The AGPRs that its inline assembly and intrinsics need.
    pub agprs_needed: u32,
    /// The `llvm.amdgcn.*` intrinsics that it calls, each once.
    pub intrinsics: Vec<String>,
    pub assembly_calls: Vec<AssemblyCall>,
    /// The functions that it hands to code defined elsewhere; in machine code, all whose address it takes.
    pub callbacks: Vec<FunctionId>,
    pub vector_temporaries: Vec<VectorTemporary>,
    pub registers: RegisterUse,
    /// Present if two or more stack objects have lifetime markers.
    pub lifetimes: Option<Lifetimes>,
}

/// What crosses a call, as the calling convention sees it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Interface {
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
    /// The same for `inreg`, in scalar registers.
    Scalar(u64),
    /// A `byval` copy.
    Copy { bytes: u64, align: u64 },
    /// Passed for the `...` of a variadic callee.
    Variadic { bytes: u64 },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CallSite {
    pub interface: Interface,
    /// Marked `tail`, wherever it stands.
    pub is_marked_tail: bool,
    /// Not a tail call, but it would be one if it were marked. The model of the back end sets it.
    pub could_be_tail: bool,
    /// The function returns straight after it, with its result or nothing.
    pub ends_function: bool,
    /// The callee is the same for all lanes.
    pub is_uniform: bool,
    /// Made through an alias or with another type, so LLVM's call graph does not show its callee.
    pub is_disguised: bool,
    pub in_loop: bool,
    /// The function reads its work-item ID after it.
    pub precedes_work_item_id: bool,
    /// Code before and after it may share a constant or an address, which then outlives it.
    pub is_amid_work: bool,
    /// The 32-bit values that must outlive it, in vector and in scalar registers.
    pub live_vector: u32,
    pub live_scalar: u32,
}

/// Inline assembly that holds a call instruction, which the back end does not see.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AssemblyCall {
    /// The function that its operands or its text name, if any.
    pub callee: Option<FunctionId>,
    pub location: Option<Location>,
}

/// Stack memory through which a vector is indexed.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct VectorTemporary {
    pub bytes: u64,
    pub align: u64,
    /// For a run of insertions, which only some releases do in memory.
    pub is_chain: bool,
}

/// What IR shows of a function's demand for registers.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RegisterUse {
    /// Registers enough to hold all its values and temporaries at once. Saturates.
    pub at_most: u32,
    /// The part of that which may be scalar.
    pub scalar_at_most: u32,
    /// The vector and the scalar registers that it holds at once, however it is scheduled. An estimate.
    pub held_at_once: u32,
    pub scalars_at_once: u32,
    /// The 32-bit values that outlive a block or a call, all of which -O0 spills.
    pub lasting_vector: u32,
    pub lasting_scalar: u32,
    pub has_branches: bool,
    /// Its VGPRs and AGPRs, under `--measure`.
    pub measured: Option<[u32; 2]>,
    /// The registers that its inline assembly names.
    pub named_vgprs: Vec<u32>,
    pub named_agprs: Vec<u32>,
    pub named_sgprs: Vec<u32>,
    /// Has an operation that needs a stack temporary or whole-wave registers of its own.
    pub has_hidden_stack_use: bool,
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
    /// Present if some release could move it to LDS: the skills that takes.
    pub in_lds: Option<Vec<Skill>>,
    /// The back end promotes objects with more uses, and uses in loops, first.
    pub weight: u64,
    /// Its address reaches a call, assembly or a volatile access, so no pass can remove it.
    pub is_pinned: bool,
    /// Something other than a marker takes its address.
    pub is_accessed: bool,
    pub has_markers: bool,
    /// It is the destination of a copy or a fill, for which the back end may align it better.
    pub is_filled: bool,
    /// It has loads or stores of less than a word, which the back end may join and align it for.
    pub has_narrow_accesses: bool,
    /// It is no alloca: instruction selection makes it.
    pub is_temporary: bool,
    /// The alignment that its type prefers.
    pub preferred_align: u64,
    /// The two largest constant offsets at which it is accessed, largest first.
    pub far_offsets: [Option<u64>; 2],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct VectorForm {
    pub elements: u64,
    pub needs: Vec<Skill>,
    pub is_indexed_behind_cast: bool,
    /// What its stores would then take, as insertions.
    pub temporaries: Vec<VectorTemporary>,
}
