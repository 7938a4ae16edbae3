//! The moves that bring constants and uniform values to vector registers, in their block or before their loop.
//!
//! Upstream: `SIFoldOperands`, `MachineCSE` and `MachineLICM`.

use std::ops::Range;

use super::selector::{Selector, WIDEST_ACCESS};
use crate::ir::llvm::ir::{Opcode, Value};
use crate::model::registers::scan::pressure::code::{Effect, File, Register};
use crate::model::registers::scan::pressure::hoisting::Invariant;
use crate::model::registers::scan::pressure::operands::{is_literal, moved_to_vector_registers};
use crate::model::registers::scan::pressure::parts::word_count;

impl<'m> Selector<'_, 'm> {
    /// Hoists what the instruction needs moved. Returns the constants that are moved in its own block.
    pub fn move_operands(&mut self, instruction: Value<'m>, opcode: Opcode) -> Vec<Value<'m>> {
        use Opcode::*;
        if opcode != Store && self.files.file(instruction) == File::Scalar {
            return Vec::new();
        }
        let is_wide_constant = |operand: Value<'m>| operand.is_constant() && self.constant_words(operand) > 1;
        let is_in_loop = self.loops.contains(self.block);
        let may_matter = is_in_loop || matches!(opcode, FAdd | FSub | Add | Call | Store);
        if !may_matter || !(is_in_loop || instruction.operands().any(is_wide_constant)) {
            return Vec::new();
        }
        let is_scalar = |value: Value<'m>| self.files.file(value) == File::Scalar;
        let mut moved = moved_to_vector_registers(instruction, self.machine, is_scalar);
        if !is_in_loop {
            moved.retain(|&operand| is_wide_constant(operand));
            return moved;
        }
        for operand in instruction.operands() {
            if !moved.contains(&operand) && is_literal(operand) && !operand.is_function() {
                self.loops.hoist(
                    self.block,
                    Invariant::ScalarConstant,
                    operand,
                    self.constant_words(operand),
                );
            }
        }
        for operand in moved {
            self.hoist_move(operand, opcode);
        }
        if let (UDiv | SDiv | URem | SRem, Some(divisor)) = (opcode, instruction.operand(1))
            && !divisor.is_constant()
        {
            self.loops.hoist(
                self.block,
                Invariant::Reciprocal,
                divisor,
                word_count(self.layout, divisor.ty()),
            );
        }
        Vec::new()
    }

    fn hoist_move(&mut self, operand: Value<'m>, user: Opcode) {
        let words = word_count(self.layout, operand.ty());
        // A choice is made word by word, so its constants are single moves, which cost no more than a copy.
        if !operand.is_constant() || user == Opcode::Select {
            return self.loops.hoist(self.block, Invariant::Copy, operand, words);
        }
        let elements: Vec<_> = operand.constant_elements().collect();
        let constants = if elements.is_empty() || user == Opcode::Store { vec![operand] } else { elements };
        for constant in constants {
            self.loops.hoist(self.block, Invariant::VectorConstant, constant, self.constant_words(constant));
        }
    }

    /// A wider constant is used piece by piece.
    fn constant_words(&self, constant: Value<'m>) -> u32 {
        word_count(self.layout, constant.ty()).min(WIDEST_ACCESS as u32)
    }

    /// The next step reads these constants, or that `element` of each.
    ///
    /// `MachineCSE` shares a move within a block and with the blocks that directly follow it.
    pub fn read_moved(&mut self, user: Value<'m>, constants: &[Value<'m>], element: Option<u64>) {
        let mut reads = std::mem::take(&mut self.reads);
        for &whole in constants {
            let part = element.and_then(|index| whole.constant_elements().nth(index as usize));
            let constant = part.unwrap_or(whole);
            let is_near = |registers: &Range<Register>| {
                let home = self.code.homes[registers.start as usize] as usize;
                home == self.block || self.flow.predecessors[self.block] == [home]
            };
            if let Some(registers) = self.constants.get(&constant).cloned().filter(is_near) {
                reads.extend(registers);
            } else if self.constant_words(constant) > 1 {
                let registers = self.new_registers(self.constant_words(constant), File::Vector);
                self.push(user, registers.clone(), Effect::None, 0);
                self.constants.insert(constant, registers.clone());
                reads.extend(registers);
            }
        }
        self.reads = reads;
    }
}
