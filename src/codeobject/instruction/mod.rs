//! One instruction, parsed from the text that the disassembler prints or that an assembly file holds.
//!
//! `mnemonics` is the table of what each instruction does, and the one place to teach a new processor's. `parse`
//! applies a row of it to the `operand`s, and `vectors` finds the vector registers that are read and written.

mod mnemonics;
mod operand;
mod parse;
#[cfg(test)]
mod tests;
mod vectors;

pub use operand::{
    Address, FILE, FIRST_AGPR, FIRST_VGPR, FRAME_POINTER, Operand, Part, RETURN_ADDRESS, Register,
    STACK_POINTER, Span,
};
pub use parse::{Issued, Parser};

use crate::support::loops::Comparison;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Instruction {
    pub kind: Kind,
    /// These and the sources are in the order that the kind gives them, which need not be the text's.
    pub results: [Operand; 2],
    pub sources: [Operand; 3],
    /// In bytes: what a memory access adds to its address, or how far a branch goes.
    pub offset: i32,
    pub exec: Option<ExecChange>,
    /// The memory that it reads or writes through the vector unit.
    pub memory: Option<MemoryKind>,
    /// Every vector register that it reads, which includes a result that it only partly replaces.
    pub reads: Box<[Span]>,
    pub writes: Box<[Span]>,
}

/// What an instruction does to addresses, the stack pointer and control.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Copy,
    Add,
    Subtract,
    /// Keeps the bits that the second source has, as a realigned frame does with the stack pointer.
    Mask,
    /// Clears the bits that the second source has.
    MaskOut,
    Or,
    ShiftRight,
    Multiply,
    /// The product of the first two sources, plus the third.
    MultiplyAdd,
    MultiplyOr,
    /// One source or the other.
    Select,
    /// From a vector register, the first active lane.
    FirstLane,
    GetPc,
    /// From global memory. The address is the first source, plus the product of the other two.
    Load,
    /// The sources are the value and the lane.
    WriteLane,
    /// The sources are the vector register and the lane.
    ReadLane,
    /// A load that can be from the stack. The sources are the lane's offset and the wave's.
    LoadStack(Addressing),
    /// The sources are the lane's offset, the wave's, and the data.
    StoreStack(Addressing),
    Call,
    /// To the address in a register: a return, a tail call or a long branch.
    Jump,
    /// By `offset`, from the next instruction. So is a relative call.
    Branch,
    /// With the value of the scalar condition on which it branches, if it tests that.
    BranchIf(Option<bool>),
    /// Sets the scalar condition.
    Compare(Comparison),
    CallRelative,
    Trap,
    End,
    /// `s_set_vgpr_msb`, whose setting is the first source.
    SelectBanks,
    /// Whether the moves that follow index their source, as after `s_set_gpr_idx_on`.
    IndexSource(bool),
    Wait(Outstanding),
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Addressing {
    Flat,
    Scratch,
    /// With the first of the four SGPRs that describe the buffer.
    Buffer(Register),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemoryKind {
    /// Global memory, a buffer, an image or scratch.
    Device,
    Lds,
    /// Either of those, by its address.
    Flat,
    /// It goes through the LDS unit and touches no LDS, as a swizzle does.
    Crossbar,
}

/// How many operations may still be under way after a wait. `None` where it does not wait for them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outstanding {
    pub device: Option<u8>,
    pub lds: Option<u8>,
}

/// What an instruction does with EXEC, the mask of active lanes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExecChange {
    /// Copies the mask to its result, as before a `v_cmpx`.
    Save,
    /// Switches some lanes off, and gives the mask from before: the start of an `if`.
    SaveAndNarrow,
    /// Switches off the lanes that fail a comparison.
    Compare,
    /// Switches some lanes off, and saves nothing.
    Narrow,
    /// Swaps the active lanes for those others that its second source has.
    Flip,
    /// Switches to the lanes that an `if` left out.
    Else,
    /// Switches lanes on again, where branches join.
    Widen,
    /// Switches every lane on, for an operation on the whole wave.
    All,
    /// Replaces the mask by another.
    Set,
    /// Any other change, which may switch lanes on.
    Other,
}

impl Instruction {
    /// Whether it may change the scalar condition, as most scalar arithmetic does.
    pub fn may_set_condition(&self) -> bool {
        self.kind != Kind::Copy && self.results[0].registers().any(|register| register < FIRST_VGPR)
    }

    /// For one that writes the stack pointer, whether it frees stack as an epilogue does.
    pub fn lowers_stack_pointer(&self) -> bool {
        let [base, amount, _] = self.sources;
        match (self.kind, base.registers().start, amount) {
            (Kind::Add, STACK_POINTER, Operand::Constant(bits)) => (bits as i32) < 0,
            (Kind::Subtract, STACK_POINTER, _) | (Kind::Copy, FRAME_POINTER, _) => true,
            _ => false,
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self.kind, Kind::Call | Kind::CallRelative)
    }

    /// The registers that it loads from the stack or stores there, if it can do either.
    pub fn stack_data(&self) -> Option<Operand> {
        match self.kind {
            Kind::LoadStack(_) => Some(self.results[0]),
            Kind::StoreStack(_) => Some(self.sources[2]),
            _ => None,
        }
    }

    /// Applies the setting of `s_set_vgpr_msb`: two bits for each of three sources, then for the result.
    pub fn select_banks(&mut self, setting: u16) {
        let fields = if matches!(self.kind, Kind::StoreStack(_)) { [0, 0, 1] } else { [0, 1, 2] };
        let operands = self.sources.iter_mut().zip(fields).chain(self.results.iter_mut().zip([3, 3]));
        for (operand, field) in operands {
            if let Operand::Registers { first: first @ FIRST_VGPR..FIRST_AGPR, .. } = operand {
                *first += (setting >> (2 * field) & 3) * FILE;
            }
        }
    }
}
