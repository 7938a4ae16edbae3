//! The edits that fit what is wrong with a kernel.

use std::mem::discriminant;

use super::julia;
use super::rank::{Rank, has_something_to_gain, loses_waves_to_promotion, waves_within_reach};
use crate::analysis::explain::edit::Edit;
use crate::analysis::{Kernel, Unit};
use crate::names::is_library_function;
use crate::needed::{CauseKind, Facts, StackAnalysis};
use crate::program::{Function, Obstacle, Program, ReasonKind, SpillRisk, StackObject};
use crate::target::attribute::{OPENMP_THREAD_LIMIT, REGISTER_CAP, WAVES_PER_EU};
use crate::target::{Codegen, ComputeUnit, Language, MAX_BLOCK_SIZE, WORD};

pub const KEEP_OUT_OF_LDS: Edit = Edit::LlvmOption("-disable-promote-alloca-to-lds=1");
pub const KEEP_OUT_OF_REGISTERS: Edit = Edit::LlvmOption("-disable-promote-alloca-to-vector=1");

/// Of the settings that change the budget, this many are tried: the nearest, which loses fewest waves, and the roomiest.
const MOST_BUDGETS: usize = 3;
/// No vector is indexed in registers if it is larger.
const LARGEST_VECTOR_BYTES: u64 = 256;
/// The callees that are looked at.
const MOST_CALLEES: usize = 200;
/// Parts of the names of intrinsics whose meaning depends on the wave size.
const ACROSS_LANES: [&str; 12] = [
    "ballot", "mbcnt", "permute", "permlane", "dpp", "swizzle", "lane", "wmma", "icmp", "fcmp", "wave",
    "load.tr",
];

struct Case<'a> {
    unit: &'a Unit,
    kernel: &'a Kernel,
    codegen: &'a Codegen,
    program: &'a Program,
    /// The threads that it is launched with, where they are known.
    launched: Option<u32>,
    /// The kernel first.
    functions: Vec<&'a Function>,
}

/// Each variant has the edits that are `kept`, and one more. `launched` is the block size that the source shows.
pub fn settings(unit: &Unit, kernel: &Kernel, kept: &[Edit], launched: Option<u32>) -> Vec<Vec<Edit>> {
    let Some(mut case) = Case::of(unit, kernel) else { return Vec::new() };
    case.launched = case.launched.or(launched);
    let mut edits = Vec::new();
    let is_clear = Rank::of(unit, kernel).is_clear();
    // More registers help a kernel that spills or cannot launch, and one with an array that could then move into them.
    let is_short = case.spills()
        || kernel.reported.scratch_bytes == 0 && !is_clear && !kernel.reported.has_dynamic_stack();
    let is_crowded_out =
        case.objects().any(|object| object.bytes <= Some(LARGEST_VECTOR_BYTES) && has_obstacle(object));
    if is_short || case.cannot_launch() || is_crowded_out || loses_waves_to_promotion(unit, kernel) {
        edits.extend(case.roomier_budgets());
    }
    if !case.spills() {
        edits.extend(
            waves_within_reach(unit, kernel).map(|waves| Edit::WavesPerEu { waves, block: case.block() }),
        );
    }
    if !is_clear {
        edits.extend([case.inlining(), case.norecurse(), case.promotion()].into_iter().flatten());
    }
    edits.extend(loses_waves_to_promotion(unit, kernel).then_some(KEEP_OUT_OF_LDS));
    // These seldom help, so they wait for the second round if there is anything else to try.
    if case.spills() && (edits.is_empty() || !kept.is_empty()) {
        edits.extend(case.has_promoted_arrays().then_some(KEEP_OUT_OF_REGISTERS));
        edits.extend(case.other_wave_size());
    }
    if case.ignores_launch_clauses() {
        edits.retain(|edit| !matches!(edit, Edit::MaxBlockSize(_) | Edit::WavesPerEu { .. }));
    }
    edits.retain(|edit| kept.iter().all(|other| discriminant(other) != discriminant(edit)));
    edits.into_iter().map(|edit| case.joined(kept, edit)).collect()
}

/// Options of the front end and the optimizer.
pub fn options(unit: &Unit, kernel: &Kernel) -> Vec<Edit> {
    let Some(case) = Case::of(unit, kernel) else { return Vec::new() };
    if !case.codegen.optimizes() {
        return vec![Edit::ClangOption("-O1"), Edit::ClangOption("-O3")];
    }
    let mut edits = Vec::new();
    if case.spills() {
        edits.extend(
            ["-Os", "-fno-unroll-loops", "-mllvm -pragma-unroll-threshold=200"].map(Edit::ClangOption),
        );
    }
    // An index that is a loop's counter becomes a constant once the loop is unrolled.
    if case
        .objects()
        .any(|object| object.reason.as_ref().is_some_and(|reason| reason.kind == ReasonKind::RuntimeIndex))
    {
        edits.push(Edit::ClangOption("-mllvm -unroll-threshold=20000"));
        edits.extend((case.codegen.opt_level.value < 3).then_some(Edit::ClangOption("-O3")));
    }
    edits
}

/// Whether `advise` would compile any variant of it, as far as that shows before it is measured.
pub fn has_something_to_try(unit: &Unit, kernel: &Kernel) -> bool {
    let may_spill = kernel.reported.spill_risk > Some(SpillRisk::None)
        || (kernel.spills_vgprs() && kernel.reported.scratch_bytes > 0);
    if may_spill || unit.language_of(kernel) == Language::Triton {
        return true;
    }
    // To `advise`, a kernel that is not measured is one that does not compile.
    let measured = Kernel { is_measured: true, ..kernel.clone() };
    let has_variants =
        || !settings(unit, &measured, &[], None).is_empty() || !options(unit, &measured).is_empty();
    // Listing the variants analyses the whole module, which is too slow to do for each kernel of a large one.
    let is_large = unit.program.as_ref().is_some_and(|program| program.functions.len() > MOST_CALLEES);
    has_something_to_gain(unit, &measured) && (unit.ir().is_none() || is_large || has_variants())
}

fn has_obstacle(object: &StackObject) -> bool {
    object.reason.as_ref().is_some_and(|reason| reason.obstacle.is_some())
}

impl<'a> Case<'a> {
    fn of(unit: &'a Unit, kernel: &'a Kernel) -> Option<Self> {
        let program = unit.program.as_ref()?;
        let codegen = unit.codegen()?;
        let functions =
            program.below(kernel.function?, MOST_CALLEES).into_iter().map(|id| &program[id]).collect();
        Some(Self { unit, kernel, codegen, program, launched: kernel.launch.block_size, functions })
    }

    fn block(&self) -> u32 {
        self.kernel.reported.max_block_size.unwrap_or(MAX_BLOCK_SIZE)
    }

    fn objects(&self) -> impl Iterator<Item = &'a StackObject> {
        self.functions.iter().flat_map(|function| function.frame_objects())
    }

    /// To memory, and for want of registers.
    fn spills(&self) -> bool {
        let spills = |function: &&Function| {
            function.inspection.as_ref().is_some_and(|code| code.spilled_registers() > 0)
        };
        self.codegen.optimizes() && self.functions.iter().any(spills)
    }

    fn ignores_launch_clauses(&self) -> bool {
        self.unit.language_of(self.kernel) == Language::OpenMp
            && self.functions[0].attribute(OPENMP_THREAD_LIMIT).is_none()
    }

    fn cannot_launch(&self) -> bool {
        let most = crate::launch::largest_block(&self.kernel.reported, self.unit.target.hardware());
        !self.kernel.is_measured || most.is_some_and(|most| most < self.launched.unwrap_or(self.block()))
    }

    fn has_promoted_arrays(&self) -> bool {
        let objects = self.functions.iter().flat_map(|function| &function.objects);
        objects.filter(|object| object.placement == crate::program::Placement::Removed).any(has_obstacle)
    }

    /// A smaller block gives nothing while the kernel still asks for the waves of the larger one.
    fn joined(&self, kept: &[Edit], edit: Edit) -> Vec<Edit> {
        // The optimizer writes both ends of the range, and would write them anew.
        let stated = self.functions[0]
            .range_attribute(WAVES_PER_EU)
            .filter(|&(least, most)| most.is_none_or(|most| most == least));
        let (Edit::MaxBlockSize(block), Some((stated, _))) = (&edit, stated) else {
            return [kept, &[edit]].concat();
        };
        let waves = Edit::WavesPerEu {
            waves: self.compute_unit().waves_per_simd_for(*block).min(stated),
            block: *block,
        };
        let others = kept.iter().filter(|other| !matches!(other, Edit::WavesPerEu { .. }));
        others.cloned().chain([edit, waves]).collect()
    }

    fn compute_unit(&self) -> ComputeUnit {
        ComputeUnit::new(
            self.unit.target.hardware(),
            self.kernel.reported.wave_size,
            self.kernel.reported.cu_mode,
        )
    }

    /// Whichever setting binds is loosened: a cap on registers, then the waves that must fit, then the block size.
    fn roomier_budgets(&self) -> Vec<Edit> {
        let function = self.functions[0];
        let figures = &self.kernel.reported;
        let unit = self.compute_unit();
        let for_block = unit.waves_per_simd_for(self.block());
        if function.attribute(REGISTER_CAP).is_some() {
            return vec![Edit::NoRegisterCap];
        }
        let stated = function.range_attribute(WAVES_PER_EU).map_or(0, |(least, _)| least);
        if stated > for_block && unit.vgprs_at(stated) < unit.vgprs_at(for_block) {
            let waves = distinct_budgets(unit, (for_block..stated).rev(), stated);
            return waves.into_iter().map(|waves| Edit::WavesPerEu { waves, block: self.block() }).collect();
        }
        let required = function.work_group_sizes().map_or(1, |(least, _)| least).max(figures.min_block_size);
        let smallest = self.launched.unwrap_or(1).max(required);
        let threads = |waves: u32| waves * unit.simds() * figures.wave_size;
        let fewer = (1..for_block).rev().filter(|&waves| threads(waves) >= smallest);
        let mut blocks: Vec<u32> =
            distinct_budgets(unit, fewer, for_block).into_iter().map(threads).collect();
        // An array that moves to LDS takes room for every thread, so the block that is really launched matters too.
        if self.objects().any(has_obstacle) || loses_waves_to_promotion(self.unit, self.kernel) {
            blocks.push(self.launched.unwrap_or(figures.wave_size.max(64)).max(smallest));
            blocks.dedup();
        }
        // Of bounds that give the same, the first is listed, and the source's own block is the natural one.
        if let (Some(threads), None) = (self.launched, self.kernel.launch.block_size) {
            let budget = |threads| unit.vgprs_at(unit.waves_per_simd_for(threads));
            blocks.retain(|&other| budget(other) != budget(threads));
            blocks.insert(0, threads.max(required));
        }
        blocks.into_iter().filter(|&threads| threads < self.block()).map(Edit::MaxBlockSize).collect()
    }

    /// The callees that are handed an array. Failing those, all that the kernel calls, if their frames or registers cost.
    fn inlining(&self) -> Option<Edit> {
        if self.unit.language_of(self.kernel) == Language::Julia {
            return julia::inlining(self.program, self.kernel.function?);
        }
        let on_cycles = self.program.on_direct_cycles();
        let callees = self.program.below(self.kernel.function?, MOST_CALLEES).into_iter().skip(1);
        let can_be_inlined = |function: &&Function| {
            function.is_defined && !is_library_function(&function.name) && !function.always_traps
        };
        let callees: Vec<&Function> = callees
            .filter(|id| !on_cycles[id.0])
            .map(|id| &self.program[id])
            .filter(can_be_inlined)
            .collect();
        let handed: Vec<&str> =
            self.objects().filter_map(|object| object.reason.as_ref()?.callee.as_deref()).collect();
        let names = |is_wanted: &dyn Fn(&Function) -> bool| {
            Vec::from_iter(
                callees.iter().filter(|callee| is_wanted(callee)).map(|callee| callee.name.clone()),
            )
        };
        let chosen = [names(&|callee| handed.contains(&&*callee.name)), names(&|_| true)];
        chosen.into_iter().find(|names| !names.is_empty() && self.codegen.optimizes()).map(Edit::Inline)
    }

    /// Only where nothing below the kernel can recurse.
    fn norecurse(&self) -> Option<Edit> {
        let facts = Facts::default();
        let causes = StackAnalysis::new(self.program, &facts)
            .for_kernels(1)
            .causes(self.kernel.function?, &self.kernel.reported);
        let is_only_cause =
            !causes.is_cut_short && causes.list.iter().all(|cause| cause.kind == CauseKind::MissingNorecurse);
        let names =
            Vec::from_iter(causes.list.iter().map(|cause| self.program[cause.function()].name.clone()));
        // Unoptimized builds do not run the pass that takes the option.
        (is_only_cause && !names.is_empty() && self.codegen.optimizes()).then_some(Edit::Norecurse(names))
    }

    fn promotion(&self) -> Option<Edit> {
        let is_held_back = |object: &&StackObject| {
            let obstacle = object.reason.as_ref().and_then(|reason| reason.obstacle);
            matches!(obstacle, Some(Obstacle::Size(_) | Obstacle::Budget))
                && object.bytes <= Some(LARGEST_VECTOR_BYTES)
        };
        // A limit below the usual one would hold other arrays back.
        let usual = self.codegen.release().vector_registers * WORD;
        let bytes = self.objects().filter(is_held_back).filter_map(|object| object.bytes).max()?.max(usual);
        Some(Edit::PromoteArrays { bytes, has_register_limit: self.codegen.release().vector_registers > 0 })
    }

    fn other_wave_size(&self) -> Option<Edit> {
        let hardware = self.unit.target.hardware();
        let mut intrinsics = self.functions.iter().flat_map(|function| &function.ir.intrinsics);
        let is_free = !intrinsics.any(|name| ACROSS_LANES.iter().any(|part| name.contains(part)));
        let other = if self.kernel.reported.wave_size == 32 { 64 } else { 32 };
        (hardware.has_work_group_processors && is_free).then_some(Edit::WaveSize(other))
    }
}

/// Of `waves`, which fall, the first that gives each larger budget than `now` does.
fn distinct_budgets(unit: ComputeUnit, waves: impl Iterator<Item = u32>, now: u32) -> Vec<u32> {
    let mut waves: Vec<u32> = waves.filter(|&waves| unit.vgprs_at(waves) > unit.vgprs_at(now)).collect();
    waves.dedup_by_key(|&mut waves| unit.vgprs_at(waves));
    if waves.len() > MOST_BUDGETS {
        waves.drain(1..=waves.len() - MOST_BUDGETS);
    }
    waves
}
