//! What IR states about a function and machine code does not. None of it depends on the compiler.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct IrFacts {
    pub instructions: u32,
    pub is_naked: bool,
    /// Marked `optnone`.
    pub is_unoptimized: bool,
    pub is_always_inline: bool,
    /// The alignment that `stackrealign` or `alignstack` forces.
    pub forced_align: Option<u64>,
    /// Listed in `llvm.used`, or the target of an alias.
    pub is_retained: bool,
    pub aliases: Vec<String>,
    pub has_inline_assembly: bool,
    /// Is a declaration, or calls an intrinsic, that lacks `nocallback`.
    pub may_call_back: bool,
    /// Calls something other than a function, or a choice between functions that it makes itself.
    pub has_opaque_call: bool,
    /// Takes a pointer to LDS.
    pub has_lds_parameter: bool,
    /// Casts a private pointer to a flat one, which is what flat scratch is set up for.
    pub casts_private_to_flat: bool,
    /// The AGPRs that its inline assembly and intrinsics need.
    pub agprs_needed: u32,
    /// The `llvm.amdgcn.*` intrinsics that it calls, each once.
    pub intrinsics: Vec<String>,
    pub named_registers: NamedRegisters,
}

/// The numbers of the registers that inline assembly names, in order.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NamedRegisters {
    pub vgprs: Vec<u32>,
    pub agprs: Vec<u32>,
    pub sgprs: Vec<u32>,
}

impl IrFacts {
    /// Whether it calls an intrinsic whose name begins like this.
    pub fn calls_intrinsic(&self, prefix: &str) -> bool {
        self.intrinsics.iter().any(|name| name.starts_with(prefix))
    }
}
