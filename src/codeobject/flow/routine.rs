//! What one function's instructions show: its calls, its frame and the addresses that it takes.

use std::collections::BTreeSet;

use super::state::{Setting, State};
use super::value::{Choices, Value};
use super::{accesses, loop_growth, virtual_calls};
use crate::codeobject::cfg::{Block, Cfg, Placed};
use crate::codeobject::instruction::{
    Address, FIRST_VGPR, FRAME_POINTER, Kind, Operand, RETURN_ADDRESS, STACK_POINTER,
};
use crate::program::{AssemblyCall, Call, Function, Location, Placement, StackObject};
use crate::target::address_space::PRIVATE;

#[derive(Debug, Default)]
pub struct Routine {
    /// The end of the last instruction that can be reached.
    pub end: Address,
    /// In address order.
    pub calls: Vec<CallSite>,
    pub stack: Stack,
    /// Addresses that it computes for anything but a call.
    pub taken: BTreeSet<Address>,
    pub always_traps: bool,
    pub uses_lds: bool,
    /// Why its control flow could not be followed in full.
    pub obstacle: Option<String>,
}

#[derive(Debug)]
pub struct CallSite {
    pub address: Address,
    pub returns_to: Address,
    pub target: Destination,
    pub is_tail: bool,
    pub is_cold: bool,
    pub is_above_alloca: bool,
    /// Its offset in the vtable, if it looks virtual.
    pub vtable_slot: Option<u32>,
    /// The least that it passes on the stack.
    pub argument_bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Destination {
    Address(Address),
    Among(Choices),
    /// One of the pointers that lie at these addresses.
    Table(Choices),
    Unknown,
}

/// In bytes of one lane.
#[derive(Debug, Default)]
pub struct Stack {
    /// What the prologue adds to the stack pointer. An optimized leaf adds nothing.
    pub frame: Option<u64>,
    pub is_read: bool,
    pub is_written: bool,
    /// The end of the furthest access at a known offset.
    pub touched: u64,
    /// Uses the stack beyond its frame, as it does for arguments that do not fit in registers.
    pub passes_arguments: bool,
    /// Returns with its frame still allocated.
    pub is_unbalanced: bool,
    pub growth: Vec<Growth>,
    /// It can grow again before it has shrunk.
    pub grows_on_growth: bool,
    /// It may run with another wave size, and then has a larger frame than was read.
    pub is_scale_unknown: bool,
}

/// Allocation after the prologue.
#[derive(Debug, Clone, Copy)]
pub struct Growth {
    pub address: Address,
    /// What it adds to the most that is allocated at once, if that is a constant.
    pub bytes: Option<u64>,
    pub in_loop: bool,
    /// How often that loop makes it, if that is a constant.
    pub rounds: Option<u64>,
}

impl Routine {
    pub fn read(cfg: &Cfg, is_kernel: bool, setting: Setting<'_>) -> Self {
        let blocks = &cfg.blocks;
        let entry = if is_kernel { State::default() } else { State::on_entry_to_function() };
        let states = states_on_entry(blocks, entry.clone(), setting);
        let mut reader = Reader {
            routine: Routine::default(),
            computed: BTreeSet::new(),
            most_allocated: 0,
            argument_bytes: 0,
            is_kernel,
            setting,
        };
        let cold_blocks = cfg.cold_blocks();
        let looping = cfg.on_cycles();
        reader.routine.always_traps = cold_blocks.first() == Some(&true);
        reader.routine.uses_lds = cfg.uses_lds();
        for (index, (block, state)) in blocks.iter().zip(states).enumerate() {
            let Some(mut state) = state else { continue };
            for placed in &block.instructions {
                reader.read(placed, &mut state, cold_blocks[index], looping[index]);
            }
            // Arguments that are stored on one branch are not those of a call on another.
            if block.successors != [index + 1] {
                reader.argument_bytes = 0;
            }
        }
        let stack = &mut reader.routine.stack;
        let grows_in_loop = stack.growth.iter().any(|growth| growth.in_loop);
        let hides_frame = stack.is_read && !stack.is_written;
        if grows_in_loop || (hides_frame && looping.contains(&true)) {
            let states = states_on_entry(blocks, entry, setting);
            if grows_in_loop {
                loop_growth::measure(&mut stack.growth, cfg, &states, setting);
            } else {
                reader.note_access(accesses::end_of_loops(cfg, &states, setting));
            }
        }
        virtual_calls::add_slots(&mut reader.routine.calls, cfg);
        reader.finish()
    }

    /// Gives `function` its `calls`, which are this routine's, and what it allocates as it runs.
    pub fn complete(
        &self,
        function: &mut Function,
        calls: Vec<Call>,
        locate: impl Fn(Address) -> Option<Location>,
    ) {
        function.objects.extend(self.stack.growth.iter().map(|growth| StackObject {
            location: locate(growth.address),
            bytes: growth.bytes,
            align: 1,
            address_space: PRIVATE,
            placement: Placement::Dynamic { in_loop: growth.in_loop },
            rounds: growth.rounds,
            ..StackObject::default()
        }));
        function.always_traps = self.always_traps;
        function.stacks_allocas = self.stack.grows_on_growth;
        // The compiler gives a kernel a stack pointer if it knows of any call.
        if function.is_kernel && !self.stack.is_written {
            let hidden = |call: Call| AssemblyCall {
                callee: call.direct_callee(),
                location: call.locations.into_iter().next(),
            };
            function.assembly_calls = calls.into_iter().map(hidden).collect();
        } else {
            function.calls = calls;
        }
    }
}

/// Runs the blocks until nothing changes. Values only widen, in a few steps each, so that comes soon.
fn states_on_entry(blocks: &[Block], entry: State, setting: Setting<'_>) -> Vec<Option<State>> {
    let mut states = vec![None; blocks.len()];
    let Some(first) = states.first_mut() else { return states };
    *first = Some(entry);
    // Sweeping onwards, rather than returning to each loop's head at once, keeps the passes few.
    let mut pending = BTreeSet::from([0]);
    let mut position = 0;
    while let Some(&index) = pending.range(position..).next().or(pending.first()) {
        pending.remove(&index);
        position = index + 1;
        let Some(mut state) = states[index].clone() else { continue };
        state.run(&blocks[index], setting);
        state.leave_block();
        for &successor in &blocks[index].successors {
            let changed = match &mut states[successor] {
                Some(known) => known.join(&state, setting.memory),
                unseen => unseen.replace(state.clone()).is_none(),
            };
            if changed {
                pending.insert(successor);
            }
        }
    }
    states
}

struct Reader<'a> {
    routine: Routine,
    /// Every address that it computes, called or not.
    computed: BTreeSet<Address>,
    most_allocated: u64,
    /// What has been written above the stack pointer since the last call.
    argument_bytes: u64,
    is_kernel: bool,
    setting: Setting<'a>,
}

impl Reader<'_> {
    fn read(&mut self, placed: &Placed, state: &mut State, is_cold: bool, in_loop: bool) {
        let instruction = &placed.instruction;
        let result = instruction.results[0];
        self.routine.end = self.routine.end.max(placed.next);
        self.note_call(placed, state, is_cold);
        self.note_stack_use(placed, state);
        let stays_scalar = instruction.kind == Kind::Copy && result.registers().start < FIRST_VGPR;
        if matches!(instruction.kind, Kind::Other | Kind::Compare(_) | Kind::Copy | Kind::Select)
            && !stays_scalar
            && instruction.exec.is_none()
        {
            let read = instruction.sources.iter().filter_map(|&source| address_in(state, source));
            self.routine.taken.extend(read);
        }

        let moves_stack_pointer = instruction.results.iter().any(names_stack_pointer);
        let was_raised = moves_stack_pointer && self.is_raised(state);
        state.step(instruction, placed.next, self.setting);

        if matches!(instruction.kind, Kind::Add | Kind::Load) {
            self.computed.extend(address_in(state, result));
        }
        if moves_stack_pointer {
            self.note_stack_pointer(placed, state, in_loop, was_raised);
        }
    }

    /// Whether the stack pointer may be beyond the frame.
    fn is_raised(&self, state: &State) -> bool {
        let offset = match state.register(STACK_POINTER) {
            Some(Value::Constant(offset)) => Some(offset),
            Some(Value::Stack(offset)) => u32::try_from(offset).ok(),
            _ => None,
        };
        let sizes = offset.zip(self.routine.stack.frame);
        sizes.is_none_or(|(offset, frame)| u64::from(offset / self.setting.stack_scale) > frame)
    }

    fn note_call(&mut self, placed: &Placed, state: &State, is_cold: bool) {
        let instruction = &placed.instruction;
        let pointer = instruction.sources[0];
        let is_tail = instruction.kind == Kind::Jump;
        if !matches!(instruction.kind, Kind::Call | Kind::CallRelative | Kind::Jump)
            || placed.target.is_some()
        {
            return;
        }
        self.routine.stack.is_unbalanced |=
            is_tail && matches!(state.register(STACK_POINTER), Some(Value::Stack(1..)));
        let target = match state.value(pointer) {
            _ if instruction.kind == Kind::CallRelative => {
                Destination::Address(placed.next.wrapping_add_signed(instruction.offset))
            }
            Some(Value::Address(address)) => Destination::Address(address),
            Some(Value::Among(choices)) => Destination::Among(choices),
            Some(Value::LoadedFrom(choices)) => Destination::Table(choices),
            Some(Value::ReturnAddress) if is_tail => return,
            _ if is_tail && !self.is_kernel && pointer.registers().start == RETURN_ADDRESS => return,
            // A tail call hands its own return address on. Any other jump could lead anywhere.
            _ if is_tail && state.register(RETURN_ADDRESS) != Some(Value::ReturnAddress) => {
                self.routine.obstacle =
                    Some(format!("the jump at {:#x} has no known target", placed.address));
                return;
            }
            _ => Destination::Unknown,
        };
        self.routine.calls.push(CallSite {
            address: placed.address,
            returns_to: placed.next,
            target,
            is_tail,
            is_cold,
            is_above_alloca: self.is_raised(state),
            vtable_slot: None,
            argument_bytes: std::mem::take(&mut self.argument_bytes),
        });
    }

    fn note_stack_use(&mut self, placed: &Placed, state: &State) {
        let instruction = &placed.instruction;
        let stack = &mut self.routine.stack;
        if instruction.sources.iter().any(names_stack_pointer) {
            stack.is_read = true;
            stack.passes_arguments |=
                stack.is_written && !instruction.results.iter().any(names_stack_pointer);
        }
        // Above a raised stack pointer there may be an alloca that it is about to cover.
        if stack.is_written && !self.is_raised(state) {
            let end = accesses::end_of_argument(instruction, state, self.setting);
            self.argument_bytes = self.argument_bytes.max(end.unwrap_or(0));
        }
        self.note_access(accesses::end_of(instruction, state, self.setting));
    }

    fn note_access(&mut self, end: Option<i64>) {
        // Frames hold whole words.
        let end = end.and_then(|end| u64::try_from(end).ok()).unwrap_or(0).next_multiple_of(4);
        self.routine.stack.touched = self.routine.stack.touched.max(end);
    }

    /// `state` is that after the instruction, which writes the stack pointer.
    fn note_stack_pointer(&mut self, placed: &Placed, state: &State, in_loop: bool, was_raised: bool) {
        let offset = match (state.register(STACK_POINTER), self.is_kernel) {
            (Some(Value::Constant(offset)), true) => Some(offset),
            (Some(Value::Stack(offset)), false) => u32::try_from(offset).ok(),
            // LLVM 10 starts a kernel's stack at the wave's offset, which is in a register.
            (None, true) if !self.routine.stack.is_written => {
                match (placed.instruction.kind, placed.instruction.sources[1]) {
                    (Kind::Add, Operand::Constant(offset)) => Some(offset),
                    (Kind::Copy, _) => Some(0),
                    _ => None,
                }
            }
            _ => None,
        };
        let bytes = offset.map(|offset| u64::from(offset / self.setting.stack_scale));
        let stack = &mut self.routine.stack;
        if !stack.is_written {
            // Without a frame pointer, the stack pointer moves only for a moment, to reach a far slot.
            let is_frame_pointer =
                |register| matches!(state.register(register), Some(Value::Stack(_) | Value::Realigned(_)));
            // LLVM 10 keeps the frame pointer one register further.
            if self.is_kernel || (FRAME_POINTER..=FRAME_POINTER + 1).any(is_frame_pointer) {
                stack.is_written = true;
                stack.frame = bytes;
            }
            return;
        }
        let releases = placed.instruction.lowers_stack_pointer();
        let beyond = bytes.zip(stack.frame).map(|(bytes, frame)| bytes.saturating_sub(frame));
        if !releases && beyond != Some(0) {
            let bytes = beyond.map(|beyond| beyond.saturating_sub(self.most_allocated));
            stack.grows_on_growth |= was_raised;
            self.most_allocated += bytes.unwrap_or(0);
            // A size that is known on every pass through a loop is released within it.
            let growth =
                Growth { address: placed.address, bytes, in_loop: in_loop && bytes.is_none(), rounds: None };
            if bytes != Some(0) {
                stack.growth.push(growth);
            }
        }
    }

    fn finish(mut self) -> Routine {
        for call in &self.routine.calls {
            if let Destination::Address(address) = call.target {
                self.computed.remove(&address);
            }
        }
        self.routine.taken.append(&mut self.computed);
        self.routine
    }
}

fn names_stack_pointer(operand: &Operand) -> bool {
    operand.registers().contains(&STACK_POINTER)
}

fn address_in(state: &State, operand: Operand) -> Option<Address> {
    match state.value(operand)? {
        Value::Address(address) => Some(address),
        _ => None,
    }
}
