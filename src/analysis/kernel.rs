//! One kernel's figures, and how those that no compiler gives follow from the others.

use std::sync::Arc;

use crate::containers::Configuration;
use crate::launch::{Grant, Launch, Launches};
use crate::names::{Siblings, label};
use crate::needed::{Bound, Needed};
use crate::program::{Figures, FunctionId, Location};
use crate::support::note::Note;
use crate::target::Hardware;

#[derive(Debug, Clone, Default)]
pub struct Kernel {
    pub name: String,
    /// The kernels of its report that its label must tell it from.
    pub siblings: Option<Arc<Siblings>>,
    /// For a framework's launcher, where the user's lambda or functor is.
    pub users_line: Option<Location>,
    /// It is from IR, and a real back end gave its figures.
    pub is_measured: bool,
    pub reported: Figures,
    /// The size of its own machine code, if that was asked for and its symbol tells.
    pub code_bytes: Option<u64>,
    /// Waves per SIMD, where registers are known.
    pub occupancy: Option<u32>,
    /// The registers that the functions it calls directly spill to memory. `None` for a prediction.
    pub callee_vgpr_spills: Option<u32>,
    /// It does nothing but report an error and trap.
    pub is_stub: bool,
    pub needed: Needed,
    pub granted_bytes: u64,
    /// Its need has a bound that rests on no guess, and that bound is granted.
    pub is_shown_to_fit: bool,
    /// A hash of the functions below it whose frames have no known bound. While it stays, so do their accesses.
    pub hidden_frames: Option<u32>,
    /// What the whole of the named device sets aside for it.
    pub device_scratch_bytes: Option<u64>,
    /// The LDS that the launch adds, where that is known.
    pub launch_lds_bytes: Option<u64>,
    /// For a kernel of Triton's.
    pub configuration: Option<Configuration>,
    pub launch: Launch,
    /// `None` without a trace.
    pub launches: Option<Box<Launches>>,
    /// Its place in the unit's `program`.
    pub function: Option<FunctionId>,
    pub notes: Vec<Note>,
}

/// Larger for a kernel that deserves attention sooner. The default is that of one with no stack and no LDS.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Severity {
    /// A trace shows which kernels matter.
    traced: (u64, u64),
    cannot_launch: bool,
    /// A stub is never meant to run, so what it has does not count before this.
    is_costly_to_run: bool,
    falls_short: bool,
    has_dynamic_stack: bool,
    scratch_bytes: u64,
    needed_bytes: u64,
    vgpr_spills: u64,
    lds_bytes: u64,
}

impl Kernel {
    /// Its short name for people.
    pub fn label(&self) -> String {
        self.siblings.as_ref().map_or_else(|| label(&self.name), |siblings| siblings.label(&self.name))
    }

    /// Fills in what follows from launching it. Without a real processor there is no occupancy.
    pub(super) fn set_launch(
        &mut self,
        launch: Launch,
        hardware: &'static Hardware,
        names_processor: bool,
    ) -> Grant {
        let grant = launch.grant(&self.reported, hardware);
        self.launch = launch;
        self.launch_lds_bytes = launch.dynamic_lds;
        self.granted_bytes = grant.bytes;
        self.device_scratch_bytes =
            launch.device_scratch(grant.bytes, self.reported.wave_size).map(|scratch| scratch.bytes);
        if names_processor {
            self.occupancy = launch.occupancy(&self.reported, hardware).map(|found| found.waves);
        }
        grant
    }

    /// Its own and the launch's together. It is the least, if [`Self::has_unknown_lds`].
    pub fn lds_bytes(&self) -> u64 {
        self.launch.lds_bytes(&self.reported)
    }

    /// Its own and its callees' together, where its own are known.
    pub fn all_vgpr_spills(&self) -> Option<u64> {
        self.reported.vgpr_spills.map(|own| u64::from(own) + u64::from(self.callee_vgpr_spills.unwrap_or(0)))
    }

    pub fn spills_vgprs(&self) -> bool {
        self.all_vgpr_spills() > Some(0)
    }

    pub fn has_unknown_lds(&self) -> bool {
        self.reported.takes_dynamic_lds && self.launch_lds_bytes.is_none()
    }

    /// Whether it needs and gets just its scratch, so that one figure says all.
    pub fn has_one_stack_size(&self) -> bool {
        [self.needed.bytes, self.granted_bytes] == [self.reported.scratch_bytes; 2]
            && self.needed.bound != Bound::AtLeast
            && !self.reported.has_dynamic_stack()
    }

    pub fn falls_short(&self) -> bool {
        self.needed.bytes > self.granted_bytes
    }

    /// Its time and its launches in the trace, if there is one.
    pub fn traced_weight(&self) -> (u64, u64) {
        self.launches.as_ref().map_or((0, 0), |launches| launches.weight())
    }

    pub fn severity(&self) -> Severity {
        Severity {
            traced: self.traced_weight(),
            cannot_launch: self.occupancy == Some(0),
            is_costly_to_run: !self.is_stub
                && (self.reported.scratch_bytes > 0
                    || self.reported.has_dynamic_stack()
                    || self.needed.bytes > 0
                    || self.lds_bytes() > 0
                    || self.spills_vgprs()),
            falls_short: self.falls_short(),
            has_dynamic_stack: self.reported.has_dynamic_stack(),
            scratch_bytes: self.reported.scratch_bytes,
            needed_bytes: self.needed.bytes,
            vgpr_spills: self.all_vgpr_spills().unwrap_or(0),
            lds_bytes: self.lds_bytes(),
        }
    }
}
