//! The *reported* figures, predicted: a model of one release of LLVM's back end, quirks included.
//!
//! The steps follow the back end's own: LDS is laid out, allocas are promoted, calls are lowered,
//! frames are laid out callees first, and sizes and flags travel up the call graph.

mod attributes;
mod convention;
mod descriptor;
mod frame;
mod lds;
mod order;
mod prediction;
mod promotion;
mod propagation;
mod refusals;
mod registers;
mod saves;
mod sharing;
mod subtarget;

pub use attributes::{attribute_ruled_out_by, final_attributes};
pub use lds::{LdsShare, LdsShares};
pub use prediction::*;
pub use refusals::{excesses, refusals};
pub use saves::most_saved_bytes;

use crate::program::Program;
use crate::target::Codegen;

/// Decides where stack objects go, which calls are tail calls, and each function's own frame.
pub fn lower(program: &mut Program, codegen: &Codegen) -> Lowered {
    let mut lds = lds::allocate(program, codegen.release());
    promotion::promote(program, codegen, &mut lds);
    for function in program.functions.iter_mut().filter(|function| function.is_defined) {
        convention::lower_calls(function, codegen);
        sharing::share_slots(function);
        let overallocates = codegen.release().overallocates_flat_stack
            && function.has_dynamic_alloca()
            && subtarget::Subtarget::of(function, codegen).uses_flat_scratch();
        function.body.overallocation = overallocates.then_some(codegen.wave_size.value);
    }
    frame::lay_out_all(program, codegen);
    Lowered { lds }
}

/// What [`lower`] decided that a [`Program`] does not hold.
#[derive(Clone)]
pub struct Lowered {
    /// For each kernel, in module order.
    lds: Vec<lds::KernelLds>,
}

/// Carries the program's frames, laid out or measured, up to its kernels.
pub fn predict(program: &Program, lowered: Lowered, codegen: &Codegen) -> Prediction {
    let (mut usage, dropped_calls) = propagation::propagate(program, codegen);
    registers::propagate(program, &mut usage);
    let kernel = |lds: lds::KernelLds| KernelPrediction {
        function: lds.kernel,
        figures: descriptor::figures(&program[lds.kernel], &usage[lds.kernel.0], lds.total_bytes(), codegen),
        lds: lds.shares,
        unallocated_lds: lds.unallocated,
    };
    Prediction { kernels: lowered.lds.into_iter().map(kernel).collect(), usage, dropped_calls }
}
