//! `--measure`: own frames, registers and spills from the real back end, for the model to propagate.
//!
//! Upstream: the remarks of `StackFrameLayoutAnalysis`, and the assembly that `AMDGPUAsmPrinter` writes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::prediction::KernelPrediction;
use super::registers::most_saved_bytes;
use crate::codeobject::{CodeObject, CompiledKernel};
use crate::program::{Call, Figures, Frame, FrameParts, FrameSize, Function, Program, SizeRange};
use crate::support::note::{Note, NoteKind};
use crate::support::problem::Problem;
use crate::target::{Codegen, WORD};

/// What the compiler itself says of each kernel.
#[derive(Default)]
pub struct Measurement(FxHashMap<String, Figures>);

impl Measurement {
    /// Replaces the frames in `program` with those of its assembly. They are exact if that is the real build's.
    ///
    /// `remarks` are the back end's. The functions named in `dropped` were compiled without their bodies, if at all.
    pub fn add(
        &mut self,
        program: &mut Program,
        (listing, remarks): (CodeObject, &str),
        dropped: &[String],
        codegen: &Codegen,
        is_real_build: bool,
    ) -> Result<(), Problem> {
        let is_real_build = is_real_build && !codegen.has_doubtful_compiler();
        let dropped: FxHashSet<&str> = dropped.iter().map(String::as_str).collect();
        if listing.version != codegen.cov.value {
            return Err(Problem::tool(format!(
                "the module's flag makes llc write code object version {}, not {}",
                listing.version, codegen.cov.value
            )));
        }
        let slots = slots(remarks);
        let real = listing.program.unwrap_or_default();
        take_tail_calls(program, &real);
        let real: FxHashMap<&str, &Function> =
            real.functions.iter().map(|function| (function.name.as_str(), function)).collect();
        let spills_nothing = |kernel: &&CompiledKernel| {
            (kernel.figures.vgpr_spills, kernel.figures.sgpr_spills) == (Some(0), Some(0))
        };
        let unspilled: FxHashSet<&str> =
            listing.kernels.iter().filter(spills_nothing).map(|kernel| &*kernel.name).collect();
        let is_new = |function: &&mut Function| {
            function.registers.is_none() && !dropped.contains(function.name.as_str())
        };
        for function in program.functions.iter_mut().filter(is_new) {
            let Some(real) = real.get(function.name.as_str()) else { continue };
            function.registers = real.registers;
            function.inspection = real.inspection.clone();
            if let size @ FrameSize::Exact(bytes) = real.frame.size {
                let name = function.name.as_str();
                let mut parts = parts(function, bytes, slots.get(name), codegen);
                if unspilled.contains(name) && !slots.contains_key(name) {
                    parts = FrameParts { allocas: parts.allocas + parts.spills, spills: 0, ..parts };
                }
                let range = function.frame.size.range().joined(SizeRange::close_to(bytes));
                function.frame = Frame {
                    size: if is_real_build { size } else { FrameSize::Estimate(bytes, range) },
                    parts,
                };
            }
        }
        let kernels = listing.kernels.into_iter().filter(|kernel| !dropped.contains(&*kernel.name)).map(
            |CompiledKernel { name, figures, .. }| {
                (name, Figures { scratch_exact: figures.scratch_exact && is_real_build, ..figures })
            },
        );
        self.0.extend(kernels);
        Ok(())
    }

    pub fn has(&self, kernel: &str) -> bool {
        self.0.contains_key(kernel)
    }

    /// Gives a kernel the compiler's figures. Returns a note if the model reached another total.
    pub fn settle(&self, name: &str, kernel: &mut KernelPrediction) -> Option<Note> {
        let real = self.0.get(name)?;
        let propagated = kernel.figures.scratch_bytes;
        // Under code object version 4, assembly loses a bit that the object has.
        let dynamic_stack = real.dynamic_stack.or(kernel.figures.dynamic_stack);
        let scratch_range = if real.scratch_exact {
            real.scratch_range
        } else {
            real.scratch_range.joined(kernel.figures.scratch_range)
        };
        kernel.figures = Figures { dynamic_stack, scratch_range, ..real.clone() };
        (propagated != real.scratch_bytes).then(|| {
            NoteKind::Inconsistent.note(format!(
                "the measured frames add up to {propagated} bytes in the model; the compiler's own total is shown"
            ))
        })
    }
}

/// A call is a tail call if all the function's real calls to that callee are, whatever the model expected.
fn take_tail_calls(program: &mut Program, real: &Program) {
    let name =
        |program: &Program, call: &Call| call.direct_callee().map(|callee| program[callee].name.clone());
    let mut kinds: FxHashMap<(&str, Option<String>), Option<bool>> = FxHashMap::default();
    for function in &real.functions {
        for call in &function.calls {
            let kind = kinds.entry((&function.name, name(real, call))).or_insert(Some(call.is_tail));
            kind.take_if(|is_tail| *is_tail != call.is_tail);
        }
    }
    for caller in program.ids() {
        for index in 0..program[caller].calls.len() {
            let key = (program[caller].name.as_str(), name(program, &program[caller].calls[index]));
            if let Some(is_tail) = kinds.get(&key).copied().flatten() {
                program[caller].calls[index].is_tail = is_tail;
            }
        }
    }
}

/// The bytes of a frame's slots, by their type in the back end's remark.
#[derive(Default)]
struct Slots {
    variables: u64,
    spills: u64,
}

fn slots(remarks: &str) -> FxHashMap<&str, Slots> {
    let mut found: FxHashMap<&str, Slots> = FxHashMap::default();
    let mut function = "";
    for line in remarks.lines() {
        if let Some(name) = line.strip_prefix("Function: ") {
            // Clang ends a remark with the option that asked for it.
            function = name.split(" [-Rpass").next().unwrap_or(name);
            found.entry(function).or_default();
        } else if let Some(bytes) =
            line.rsplit_once(", Size: ").and_then(|(_, size)| size.split(' ').next()?.parse::<u64>().ok())
        {
            let slots = found.entry(function).or_default();
            match line.split(", ").find_map(|field| field.strip_prefix("Type: ")) {
                Some("Variable") => slots.variables = slots.variables.saturating_add(bytes),
                Some("Spill") => slots.spills = slots.spills.saturating_add(bytes),
                _ => {}
            }
        }
    }
    found
}

/// What a measured frame holds. Before LLVM 16 no remark tells, and all that IR does not show counts as spills.
fn parts(function: &Function, bytes: u64, slots: Option<&Slots>, codegen: &Codegen) -> FrameParts {
    let predicted = function.frame.parts;
    let emergency_slot = if bytes > 0 { WORD } else { 0 };
    let (allocas, register_bytes) = match slots {
        Some(slots) => (slots.variables.saturating_sub(emergency_slot), slots.spills),
        None => (
            predicted.allocas,
            (predicted.saved_registers + predicted.spills + bytes)
                .saturating_sub(function.frame.size.bytes()),
        ),
    };
    // An optimized function spills only once it has used, and so saved, every register it may.
    let saved_registers = match function.registers {
        _ if function.is_kernel => 0,
        Some(counts) if codegen.optimizes() => register_bytes.min(most_saved_bytes(counts.vgprs)),
        _ => register_bytes.min(predicted.saved_registers),
    };
    let parts = FrameParts {
        allocas,
        saved_registers,
        spills: register_bytes - saved_registers,
        emergency_slot,
        ..predicted
    };
    // Older remarks count incoming arguments as variables.
    FrameParts { allocas: allocas.saturating_sub(parts.sum().saturating_sub(bytes)), ..parts }
}
