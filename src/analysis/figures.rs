//! Every figure of a kernel, declared once.
//!
//! A row gives the figure's JSON key, its type and its value. That makes it a field of the library's `Kernel`, and a
//! column of CSV. `column` adds it to the tables for people, and `limit` lets budgets, the gate and `--sort` name it.

use serde::Serialize;

use super::metric::{Cell, Figure, When};
use super::{Kernel, Origin, Unit};
use crate::containers::Configuration;
use crate::launch::LaunchSummary;
use crate::needed::{Bound, Needed};
use crate::program::{SizeRange, SpillRisk};
use crate::support::note::{NoteKind, texts_and_kinds};

macro_rules! figures {
    ($(
        $(#[$attribute:meta])*
        $metric:ident => $visibility:vis $key:ident: $type:ty = |$kernel:ident| $value:expr
            $(, .$property:ident($($argument:expr),*))*;
    )*) => {
        /// Names one figure.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Metric {
            $($metric),*
        }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$metric),*];
        }

        /// In the order of [`Metric`].
        pub(super) const FIGURES: &[Figure] = &[$(
            Figure::new(stringify!($key), |$kernel| Cell::from($value)) $(.$property($($argument),*))*
        ),*];

        /// A kernel and its figures. Stack sizes are in bytes per lane, and `None` means unknown.
        #[derive(Debug, Clone, Serialize)]
        #[non_exhaustive]
        pub struct KernelEntry {
            /// Its symbol.
            pub name: String,
            /// The symbol as the source language writes it.
            pub demangled: String,
            /// Its short name for people; for a framework's launcher, the user's function.
            pub label: String,
            /// The file, and the place within it.
            pub source: String,
            /// The processor and its features, such as `gfx90a:xnack-`.
            pub target: String,
            /// Where the figures come from. Registers, spills and occupancy are not predicted.
            pub origin: Origin,
            $($(#[$attribute])* $visibility $key: $type,)*
            needed: Needed,
            /// The runtime behind `granted_bytes`, such as `HIP on ROCm 6.2`.
            pub runtime: String,
            /// What a trace has on it. `None` without one.
            pub launches: Option<LaunchSummary>,
            /// For a kernel of Triton's.
            pub configuration: Option<Configuration>,
            /// Remarks on this kernel.
            pub notes: Vec<String>,
            /// The kind of each of `notes`.
            pub note_kinds: Vec<NoteKind>,
        }

        impl KernelEntry {
            /// The caller demangles, as a library repeats each name for every target.
            pub(crate) fn named(unit: &Unit, kernel: &Kernel, demangled: String) -> Self {
                let (notes, note_kinds) = texts_and_kinds(&kernel.notes);
                Self {
                    name: kernel.name.clone(),
                    demangled,
                    label: kernel.label(),
                    source: unit.source.clone(),
                    target: unit.target.to_string(),
                    origin: unit.origin_of(kernel),
                    $($key: { let $kernel = kernel; $value },)*
                    needed: kernel.needed,
                    runtime: kernel.launch.runtime.to_string(),
                    launches: kernel.launches.as_ref().map(|launches| launches.summary()),
                    configuration: kernel.configuration,
                    notes,
                    note_kinds,
                }
            }
        }
    };
}

impl KernelEntry {
    pub(crate) fn new(unit: &Unit, kernel: &Kernel) -> Self {
        Self::named(unit, kernel, crate::names::demangle(&kernel.name).into_owned())
    }
}

// Those with a `limit` come first. The gate lists a kernel's changes in their order.
figures! {
    /// Whether its stack has no fixed size. `None` where the compiler does not record it.
    DynamicStack => pub dynamic_stack: Option<bool> = |kernel| kernel.reported.dynamic_stack,
        .column("Dynamic", 2, When::Always),
        .alarming(|kernel| kernel.reported.has_dynamic_stack()),
        .limit("dynamic-stack", "dynamic stack", "");
    /// `.amdhsa_private_segment_fixed_size`: predicted for IR, actual for compiled code.
    Scratch => pub scratch_bytes: u64 = |kernel| kernel.reported.scratch_bytes,
        .column("Scratch", 1, When::Always),
        .bound(|kernel| if kernel.reported.scratch_exact { Bound::Exact } else { Bound::Estimate }),
        .limit("scratch", "scratch", " bytes");
    /// How deep the stack can really get.
    #[serde(skip)]
    Needed => pub needed_bytes: u64 = |kernel| kernel.needed.bytes,
        .column("Needed", 3, When::StacksDiffer),
        .bound(|kernel| kernel.needed.bound),
        .alarming(Kernel::falls_short),
        .limit("needed", "needed stack", " bytes");
    /// The vector registers that it and its callees spill.
    #[serde(skip)]
    VgprSpills => pub total_vgpr_spills: Option<u64> = |kernel| kernel.all_vgpr_spills(),
        .column("Spills", 9, When::Known),
        .limit("vgpr-spills", "VGPR spills", "");
    /// Its own LDS and what the launch adds, per work-group.
    #[serde(skip)]
    Lds => pub total_lds_bytes: u64 = |kernel| kernel.lds_bytes(),
        .column("LDS", 5, When::Always),
        .bound(|kernel| if kernel.has_unknown_lds() { Bound::AtLeast } else { Bound::Exact }),
        .limit("lds", "LDS", " bytes");
    /// Vector registers per lane without AGPRs, as the compiler's remark gives them.
    Vgprs => pub arch_vgprs: Option<u32> = |kernel| kernel.reported.arch_vgprs,
        .column("VGPRs", 7, When::Known),
        .limit("vgprs", "VGPRs", "");
    /// Accumulation registers per lane.
    Agprs => pub agprs: Option<u32> = |kernel| kernel.reported.agprs,
        .column("AGPRs", 8, When::NotZero),
        .limit("agprs", "AGPRs", "");
    /// Scalar registers per wave.
    Sgprs => pub sgprs: Option<u32> = |kernel| kernel.reported.sgprs,
        .column("SGPRs", 11, When::Known),
        .limit("sgprs", "SGPRs", "");
    /// Waves per SIMD.
    Occupancy => pub occupancy: Option<u32> = |kernel| kernel.occupancy,
        .column("Waves", 10, When::Known),
        .alarming(|kernel| kernel.occupancy == Some(0)),
        .limit("occupancy", "occupancy", " waves"),
        .more_is_better();
    /// The scalar registers that its own code spills.
    SgprSpills => pub sgpr_spills: Option<u32> = |kernel| kernel.reported.sgpr_spills,
        .limit("sgpr-spills", "SGPR spills", "");

    /// True only if `scratch_bytes` cannot differ from the compiler's.
    ScratchIsExact => pub scratch_exact: bool = |kernel| kernel.reported.scratch_exact;
    /// The least that the compiler's `scratch_bytes` can be.
    LeastScratch => pub scratch_least_bytes: u64 = |kernel| kernel.reported.scratch_range.least;
    /// The most that it can be. `None` if there is no bound.
    MostScratch => pub scratch_most_bytes: Option<u64> = |kernel| kernel.reported.scratch_range.most;
    #[serde(skip)]
    #[expect(dead_code, reason = "tables show it, and programs have its two ends")]
    ScratchRange => scratch_range: Option<SizeRange> =
        |kernel| kernel.reported.is_in_doubt().then_some(kernel.reported.scratch_range),
        .column("Range", 1, When::Known);
    /// For a prediction, whether it or a callee will spill.
    SpillRisk => pub spill_risk: Option<SpillRisk> = |kernel| kernel.reported.spill_risk,
        .column("Spill risk", 9, When::Alarming),
        .alarming(|kernel| kernel.reported.spill_risk > Some(SpillRisk::None));
    /// How far `needed_bytes` can be relied on.
    #[serde(skip)]
    NeededBound => pub needed_bound: Bound = |kernel| kernel.needed.bound;
    /// The stack that a launch gets.
    Granted => pub granted_bytes: u64 = |kernel| kernel.granted_bytes,
        .column("Granted", 4, When::StacksDiffer);
    /// The scratch that the whole device sets aside, if a device is named.
    DeviceScratch => pub device_scratch_bytes: Option<u64> = |kernel| kernel.device_scratch_bytes,
        .column("On device", 6, When::Known),
        .in_large_units();
    /// Whether the descriptor enables scratch.
    PrivateSegment => pub private_segment_enabled: bool = |kernel| kernel.reported.private_segment_enabled;
    /// Whether the descriptor asks for the registers that set up flat scratch.
    FlatScratchInit => pub flat_scratch_init: bool = |kernel| kernel.reported.flat_scratch_init;
    /// Its own LDS, per work-group.
    StaticLds => pub lds_bytes: u64 = |kernel| kernel.reported.lds_bytes;
    /// Whether it uses LDS that the launch adds.
    TakesDynamicLds => pub takes_dynamic_lds: bool = |kernel| kernel.reported.takes_dynamic_lds;
    /// The LDS that the launch adds.
    LaunchLds => pub launch_lds_bytes: Option<u64> = |kernel| kernel.launch_lds_bytes;
    /// Vector registers as the metadata counts them, which takes in the AGPRs.
    VgprsWithAgprs => pub vgprs: Option<u32> = |kernel| kernel.reported.vgprs;
    /// The vector registers that its own code spills.
    OwnSpills => pub vgpr_spills: Option<u32> = |kernel| kernel.reported.vgpr_spills;
    /// The vector registers that its callees spill.
    CalleeSpills => pub callee_vgpr_spills: Option<u32> = |kernel| kernel.callee_vgpr_spills,
        .column("In callees", 9, When::NotZero);
    /// Whether it asks for the buffer through which it calls the host.
    NeedsHostcall => pub needs_hostcall: Option<bool> = |kernel| kernel.reported.needs_hostcall;
    /// Lanes per wave.
    WaveSize => pub wave_size: u32 = |kernel| kernel.reported.wave_size;
    /// The largest block that it declares it can be launched with.
    MaxBlockSize => pub max_block_size: Option<u32> = |kernel| kernel.reported.max_block_size;
    /// Its part of the time of all traced kernels, rounded.
    #[serde(skip)]
    TimePercent => pub time_percent: Option<u64> =
        |kernel| kernel.launches.as_ref().and_then(|launches| launches.time_percent()),
        .column("Time %", 0, When::Known);
    /// How often it was launched in a trace.
    #[serde(skip)]
    LaunchCount => pub launch_count: Option<u64> = |kernel| kernel.launches.as_ref().map(|launches| launches.count),
        .column("Launches", 6, When::Known);
}
