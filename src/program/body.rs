//! The facts about a function's instructions that decide its frame and inferred attributes.

use serde::{Deserialize, Serialize};

use super::{FunctionId, Location};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Body {
    /// Bytes of arguments that arrive on the stack.
    pub stack_argument_bytes: u64,
    pub is_naked: bool,
    /// Casts a private pointer to a flat one, which is what flat scratch is set up for.
    pub casts_private_to_flat: bool,
    /// The AGPRs that its inline assembly and intrinsics need.
    pub agprs_needed: u32,
    /// The `llvm.amdgcn.*` intrinsics that it calls, each once.
    pub intrinsics: Vec<String>,
    pub assembly_calls: Vec<AssemblyCall>,
}

/// Inline assembly that holds a call instruction, which the back end does not see.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AssemblyCall {
    /// The function that its operands or its text name, if any.
    pub callee: Option<FunctionId>,
    pub location: Option<Location>,
}

/// How a stack object's address is used.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ObjectUse {}
