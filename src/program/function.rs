//! A function, with the calls it makes and the stack objects it holds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Frame, FunctionId, Inspection, IrFacts, LdsId, Location, PressurePeak, Reason};
use crate::target::{MAX_BLOCK_SIZE, STACK_ALIGN, attribute};

/// String attributes by name. Only those that the back end or a lint reads are kept.
pub type Attributes = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Function {
    /// The symbol. Bytes that are not UTF-8 are replaced; an unnamed function is `__unnamed_N`.
    pub name: String,
    /// Machine code without a symbol, whose name is made up.
    pub is_unnamed: bool,
    pub is_kernel: bool,
    /// False for a declaration.
    pub is_defined: bool,
    pub linkage: Linkage,
    /// Used as anything but the target of a direct call, so an indirect call may reach it.
    pub address_taken: bool,
    /// For compiled code, the offsets at which vtables hold it.
    pub vtable_slots: BTreeSet<u32>,
    /// Equal for functions and calls of one type. `None` where types are not known.
    pub signature: Option<u32>,
    /// Whether it carries `norecurse`. `None` where machine code does not tell.
    pub norecurse: Option<bool>,
    pub noinline: bool,
    /// Every path through it ends in a trap.
    pub always_traps: bool,
    pub attributes: Arc<Attributes>,
    pub location: Option<Location>,
    /// In instruction order. Intrinsics and inline assembly are not calls.
    pub calls: Vec<Call>,
    pub assembly_calls: Vec<AssemblyCall>,
    /// The functions that it hands to code defined elsewhere; in machine code, all whose address it takes.
    pub callbacks: Vec<FunctionId>,
    pub objects: Vec<StackObject>,
    /// One dynamic alloca can be made on top of another.
    pub stacks_allocas: bool,
    /// The factor by which its compiler moves the stack pointer too far for a dynamic alloca, if it does.
    pub overallocation: Option<u32>,
    /// Whether its dynamic allocas may really be that many times larger, as the compiler is not known.
    pub are_allocas_understated: bool,
    /// The LDS variables that its own instructions name.
    pub lds_uses: Vec<LdsId>,
    pub frame: Frame,
    /// Without its callees. Only assembly tells, as under `--measure`.
    pub registers: Option<RegisterCounts>,
    /// For a prediction, if it may spill.
    pub pressure_peak: Option<Box<PressurePeak>>,
    /// For machine code, where it starts in the loaded object.
    pub entry: Option<u32>,
    /// For machine code that does not show its frame, a hash of its instructions.
    pub digest: Option<u32>,
    /// For compiled or measured code, where that was looked at.
    pub inspection: Option<Box<Inspection>>,
    /// Empty for machine code.
    pub ir: IrFacts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegisterCounts {
    pub vgprs: u32,
    pub agprs: u32,
}

impl Function {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str)
    }

    /// An attribute of the form `"min,max"`, such as `amdgpu-flat-work-group-size`.
    pub fn range_attribute(&self, name: &str) -> Option<(u32, Option<u32>)> {
        let mut bounds = self.attribute(name)?.split(',').map(|bound| bound.trim().parse().ok());
        Some((bounds.next()??, bounds.next().flatten()))
    }

    pub fn direct_callees(&self) -> impl Iterator<Item = FunctionId> {
        self.calls.iter().filter_map(Call::direct_callee)
    }

    /// For each call in IR, the callee that LLVM's call graph shows, if it shows one.
    pub fn visible_callees(&self) -> impl Iterator<Item = Option<FunctionId>> {
        self.calls.iter().map(|call| if call.is_hidden_from_call_graph { None } else { call.direct_callee() })
    }

    /// The range of work-group sizes that it declares, if the back end accepts that.
    pub fn work_group_sizes(&self) -> Option<(u32, u32)> {
        let (least, most) = self.range_attribute(attribute::WORK_GROUP_SIZE)?;
        Some((least, most?)).filter(|&(least, most)| 0 < least && least <= most && most <= MAX_BLOCK_SIZE)
    }

    pub fn calls_pointer(&self) -> bool {
        self.calls.iter().any(|call| call.direct_callee().is_none())
    }

    /// The objects that have a slot of their own in its frame.
    pub fn frame_objects(&self) -> impl Iterator<Item = &StackObject> {
        self.objects.iter().filter(|object| object.placement == Placement::Frame)
    }

    pub fn dynamic_allocas(&self) -> impl Iterator<Item = &StackObject> {
        self.objects.iter().filter(|object| object.is_dynamic())
    }

    /// What those of its dynamic allocas add up to whose size is known.
    pub fn shown_alloca_bytes(&self) -> u64 {
        self.dynamic_allocas().filter_map(StackObject::total_bytes).fold(0, u64::saturating_add)
    }

    /// Of a loop's allocas, the room that the last one takes beyond its size, where nothing comes to lie above it.
    pub fn unused_above_last_round(&self) -> u64 {
        if !self.stacks_allocas || self.calls.iter().any(|call| call.is_above_alloca) {
            return 0;
        }
        let unused = |object: &StackObject| {
            let last_round = if object.rounds.is_some() { object.stride()? } else { object.bytes? };
            Some(last_round.saturating_mul(self.alloca_factor()) - object.bytes?)
        };
        let is_repeated = |object: &&StackObject| {
            object.placement == Placement::Dynamic { in_loop: true } && object.rounds != Some(0)
        };
        self.objects.iter().filter(is_repeated).filter_map(unused).min().unwrap_or(0)
    }

    pub fn has_dynamic_alloca(&self) -> bool {
        self.dynamic_allocas().next().is_some()
    }

    /// How many times their size its dynamic allocas can take. Excess costs nothing until something lies above it.
    pub fn alloca_factor(&self) -> u64 {
        let is_built_upon = self.stacks_allocas || self.calls.iter().any(|call| call.is_above_alloca);
        if is_built_upon { self.overallocation.map_or(1, u64::from) } else { 1 }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linkage {
    #[default]
    External,
    /// `internal` or `private`: no other module can name it.
    Local,
    /// `weak` or `linkonce`: the linker may choose a different body.
    Replaceable,
    /// `weak_odr` or `linkonce_odr`: the linker may choose another copy of the same source.
    Merged,
    /// The body is only a hint and is never emitted.
    AvailableExternally,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub callee: Callee,
    /// A tail call in the machine code, whatever the IR marks: the caller's frame is gone by then.
    pub is_tail: bool,
    /// Whether only a linker joined it to its callee, so that no descriptor counts the callee.
    /// `None` where machine code does not tell.
    pub linked_later: Option<bool>,
    /// The IR marks it `tail`.
    pub is_marked_tail: bool,
    /// Every path on from here ends in a trap or `unreachable`, as after a failed assertion.
    pub is_cold: bool,
    /// Its function makes it whenever it runs. Only IR tells.
    pub is_unconditional: bool,
    /// A dynamic alloca of the caller can be on the stack at the time.
    pub is_above_alloca: bool,
    /// For compiled code, the offset from which it loads its target, if it looks virtual.
    pub vtable_slot: Option<u32>,
    /// Made in IR through an alias or with another type, so that LLVM's call graph does not show its callee.
    pub is_hidden_from_call_graph: bool,
    /// Innermost first: the call itself, then each place where its function was inlined.
    pub locations: Vec<Location>,
}

impl Call {
    /// Where the user's source makes it.
    pub fn location(&self) -> Option<&Location> {
        super::users_place(&self.locations)
    }

    /// An ordinary call within one module, with no source location.
    pub fn to(callee: Callee) -> Self {
        Self {
            callee,
            is_tail: false,
            linked_later: Some(false),
            is_marked_tail: false,
            is_cold: false,
            is_unconditional: false,
            is_above_alloca: false,
            vtable_slot: None,
            is_hidden_from_call_graph: false,
            locations: Vec::new(),
        }
    }

    pub fn direct_callee(&self) -> Option<FunctionId> {
        match self.callee {
            Callee::Direct(id) | Callee::Alias { aliasee: id, .. } => Some(id),
            Callee::Indirect { .. } => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Callee {
    Direct(FunctionId),
    Alias {
        aliasee: FunctionId,
        /// The alias is weak, so the linker may redirect it.
        replaceable: bool,
    },
    Indirect {
        signature: Option<u32>,
        targets: Targets,
    },
}

/// What the code shows of a pointer that is called.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Targets {
    /// It comes only from constants and constant tables, and these are all that they hold.
    All(Arc<[FunctionId]>),
    /// A constant table holds these, and something else that is not understood.
    Some(Arc<[FunctionId]>),
    /// It is loaded from a vtable, and these lie in that slot of the module's vtables.
    Virtual(Arc<[FunctionId]>),
    Unknown,
}

impl Callee {
    /// A pointer of unknown type.
    pub fn pointer(targets: Targets) -> Self {
        Self::Indirect { signature: None, targets }
    }
}

/// Inline assembly that holds a call instruction, which the back end does not see.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AssemblyCall {
    /// The function that its operands or its text name, if any.
    pub callee: Option<FunctionId>,
    pub location: Option<Location>,
}

/// An alloca, or a slot that instruction selection makes.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StackObject {
    /// The variable's name in the source, else the value's in the IR, else empty.
    pub name: String,
    pub location: Option<Location>,
    /// `None` if it is sized at run time.
    pub bytes: Option<u64>,
    pub align: u64,
    pub address_space: u32,
    pub placement: Placement,
    /// For a dynamic alloca in a loop: how often it is made before any is freed, if that is a constant.
    pub rounds: Option<u64>,
    /// It is no alloca: instruction selection makes it.
    pub is_temporary: bool,
    /// As debug information or the IR names it.
    pub type_name: Option<String>,
    /// Only IR tells.
    pub reason: Option<Reason>,
}

impl StackObject {
    pub fn is_dynamic(&self) -> bool {
        matches!(self.placement, Placement::Dynamic { .. })
    }

    /// Whether it is a dynamic alloca whose size or number is not known.
    pub fn is_unbounded(&self) -> bool {
        match self.placement {
            Placement::Dynamic { in_loop } => self.bytes.is_none() || (in_loop && self.rounds.is_none()),
            _ => false,
        }
    }

    /// What it takes over all its rounds, each of which leaves the stack pointer aligned.
    pub fn total_bytes(&self) -> Option<u64> {
        match self.rounds {
            Some(rounds) => Some(self.stride()?.saturating_mul(rounds)),
            None => self.bytes,
        }
    }

    fn stride(&self) -> Option<u64> {
        self.bytes?.checked_next_multiple_of(self.align.max(STACK_ALIGN))
    }
}

/// Where a stack object ends up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Placement {
    /// In its function's frame.
    #[default]
    Frame,
    /// In the slot of the object at this index, whose lifetime it never overlaps.
    SharedWith(usize),
    /// Allocated as the function runs: it has a variable size or lies outside the entry block.
    Dynamic { in_loop: bool },
    /// Moved to LDS, where it takes this many bytes for the whole work-group.
    Lds { bytes: u64 },
    /// Kept in registers, or never used.
    Removed,
}
