//! What an `icmp` tests.

use inkwell::llvm_sys::LLVMIntPredicate::*;
use inkwell::llvm_sys::core::LLVMGetICmpPredicate;

use super::{Opcode, Value};
use crate::support::loops::Comparison;

pub struct Predicate {
    pub comparison: Comparison,
    /// "At most" is "not greater".
    pub is_negated: bool,
    pub is_signed: bool,
}

impl Value<'_> {
    pub fn integer_predicate(self) -> Option<Predicate> {
        let predicate =
            given!(self.is_instruction() && self.is(Opcode::ICmp), LLVMGetICmpPredicate(self.raw()))?;
        let comparison = match predicate {
            LLVMIntEQ => Comparison::Equal,
            LLVMIntNE => Comparison::Unequal,
            LLVMIntULT | LLVMIntSLT | LLVMIntUGE | LLVMIntSGE => Comparison::Less,
            LLVMIntUGT | LLVMIntSGT | LLVMIntULE | LLVMIntSLE => Comparison::Greater,
        };
        Some(Predicate {
            comparison,
            is_negated: matches!(predicate, LLVMIntUGE | LLVMIntSGE | LLVMIntULE | LLVMIntSLE),
            is_signed: matches!(predicate, LLVMIntSLT | LLVMIntSGE | LLVMIntSGT | LLVMIntSLE),
        })
    }
}
