//! One kernel's figures, and how those that no compiler gives follow from the others.

use serde::Serialize;

use crate::launch::{self, Grant};
use crate::need::Needed;
use crate::note::Note;
use crate::program::{Figures, FunctionId};
use crate::target::Target;

/// The fields that are serialized are JSON keys.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Kernel {
    #[serde(skip)]
    pub name: String,
    #[serde(flatten)]
    pub reported: Figures,
    /// Waves per SIMD, where registers are known.
    pub occupancy: Option<u32>,
    pub needed: Needed,
    pub granted_bytes: u64,
    /// What the whole of the named device sets aside for it.
    pub device_scratch_bytes: Option<u64>,
    /// Its place in the unit's `program`.
    #[serde(skip)]
    pub function: Option<FunctionId>,
    #[serde(skip)]
    pub notes: Vec<Note>,
}

/// Larger for a kernel that deserves attention sooner. The default is that of one with no stack and no LDS.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Severity {
    falls_short: bool,
    has_dynamic_stack: bool,
    scratch_bytes: u64,
    needed_bytes: u64,
    vgpr_spills: u32,
    lds_bytes: u64,
}

impl Kernel {
    /// Fills in what follows from launching it. Without a real processor there is no occupancy.
    pub(super) fn launch(
        &mut self,
        launch: &launch::Settings,
        target: &Target,
        names_processor: bool,
    ) -> Grant {
        let hardware = target.hardware();
        let grant = launch.grant(&self.reported, hardware);
        self.granted_bytes = grant.bytes;
        let on_device = launch.device_scratch(grant.bytes, self.reported.wave_size, target);
        self.device_scratch_bytes = on_device.map(|scratch| scratch.bytes);
        if names_processor {
            self.occupancy = launch.occupancy(&self.reported, hardware).map(|occupancy| occupancy.waves);
        }
        grant
    }

    pub fn falls_short(&self) -> bool {
        self.needed.bytes > self.granted_bytes
    }

    pub fn severity(&self) -> Severity {
        Severity {
            falls_short: self.falls_short(),
            has_dynamic_stack: self.reported.has_dynamic_stack(),
            scratch_bytes: self.reported.scratch_bytes,
            needed_bytes: self.needed.bytes,
            vgpr_spills: self.reported.vgpr_spills.unwrap_or(0),
            lds_bytes: self.reported.lds_bytes,
        }
    }
}
