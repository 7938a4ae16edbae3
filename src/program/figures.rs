//! What a kernel's descriptor and metadata say, or are predicted to say.

use serde::{Deserialize, Serialize};

use super::{SizeRange, SpillRisk};
use crate::support::phrase::count;

/// The *reported* figures. Field names are JSON keys.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figures {
    /// `.amdhsa_private_segment_fixed_size`, per lane.
    pub scratch_bytes: u64,
    /// True only if `scratch_bytes` cannot differ from the compiler's.
    pub scratch_exact: bool,
    /// Where the compiler's figure lies.
    #[serde(flatten)]
    pub scratch_range: SizeRange,
    /// For a prediction, callees included.
    pub spill_risk: Option<SpillRisk>,
    /// `None` where the compiler does not record it, which is not "no".
    pub dynamic_stack: Option<bool>,
    pub private_segment_enabled: bool,
    pub flat_scratch_init: bool,
    pub lds_bytes: u64,
    /// Whether the code shows that a launch gives it more LDS. Older compiled code does not.
    pub takes_dynamic_lds: bool,
    /// Whether it asks for the buffer through which it calls the host. `None` if that is not known.
    pub needs_hostcall: Option<bool>,
    // Registers and spills come from a real back end and are never guessed.
    /// As the metadata counts them, which takes in the AGPRs.
    pub vgprs: Option<u32>,
    /// Without AGPRs, as the compiler's remark gives them. Where only the metadata tells, rounded up to 4.
    pub arch_vgprs: Option<u32>,
    pub agprs: Option<u32>,
    pub sgprs: Option<u32>,
    pub vgpr_spills: Option<u32>,
    pub sgpr_spills: Option<u32>,
    /// The VGPRs that the descriptor reserves, which can be more than `vgprs`.
    #[serde(skip)]
    pub reserved_vgprs: Option<u32>,
    /// The SGPRs that the descriptor reserves, which limit waves only before RDNA.
    #[serde(skip)]
    pub reserved_sgprs: Option<u32>,
    /// On RDNA, whether a work-group is confined to one CU rather than a WGP.
    #[serde(skip)]
    pub cu_mode: bool,
    pub wave_size: u32,
    /// The largest block that the kernel declares it can be launched with.
    pub max_block_size: Option<u32>,
    /// The smallest, which `reqd_work_group_size` makes the same. 0 if there is none.
    #[serde(skip)]
    pub min_block_size: u32,
}

impl Figures {
    /// Those of a kernel for which a compiler gave this size.
    pub fn with_exact_scratch(bytes: u64) -> Self {
        Self {
            scratch_bytes: bytes,
            scratch_exact: true,
            scratch_range: SizeRange::exactly(bytes),
            ..Self::default()
        }
    }

    /// Whether only compiling it can tell its size closely, or whether it spills.
    pub fn is_in_doubt(&self) -> bool {
        self.spill_risk > Some(SpillRisk::None)
            || !SizeRange::close_to(self.scratch_bytes).covers(self.scratch_range)
    }

    /// False also where the flag is not recorded.
    pub fn has_dynamic_stack(&self) -> bool {
        self.dynamic_stack == Some(true)
    }

    /// `120 VGPRs`, or `120 VGPRs and 64 AGPRs`: how every output words its vector registers.
    pub fn vector_registers(&self) -> String {
        let vgprs = self.arch_vgprs.or(self.occupied_vgprs()).unwrap_or(0);
        match self.agprs {
            Some(agprs @ 1..) => format!("{vgprs} VGPRs and {}", count(agprs as usize, "AGPR")),
            _ => format!("{vgprs} VGPRs"),
        }
    }

    /// The VGPRs that decide occupancy. The descriptor can reserve more than are used, to limit waves.
    pub fn occupied_vgprs(&self) -> Option<u32> {
        self.vgprs.max(self.reserved_vgprs)
    }
}
