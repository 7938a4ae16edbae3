//! What register allocation adds to a frame, as far as IR can tell, and whether that is certain.
//!
//! The back end knows which registers an already compiled callee leaves alone, and keeps values
//! there. Across any other call, values need callee-saved registers, which cost stack.

use super::attributes;
use super::frame::STACK_ALIGN;
use super::subtarget::Subtarget;
use crate::program::{Call, Callee, Function, FunctionId, Linkage, Placement, Program};
use crate::target::{Agprs, CfiSaves, Codegen, WORD};

/// v0 to v39 are free to use. From there, eight callee-saved registers alternate with eight free ones.
const FREE_VGPRS: u32 = 40;
const BANK: u32 = 8;
/// s0 to s29 are free to use, and the first sixteen hold implicit arguments.
const FREE_SGPRS: u32 = 30;
const IMPLICIT_SGPRS: u32 = 16;
/// What instruction selection can add to the values that IR shows.
const VGPR_MARGIN: u32 = 8;
const SGPR_MARGIN: u32 = 4;
/// What the instruction at hand needs beside the values that are held.
const WORKING_VGPRS: u32 = 4;
/// The return address and the frame pointer, which a caller keeps in lanes of a VGPR.
const FRAME_LANES: u32 = 3;

#[derive(Default)]
pub struct Saves {
    /// Callee-saved vector registers. They lie before the objects.
    pub callee_saved_bytes: u64,
    /// The vector registers whose lanes hold scalar ones.
    pub lane_holder_bytes: u64,
    /// Whether those lanes hold anything but the copy of EXEC that the prologue makes.
    pub spills_sgprs: bool,
    pub spill_bytes: u64,
    pub is_certain: bool,
}

/// A set of callee-saved VGPRs; bit 0 is v40.
type SavedSet = u128;

/// What a caller knows of the vector registers that a callee changes.
#[derive(Clone, Copy)]
struct Changed {
    /// How many of the free ones, at most. `None` is all of them.
    free: Option<u32>,
    /// Callee-saved ones that it does not vouch for, which its caller saves in turn. A register
    /// whose lanes hold scalars is among them.
    saved: SavedSet,
    /// It makes calls of its own, which overwrite the return address.
    return_address: bool,
    is_certain: bool,
}

/// A callee that has not been compiled keeps to the convention, and no more is known.
const UNKNOWN: Changed = Changed { free: None, saved: 0, return_address: false, is_certain: true };

pub struct Clobbers {
    changed: Vec<Changed>,
    is_tail_called: Vec<bool>,
    needs_work_item_id: Vec<bool>,
}

impl Clobbers {
    pub fn new(program: &Program, codegen: &Codegen) -> Self {
        let mut is_tail_called = vec![false; program.functions.len()];
        for function in &program.functions {
            let marked =
                function.calls.iter().zip(&function.body.sites).filter(|(_, site)| site.is_marked_tail);
            marked
                .filter_map(|(call, _)| call.direct_callee())
                .for_each(|callee| is_tail_called[callee.0] = true);
        }
        let needs_work_item_id = attributes::needs_work_item_id(program, codegen);
        Self { changed: vec![UNKNOWN; program.functions.len()], is_tail_called, needs_work_item_id }
    }

    /// Functions must come in the order in which they are compiled.
    pub fn allocate(&mut self, program: &Program, id: FunctionId, codegen: &Codegen) -> Saves {
        let function = &program[id];
        let known = |call: &Call| {
            // The linker may replace a weak body, so its registers are not relied on.
            let is_final =
                |callee: &FunctionId| matches!(program[*callee].linkage, Linkage::External | Linkage::Local);
            match call.callee {
                Callee::Direct(callee) if is_final(&callee) => self.changed[callee.0],
                _ => UNKNOWN,
            }
        };
        let takes_id =
            |call: &Call| call.direct_callee().is_none_or(|callee| self.needs_work_item_id[callee.0]);
        let registers = &function.body.registers;
        let named = registers.named_vgprs.last().map_or(0, |last| last + 1);
        let allocation = Allocation {
            function,
            codegen,
            callees: function.calls.iter().map(known).collect(),
            last_passing_id: function
                .calls
                .iter()
                .rposition(takes_id)
                .filter(|_| self.needs_work_item_id[id.0]),
            own: registers.at_most.saturating_add(promoted_registers(function)).max(named),
            saves_nothing: function.linkage == Linkage::Local
                && function.norecurse == Some(true)
                && !(function.address_taken || function.body.is_retained || self.is_tail_called[id.0]),
        };
        if function.is_kernel {
            return if codegen.optimizes() {
                allocation.of_kernel()
            } else {
                allocation.unoptimized(Saves::default())
            };
        }
        let (saves, changed) = allocation.of_function();
        self.changed[id.0] = changed;
        if codegen.optimizes() { saves } else { allocation.unoptimized(saves) }
    }
}

fn has_frame_pointer(function: &Function) -> bool {
    function.attribute("frame-pointer") == Some("all")
        || function.body.forced_align.is_some()
        || function.has_dynamic_alloca()
        || (function.frame_objects().any(|object| object.align > STACK_ALIGN)
            && function.attribute("no-realign-stack").is_none())
}

fn promoted_registers(function: &Function) -> u32 {
    let promoted = function
        .objects
        .iter()
        .filter(|object| object.placement == Placement::Removed && object.usage.is_accessed);
    promoted
        .filter_map(|object| object.bytes)
        .fold(0, |sum: u32, bytes| sum.saturating_add(bytes.try_into().unwrap_or(u32::MAX)))
}

/// The most that a function with this many VGPRs can save: the callee-saved ones, and lane holders.
pub fn most_saved_bytes(vgprs: u32) -> u64 {
    const HOLDERS: u32 = 4;
    WORD * u64::from((vgprs.saturating_sub(FREE_VGPRS - BANK) / 2).next_multiple_of(BANK) + HOLDERS)
}

fn is_callee_saved(vgpr: u32) -> bool {
    vgpr >= FREE_VGPRS && vgpr / BANK % 2 == 1
}

/// The lowest `count` registers that are not `taken`.
fn lowest_free(taken: SavedSet, count: u32) -> SavedSet {
    (0..count.min(SavedSet::BITS))
        .fold(0, |chosen, _| chosen | (1 as SavedSet).unbounded_shl((taken | chosen).trailing_ones()))
}

/// A call that returns to the function, and the values that outlive it.
struct Crossing {
    callee: Changed,
    vector: u32,
    scalar: u32,
    is_amid_work: bool,
}

struct Allocation<'a> {
    function: &'a Function,
    codegen: &'a Codegen,
    /// One for each call.
    callees: Vec<Changed>,
    /// The last call that passes the work-item ID on.
    last_passing_id: Option<usize>,
    /// The most VGPRs that the function's own values can take.
    own: u32,
    /// Only this module's plain calls reach it, so it leaves all saving to its callers.
    saves_nothing: bool,
}

impl Allocation<'_> {
    fn crossings(&self) -> impl Iterator<Item = Crossing> {
        let calls = self.function.calls.iter().zip(&self.function.body.sites).zip(&self.callees).enumerate();
        calls.filter(|(_, ((call, _), _))| !call.is_tail).map(|(index, ((_, site), &callee))| {
            // Implicit arguments, the work-item ID among them, are kept for the next callee.
            let is_followed = site.in_loop || index + 1 < self.callees.len();
            let keeps_id = site.precedes_work_item_id
                || self.last_passing_id.is_some_and(|last| index < last || site.in_loop);
            Crossing {
                callee,
                vector: site.live_vector + u32::from(keeps_id),
                scalar: site.live_scalar + u32::from(is_followed) * IMPLICIT_SGPRS,
                is_amid_work: site.is_amid_work,
            }
        })
    }

    fn subtarget(&self) -> Subtarget<'_> {
        Subtarget::of(self.function, self.codegen)
    }

    /// Whether this many VGPRs are sure to be there, and nothing else about the function is unusual.
    fn fits(&self, vgprs: u32) -> bool {
        vgprs.saturating_add(VGPR_MARGIN) <= self.subtarget().allocatable_vgprs()
            && !self.function.body.registers.has_hidden_stack_use
            && self.function.attribute("amdgpu-num-sgpr").is_none()
            && self.function.body.sites.iter().all(|site| site.is_uniform)
            && self.callees.iter().all(|callee| callee.is_certain)
    }

    /// Values that must be held at once, whatever the schedule, and that no register is left for.
    fn spill_bytes(&self) -> u64 {
        let wanted = self.function.body.registers.held_at_once + WORKING_VGPRS;
        WORD * u64::from(wanted.saturating_sub(self.subtarget().vector_registers()))
    }

    /// The lanes that keep a copy of EXEC for a debugger.
    fn exec_lanes(&self, has_no_spare_sgprs: bool) -> u32 {
        let is_in_lanes = match self.codegen.release().cfi_saves {
            CfiSaves::NoOption => false,
            CfiSaves::Lanes => true,
            CfiSaves::SpareSgprs => has_no_spare_sgprs,
        };
        if self.codegen.spills_cfi_saved_regs && is_in_lanes { self.codegen.wave_size.value / 32 } else { 0 }
    }

    fn of_kernel(&self) -> Saves {
        let taken = self.callees.iter().fold(0, |taken, callee| taken | callee.saved).count_ones();
        let has_room = |crossing: Crossing| crossing.vector + taken < BANK && self.fits(FREE_VGPRS + BANK);
        Saves {
            spill_bytes: self.spill_bytes(),
            is_certain: self.fits(self.own) && self.crossings().all(has_room),
            ..Saves::default()
        }
    }

    fn of_function(&self) -> (Saves, Changed) {
        let (registers, release) = (&self.function.body.registers, self.codegen.release());
        let blind = || self.crossings().filter(|crossing| crossing.callee.free.is_none());
        let (is_leaf, has_blind_call) = (self.crossings().next().is_none(), blind().next().is_some());

        let bit = |number: &u32| {
            (1 as SavedSet).unbounded_shl((number - FREE_VGPRS) / (2 * BANK) * BANK + number % BANK)
        };
        let named = registers
            .named_vgprs
            .iter()
            .filter(|&&number| is_callee_saved(number))
            .map(bit)
            .fold(0, |set, one| set | one);
        let taken = self.callees.iter().fold(named, |taken, callee| taken | callee.saved);
        let crossed = self
            .crossings()
            .filter(|crossing| crossing.vector > 0)
            .fold(named, |taken, crossing| taken | crossing.callee.saved);
        let outliving = blind().map(|crossing| crossing.vector).max().filter(|_| self.codegen.optimizes());
        let values = lowest_free(crossed, outliving.unwrap_or(0));

        let named_sgprs = registers.named_sgprs.iter().filter(|&&number| number >= FREE_SGPRS).count() as u32;
        // The count is rough, so it decides only whether one register's worth of lanes is needed.
        let crowded = u32::from(registers.scalars_at_once + SGPR_MARGIN > FREE_SGPRS);
        let saved_sgprs =
            named_sgprs + crowded.max(blind().map(|crossing| crossing.scalar).max().unwrap_or(0));
        let changes_all_free = self.callees.iter().any(|callee| callee.free.is_none());
        let loses_return_address = !is_leaf || self.callees.iter().any(|callee| callee.return_address);
        let keeps_return_address = loses_return_address
            && (release.always_saves_return_address || changes_all_free || !self.codegen.optimizes());
        // Even a tail call leaves no scalar register to park the caller's frame pointer in.
        let parks_frame_pointer = changes_all_free && has_frame_pointer(self.function);
        let lanes = if self.saves_nothing { 0 } else { saved_sgprs }
            + if keeps_return_address { FRAME_LANES } else { u32::from(parks_frame_pointer) };
        let holder_count = (lanes + self.exec_lanes(changes_all_free)).div_ceil(self.codegen.wave_size.value)
            + u32::from(has_blind_call && release.frame_pointer_has_own_holder);
        let moves_lanes = |name: &String| {
            name.starts_with("llvm.amdgcn.readlane") || name.starts_with("llvm.amdgcn.writelane")
        };
        let lane_operands =
            u32::from(release.saves_lane_operands && self.function.body.intrinsics.iter().any(moves_lanes));
        let holders = if changes_all_free { lowest_free(taken | values, holder_count) } else { 0 };

        let is_small = self.own + VGPR_MARGIN <= FREE_VGPRS
            && registers.scalar_at_most + IMPLICIT_SGPRS + SGPR_MARGIN <= FREE_SGPRS
            && (named, named_sgprs) == (0, 0)
            && registers.named_agprs.is_empty();
        let is_plain = |crossing: Crossing| match crossing.callee.free {
            Some(free) => {
                free + VGPR_MARGIN <= FREE_VGPRS && crossing.vector <= 1 && crossing.scalar <= IMPLICIT_SGPRS
            }
            None => (crossing.vector, crossing.scalar) == (0, 0) && !crossing.is_amid_work,
        };
        let is_certain = is_small
            && self.fits(FREE_VGPRS)
            && self.crossings().all(is_plain)
            && taken == 0
            && lane_operands == 0
            && (!loses_return_address || release.always_saves_return_address);

        // Where there are AGPRs to spare, saved registers go there and not to the stack.
        let goes_to_agprs = self.codegen.hardware().agprs != Agprs::None && !changes_all_free;
        let saved = if self.saves_nothing || goes_to_agprs { 0 } else { (taken | values).count_ones() };
        let saves = Saves {
            callee_saved_bytes: WORD * u64::from(saved),
            lane_holder_bytes: WORD * u64::from(holder_count + lane_operands),
            spills_sgprs: lanes + lane_operands > 0,
            spill_bytes: self.spill_bytes(),
            is_certain,
        };
        let free = self
            .callees
            .iter()
            .try_fold(self.own, |most, callee| Some(most.max(callee.free?.saturating_add(self.own))));
        (
            saves,
            Changed {
                free,
                saved: holders | if self.saves_nothing { taken | values } else { 0 },
                return_address: loses_return_address,
                is_certain,
            },
        )
    }

    /// The fast allocator gives a slot to every value that outlives a block or a call.
    fn unoptimized(&self, saves: Saves) -> Saves {
        let registers = &self.function.body.registers;
        let passes_on = self.last_passing_id.is_some_and(|last| last > 0 || registers.has_branches);
        let scalar = registers.lasting_scalar.saturating_add(if passes_on { IMPLICIT_SGPRS } else { 0 });
        let holders = scalar.div_ceil(self.codegen.wave_size.value);
        let spilled_holders = if self.codegen.release().spills_lane_holders { holders } else { 0 };
        let vector = registers.lasting_vector.saturating_add(u32::from(passes_on) + spilled_holders);
        let is_simple = self.callees.is_empty()
            && !registers.has_branches
            && self.own <= VGPR_MARGIN
            && self.fits(FREE_VGPRS);
        Saves {
            callee_saved_bytes: saves.callee_saved_bytes,
            lane_holder_bytes: saves.lane_holder_bytes
                + if self.function.is_kernel { 0 } else { WORD * u64::from(holders) },
            spills_sgprs: saves.spills_sgprs || (holders > 0 && !self.function.is_kernel),
            spill_bytes: WORD * u64::from(vector) + self.spill_bytes(),
            is_certain: is_simple && (saves.is_certain || self.function.is_kernel),
        }
    }
}
