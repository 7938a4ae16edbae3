//! The named behaviours of each release of LLVM and of AMD's fork, from `rules/releases.toml`, which documents them.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Compiler, Lineage, RocmVersion, rows};

static RELEASES: LazyLock<Releases> = LazyLock::new(Releases::load);

/// Both lists are oldest first.
struct Releases {
    upstream: Vec<Release>,
    forks: Vec<Release>,
}

impl Releases {
    fn load() -> Self {
        let mut file = rows::parse(include_str!("../../rules/releases.toml"));
        let upstream = rows::inherited(rows::take(&mut file, "release"));
        let mut forks = Vec::new();
        for changes in rows::take(&mut file, "fork") {
            let base = upstream.iter().find(|row| row["number"] == changes["number"]);
            let mut row = base.expect("a fork is of a listed release").clone();
            row.extend(changes);
            forks.push(rows::typed(row));
        }
        Self { upstream: upstream.into_iter().map(rows::typed).collect(), forks }
    }
}

/// How one release's back end behaves.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub number: u32,
    pub rocm: Option<RocmVersion>,
    commits: Vec<String>,
    pub is_measured: bool,

    new_processors: Vec<String>,
    dropped_processors: Vec<String>,
    pub default_cov: u32,
    pub covs: Vec<u32>,
    pub cov_flag: CovFlag,
    pub sizes_follow_flag_alone: bool,

    pub guesses_end_with_cov5: bool,
    pub unmarked_callee_costs_guess: bool,
    pub evaluation_order: EvaluationOrder,
    pub symbolic_totals: bool,
    pub dynamic_stack_recorded: Recorded,
    pub dynamic_stack_enables_scratch: bool,
    pub refuses: Vec<Construct>,
    pub constructors: Constructors,
    pub traces_functions: bool,
    pub intrinsics: Intrinsics,

    pub argument_vgprs: u64,
    pub argument_sgprs: u64,
    pub kernel_slot_first: bool,
    pub slot_first_in_large_frames: bool,
    pub second_slot_in_large_frames: bool,
    pub always_saves_return_address: bool,
    pub frame_pointer_has_own_spill_vgpr: bool,
    pub spills_sgpr_spill_vgprs: bool,
    pub cfi_saves: CfiSaves,
    pub saves_lane_operands: bool,
    pub stripes_saved_sgprs: bool,
    pub inserts_through_memory: bool,
    pub indexes_pairs_in_memory: bool,
    pub copy_loop_bytes: u64,
    pub overallocates_flat_stack: bool,
    pub prefers_type_alignment: bool,
    pub fills_align_to_stack: bool,
    pub flat_scratch_init: FlatScratchRule,

    pub infers_address_spaces: bool,
    pub runs_sroa: bool,
    pub overlooks_cast_index: bool,
    pub splits_flat_volatile: bool,
    pub rejected_alloca_claims_lds: bool,
    pub promoted_lds_comes_last: bool,
    pub vector_elements: u64,
    pub vector_registers: u64,
    pub vector_budget: VectorBudget,
    pub oversized_alloca_ends_promotion: bool,
    pub small_budget_in_functions: bool,
    pub promote_capabilities: Vec<PromoteCapability>,
    pub lds_occupancy: LdsOccupancy,

    pub lds_forces_inlining: LdsInlining,
    pub lds_block: LdsBlock,
    pub dynamic_lds_aligns: bool,
    pub dynamic_lds_through_calls: bool,
    pub lds_through_escaped_callees: bool,
    pub sanitizer_replaces_lds: bool,

    pub attributor: Attributor,
    pub infers_arguments_unoptimized: bool,
    pub attributor_skips_replaceable: bool,
    pub agpr_attribute: AgprAttribute,
    pub keeps_own_work_group_size: bool,
    pub infers_no_lds_kernel_id: bool,
    pub lds_revokes_no_kernel_id: Revocation,
    pub infers_no_flat_scratch_init: bool,
}

macro_rules! choices {
    ($($name:ident { $($choice:ident),* $(,)? })*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($choice),* }
    )*};
}

choices! {
    CovFlag { Ignored, OldName, EitherName }
    EvaluationOrder { Components, PostOrder }
    Recorded { Never, Always, FromCov5, DescriptorAlways }
    Construct { IndirectCall, CallCycle, VariableAlloca, LateAlloca, VariadicCall }
    Intrinsics { Fewer, Same, More }
    CfiSaves { NoOption, Lanes, SpareSgprs }
    Constructors { Ignored, Called, Looped }
    FlatScratchRule { FlatScratchAttribute, CallsOrStackObjects, UnlessDenied }
    VectorBudget { None, Each, Shared }
    PromoteCapability {
        Casts, CastsInLds, ByteOffsets, AggregateAccess, Memcpy, Memset, AnyCopy, Subvectors, NestedArrays,
        ComputedIndex, ChainedOffsets, OddElements, ShiftedIndex, WideScalars,
    }
    LdsOccupancy { Linear, WavesPerCu, WavesPerSimd, SizeRange, SizeRangeCapped }
    LdsInlining { AbortsOnNoinline, Always, DynamicOnly, Never }
    LdsBlock { NoBlock, EveryKernel, CallingKernels, ReachingKernels, SubsetOfRoot, EqualToRoot }
    Revocation { Never, StaticTable, AnyTable }
    Attributor { None, InLlc, InOpt }
    AgprAttribute { None, NoAgpr, AllocZero, AllocCount }
}

impl LdsInlining {
    /// Whether a function that names such a variable is inlined, whatever its attributes say.
    pub fn applies(self, is_dynamic_lds: bool) -> bool {
        match self {
            Self::AbortsOnNoinline | Self::Always => true,
            Self::DynamicOnly => is_dynamic_lds,
            Self::Never => false,
        }
    }
}

impl Release {
    /// The upstream row for `number`; for a release without one, the latest before it or else the oldest.
    pub fn nearest(number: u32) -> &'static Self {
        let upstream = &RELEASES.upstream;
        upstream.iter().rfind(|release| release.number <= number).unwrap_or(&upstream[0])
    }

    pub(super) fn first_with_resource_symbols() -> &'static Self {
        let upstream = &RELEASES.upstream;
        upstream.iter().find(|release| release.symbolic_totals).unwrap_or(&upstream[0])
    }

    /// A fork without a row of its own is modelled as the latest measured one on the same LLVM.
    pub(super) fn modelling(compiler: Compiler) -> &'static Self {
        let forks =
            || RELEASES.forks.iter().filter(|fork| compiler.is_amd_fork() && fork.number == compiler.llvm);
        forks()
            .find(|fork| fork.compiler() == compiler)
            .or_else(|| forks().rfind(|fork| fork.is_measured))
            .or_else(|| forks().next_back())
            .unwrap_or_else(|| Self::nearest(compiler.llvm))
    }

    /// The compiler that this row describes.
    pub fn compiler(&self) -> Compiler {
        Compiler { llvm: self.number, lineage: self.rocm.map_or(Lineage::Upstream, Lineage::Rocm) }
    }

    /// The version of LLVM in a release of ROCm; for an unlisted one, that of the latest before it.
    pub(super) fn llvm_in_rocm(version: RocmVersion) -> Option<u32> {
        RELEASES.forks.iter().rfind(|fork| fork.rocm <= Some(version)).map(|fork| fork.number)
    }

    /// The release of ROCm that was built from a commit which `ident` names.
    pub(super) fn rocm_built_from(ident: &str) -> Option<RocmVersion> {
        let names = |commit: &String| ident.split([' ', '(']).any(|word| word.starts_with(commit));
        RELEASES.forks.iter().find(|fork| fork.commits.iter().any(names))?.rocm
    }

    pub fn supports(&self, processor: &str) -> bool {
        let lists = |names: &[String]| names.iter().any(|name| name == processor);
        let first = RELEASES.upstream.iter().find(|release| lists(&release.new_processors));
        let has_arrived =
            lists(&self.new_processors) || first.is_none_or(|first| first.number <= self.number);
        has_arrived && !lists(&self.dropped_processors)
    }
}
