//! `--measure`: own frames, registers and spills from the real back end, for the model to propagate.

use rustc_hash::FxHashMap;

use super::compiler::compile;
use crate::backend::KernelPrediction;
use crate::codeobject::{self, CompiledKernel};
use crate::program::{Figures, Frame, FrameParts, Function, Program};
use crate::target::{IrOptions, Toolchain, WORD};
use crate::worker::{Form, Ir, Llvm};

/// What the compiler itself says of each kernel.
pub struct Measurement(FxHashMap<String, Figures>);

/// Compiles the modules, and replaces the frames in `program` with the real ones.
pub fn measure(
    program: &mut Program,
    modules: &[Ir<'_>],
    toolchain: &Toolchain,
    options: &IrOptions,
    llvm: &dyn Llvm,
) -> Result<Measurement, String> {
    let compiled = compile(Form::Assembly, modules, toolchain, options, llvm)?;
    let listing = codeobject::read(&compiled.object)?;
    if listing.version != toolchain.cov.value {
        return Err(format!(
            "the module's flag makes llc write code object version {}, not {}",
            listing.version, toolchain.cov.value
        ));
    }
    let text = String::from_utf8_lossy(&compiled.object);
    let (slots, registers) = (slots(&compiled.remarks), own_registers(&text));
    let real = listing.program.iter().flat_map(|program| &program.functions);
    let sizes: FxHashMap<&str, _> =
        real.map(|function| (symbol(&function.name), function.frame.size)).collect();
    for function in &mut program.functions {
        let name = function.name.as_str();
        function.body.registers.measured = registers.get(name).copied();
        if let Some(&size) = sizes.get(name).filter(|size| size.is_exact()) {
            let parts = parts(function, size.bytes(), slots.get(name), toolchain);
            function.frame = Frame { size, parts };
        }
    }
    Ok(Measurement(
        listing.kernels.into_iter().map(|CompiledKernel { name, figures, .. }| (name, figures)).collect(),
    ))
}

impl Measurement {
    /// Gives a kernel the compiler's figures. Returns a note if the model reached another total.
    pub fn settle(&self, name: &str, kernel: &mut KernelPrediction) -> Option<String> {
        let real = self.0.get(name)?;
        let propagated = kernel.figures.scratch_bytes;
        // Under code object version 4, assembly loses a bit that the object has.
        let dynamic_stack = real.dynamic_stack.or(kernel.figures.dynamic_stack);
        kernel.figures = Figures { dynamic_stack, ..real.clone() };
        (propagated != real.scratch_bytes).then(|| format!("the measured frames add up to {propagated} bytes in the model; the compiler's own total is shown"))
    }
}

/// A function's name from its label or from the stem of its resource symbols.
fn symbol(label: &str) -> &str {
    label.trim_matches('"').trim_start_matches(".L")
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
            function = name;
            found.entry(function).or_default();
        } else if let Some(bytes) =
            line.rsplit_once(", Size: ").and_then(|(_, size)| size.parse::<u64>().ok())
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

/// Each function's VGPRs and AGPRs: the first number of its symbol, or before LLVM 20 its comment.
fn own_registers(assembly: &str) -> FxHashMap<&str, [u32; 2]> {
    let mut found: FxHashMap<&str, [u32; 2]> = FxHashMap::default();
    let (mut function, mut has_symbols) = ("", false);
    for line in assembly.lines().map(str::trim_start) {
        if let Some(rest) = line.strip_prefix(".size") {
            function = symbol(rest.trim_start().rsplit_once(", ").map_or("", |(name, _)| name));
        }
        for (file, (property, comment)) in
            [("num_vgpr", "; NumVgprs: "), ("num_agpr", "; NumAgprs: ")].into_iter().enumerate()
        {
            let set = line.strip_prefix(".set ").and_then(|rest| rest.split_once(", "));
            let set = set.filter(|(name, _)| {
                !name.starts_with("amdgpu.") && name.trim_end_matches('"').ends_with(property)
            });
            has_symbols |= set.is_some();
            let value = set.map(|(_, value)| value).or(line.strip_prefix(comment).filter(|_| !has_symbols));
            if let Some(count) = value
                .and_then(|value| value.trim_start_matches("max(").split([',', ')']).next()?.parse().ok())
            {
                found.entry(function).or_default()[file] = count;
            }
        }
    }
    found
}

/// What a measured frame holds. Before LLVM 16 no remark tells, and all that IR does not show counts as spills.
fn parts(function: &Function, bytes: u64, slots: Option<&Slots>, toolchain: &Toolchain) -> FrameParts {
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
    let saved_registers = match function.body.registers.measured {
        _ if function.is_kernel => 0,
        Some([vgprs, _]) if toolchain.optimizes() => {
            register_bytes.min(crate::backend::most_saved_bytes(vgprs))
        }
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
