//! Which of the later passes could change a function's frame. Optimized IR has few such functions, so running the
//! passes on those alone keeps a prediction close to the speed of parsing.
//!
//! Upstream: what `SROA`, `EarlyCSE`, `LowerConstantIntrinsics` and `CodeGenPrepare` act on.

use crate::ir::facts::Reading;
use crate::ir::llvm::ir::{Opcode, Value};
use crate::model::calls::precedes_return_block;
use crate::model::empirical::SHORT_FUNCTION;
use crate::model::inputs::FunctionScan;
use crate::target::Release;

/// Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cleanup {
    None,
    DeadCode,
    CodeGenPrepare,
}

impl Cleanup {
    pub fn needed_by(
        reading: &Reading<'_>,
        scan: &FunctionScan,
        is_optimized: bool,
        release: &Release,
    ) -> Self {
        if !reading.function.is_defined {
            return Self::None;
        }
        let may_be_split = release.runs_sroa && !reading.allocas.is_empty();
        let may_change = is_optimized && (may_be_split || may_fold(reading, scan));
        if has_unsettled_tail_call(reading, scan) || (may_change && !reading.calls.is_empty()) {
            Self::CodeGenPrepare
        } else if may_change || has_dead_blocks(reading) {
            Self::DeadCode
        } else {
            Self::None
        }
    }
}

/// Handlers of exceptions count as such, since nothing is ever thrown.
fn has_dead_blocks(reading: &Reading<'_>) -> bool {
    let mut terminators = reading.flow.blocks.iter().filter_map(|block| block.terminator());
    terminators.any(|end| end.is(Opcode::Invoke) && end.intrinsic().is_none())
        || reading.flow.has_dead_blocks()
}

/// Whether the fate of a call marked `tail` depends on how the function's exits are duplicated or merged.
fn has_unsettled_tail_call(reading: &Reading<'_>, scan: &FunctionScan) -> bool {
    if reading.function.is_kernel {
        return false;
    }
    let has_several_exits = reading.flow.exit_count() > 1;
    let mut marked = reading.calls.iter().zip(&scan.sites).filter(|(call, _)| call.is_marked_tail());
    marked.any(|(&call, site)| precedes_return_block(call) || (site.ends_function && has_several_exits))
}

/// Whether it has unused values, constant branches, or pointers that might fold to a known callee.
fn may_fold(reading: &Reading<'_>, scan: &FunctionScan) -> bool {
    let Reading { function, value, flow, calls, allocas } = reading;
    let branches_matter = flow.blocks.len() > 1 && !(calls.is_empty() && allocas.is_empty());
    let may_share_values = !function.is_kernel && scan.sites.iter().any(|site| site.may_share_values_across);
    let is_short = value.instructions().nth(SHORT_FUNCTION).is_none();
    function.calls_pointer()
        || (is_short && (branches_matter || may_share_values))
        || value.instructions().any(folds)
}

/// Whether the back end's early clean-up could remove or decide this instruction.
fn folds(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(Opcode::Br | Opcode::Switch) => instruction.operand(0).is_some_and(|condition| {
            condition.is_constant()
                || (condition.is_instruction() && condition.operands().all(Value::is_constant))
        }),
        Some(Opcode::Select) if instruction.operand(0).is_some_and(Value::is_constant) => true,
        Some(Opcode::Call) => match instruction.intrinsic() {
            Some(name) => is_lowered(instruction, name),
            None => instruction.is_unused() && instruction.is_pure_call(),
        },
        Some(Opcode::Alloca) => {
            instruction.users().all(Value::is_marker)
                || instruction.operand(0).is_some_and(Value::is_instruction)
        }
        Some(Opcode::Store | Opcode::AtomicRMW | Opcode::AtomicCmpXchg) | None => false,
        Some(_) => instruction.is_unused() && !instruction.ty().is_void() && !instruction.is_volatile(),
    }
}

/// Whether the back end's lowering of this intrinsic can take a call or a branch with it.
fn is_lowered(call: Value<'_>, intrinsic: &str) -> bool {
    let is_called = |value: Value<'_>| value.is_real_call() || value.operands().any(Value::is_real_call);
    intrinsic.starts_with("is.constant.")
        || intrinsic.starts_with("objectsize.")
        || (intrinsic == "assume" && call.operand(0).is_some_and(is_called))
}
