//! The passes that `llc` runs before instruction selection and that change calls or allocas.
//!
//! Upstream: `AMDGPUAlwaysInline`, `AMDGPUSwLowerLDS`, `EntryExitInstrumenter`, `InferAddressSpaces`, `AtomicExpand`,
//! `AMDGPUPrintfRuntimeBinding`, `SROA`, `EarlyCSE`, `Sink`,
//! `CodeGenPrepare` and `AMDGPUUnifyDivergentExitNodes`. These are run, not modelled.

use rustc_hash::FxHashSet;

use crate::ir::llvm::ir::{AttributeSlot, Block, Opcode, Value};
use crate::ir::llvm::{CHANGED_INTRINSIC, PassRunner};
use crate::model::intrinsics;
use crate::support::problem::Problem;
use crate::target::address_space::{LDS, PRIVATE, REGION};
use crate::target::{Codegen, Intrinsics};

/// Limit: the structurizer takes more than linear time.
const MOST_STRUCTURED_BLOCKS: usize = 2000;

pub struct Passes<'r, 'm, 'c> {
    runner: &'r PassRunner<'m, 'c>,
    codegen: &'r Codegen,
}

impl<'r, 'm, 'c> Passes<'r, 'm, 'c> {
    pub fn new(runner: &'r PassRunner<'m, 'c>, codegen: &'r Codegen) -> Self {
        Self { runner, codegen }
    }

    pub fn optimizes(&self, function: Value<'_>) -> bool {
        self.codegen.optimizes() && !function.has("optnone")
    }

    fn functions(&self) -> impl Iterator<Item = Value<'m>> + use<'m> {
        self.runner.module().functions()
    }

    /// Makes an ordinary function of each `llvm.*` name that the release does not know.
    pub fn demote_unknown_intrinsics(&self) {
        let is_unknown = |name: &str| match self.codegen.release().intrinsics {
            // Its signature was not the one known here, but the name was.
            _ if name.starts_with(CHANGED_INTRINSIC) => false,
            Intrinsics::Fewer => !intrinsics::is_counted(name),
            Intrinsics::Same => true,
            Intrinsics::More => false,
        };
        for function in self.functions().filter(|function| !function.is_known_intrinsic()) {
            let name = function.name().into_owned();
            if name.strip_prefix("llvm.").is_some_and(is_unknown) {
                // This prefix is not part of the symbol.
                function.rename(&format!("\u{1}{name}"));
            }
        }
    }

    /// Replaces OpenCL's `printf` by stores to a buffer, which the runtime's `__printf_alloc` gives.
    pub fn replace_printf(&self) -> Result<(), Problem> {
        let is_printf =
            |function: &Value<'_>| function.name_bytes() == b"printf" && function.is_declaration();
        let Some(printf) = self.functions().find(is_printf) else { return Ok(()) };
        // The pass takes any other format for an error.
        let has_constant_format = |call: Value<'_>| call.arguments().next().is_some_and(Value::is_constant);
        if printf.users().all(has_constant_format) {
            self.runner.run("amdgpu-printf-runtime-binding")?;
        }
        Ok(())
    }

    /// Inlines what is marked `alwaysinline`, and what this release forces inline.
    ///
    /// Returns whether that made copies of `byval` arguments, whose slots old releases keep in ways of their own.
    pub fn inline(&self) -> Result<bool, Problem> {
        self.mark_users_of_lds();
        let inlined: Vec<_> = self.functions().filter(|&function| is_always_inlined(function)).collect();
        let makes_copies = self.codegen.release().runs_sroa && inlined.iter().copied().any(takes_copy);
        if !inlined.is_empty() {
            self.runner.run("always-inline")?;
        }
        Ok(makes_copies)
    }

    fn mark_users_of_lds(&self) {
        let forces_inlining = |variable: &Value<'_>| match variable.ty().address_space() {
            Some(REGION) => true,
            Some(LDS) => self.codegen.release().lds_forces_inlining.applies(variable.is_declaration()),
            _ => false,
        };
        let mut pending: Vec<Value<'_>> = self.runner.module().variables().filter(forces_inlining).collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            for user in value.users() {
                let holder = user.block().and_then(|block| block.function()).unwrap_or(user);
                if !holder.is_kernel() && seen.insert(holder) {
                    holder.set("noinline", false);
                    holder.set("alwaysinline", true);
                    pending.push(holder);
                }
            }
        }
    }

    /// Makes the calls that instrumentation asks for. AddressSanitizer's also move a kernel's LDS to global memory.
    pub fn instrument(&self) -> Result<(), Problem> {
        let release = self.codegen.release();
        let is_sanitized = |function: Value<'_>| function.is_kernel() && function.has("sanitize_address");
        if release.sanitizer_replaces_lds && self.functions().any(is_sanitized) {
            self.runner.run("amdgpu-sw-lower-lds")?;
        }
        if release.traces_functions {
            let traced = self.functions().filter(|&function| is_traced(function));
            self.runner.run_on(traced, "ee-instrument<post-inline>")?;
        }
        Ok(())
    }

    /// Turns accesses through a flat pointer to an alloca into private ones, which can be promoted.
    pub fn infer_address_spaces(&self) -> Result<(), Problem> {
        if !self.codegen.release().infers_address_spaces {
            return Ok(());
        }
        let chosen =
            self.functions().filter(|&function| self.optimizes(function) && casts_an_alloca(function));
        self.runner.run_on(chosen, "infer-address-spaces")
    }

    pub fn expand_atomics(&self) -> Result<(), Problem> {
        let chosen = self.functions().filter(|&function| has_atomic_that_affects_allocas(function));
        self.runner.run_on(chosen, "atomic-expand")
    }

    /// In some releases it also removes the allocas that can live in plain values.
    pub fn remove_dead_code(&self, functions: &[Value<'m>]) -> Result<(), Problem> {
        let release = self.codegen.release();
        let optimized = functions.iter().copied().filter(|&function| self.optimizes(function));
        if release.runs_sroa && !release.splits_flat_volatile {
            let allocas = optimized.clone().flat_map(entry_allocas);
            allocas.filter(|&alloca| has_flat_volatile_access(alloca)).for_each(Value::block_sroa);
        }
        let sroa = if release.runs_sroa { "sroa<modify-cfg>," } else { "" };
        self.runner.run_on(optimized.clone(), &format!("{sroa}early-cse"))?;
        self.runner.run_on(
            functions.iter().copied(),
            "lower-constant-intrinsics,lower-invoke,unreachableblockelim",
        )?;
        self.runner.run_on(optimized, "early-cse,dce")
    }

    /// Folds constant branches, and gives each tail call its own return unless lanes diverge around it.
    pub fn run_codegenprepare(&self, functions: &[Value<'m>]) -> Result<(), Problem> {
        let optimized = functions.iter().copied().filter(|&function| self.optimizes(function));
        self.runner.run_on(optimized, "codegenprepare,unreachableblockelim")?;
        self.runner.run_on(functions.iter().copied(), "lower-switch,amdgpu-unify-divergent-exit-nodes")
    }

    /// Lets addresses that differ by a constant share their base, and sinks values to the blocks that use them.
    ///
    /// Strength reduction does so for larger constants too. It is slow, so
    /// it runs only on those of the functions that `hold_much` from block to block, if they are not long.
    pub fn shape_live_ranges(&self, functions: &[Value<'m>], hold_much: &[Value<'m>]) -> Result<(), Problem> {
        /// Limit: its time grows faster than the number of instructions.
        const LONGEST_TO_REDUCE: usize = 6000;
        let optimized = || functions.iter().copied().filter(|&function| self.optimizes(function));
        let is_reduced = |function: &Value<'m>| {
            self.optimizes(*function) && function.instructions().nth(LONGEST_TO_REDUCE).is_none()
        };
        self.runner.run_on(optimized(), "separate-const-offset-from-gep")?;
        self.runner.run_on(hold_much.iter().copied().filter(is_reduced), "slsr")?;
        self.runner.run_on(optimized(), "early-cse,sink")
    }

    /// Lays divergent branches out one after the other, as the hardware runs them.
    pub fn structurize(&self, functions: &[Value<'m>]) -> Result<(), Problem> {
        /// Upstream: as in `GCNPassConfig::addPreISel`.
        const PIPELINE: &str = "lower-switch,amdgpu-unify-divergent-exit-nodes,fix-irreducible,unify-loop-exits,\
                                structurizecfg<skip-uniform-regions>";
        self.runner
            .run_on(functions.iter().copied().filter(|&function| can_be_structured(function)), PIPELINE)
    }
}

/// The structurizer aborts on any other way to end a block.
fn can_be_structured(function: Value<'_>) -> bool {
    let mut ends = function.blocks().filter_map(Block::terminator);
    (2..=MOST_STRUCTURED_BLOCKS).contains(&function.blocks().count())
        && ends.all(|end| {
            matches!(end.opcode(), Some(Opcode::Br | Opcode::Switch | Opcode::Ret | Opcode::Unreachable))
        })
}

fn is_always_inlined(function: Value<'_>) -> bool {
    !function.is_declaration()
        && (function.has("alwaysinline") || function.users().any(|call| call.has("alwaysinline")))
}

fn takes_copy(function: Value<'_>) -> bool {
    (0..function.parameters().count())
        .any(|position| function.has_at(AttributeSlot::Parameter(position), "byval"))
}

fn is_traced(function: Value<'_>) -> bool {
    let hooks = ["instrument-function-entry-inlined", "instrument-function-exit-inlined"];
    hooks.iter().any(|hook| function.string_attribute(hook).is_some())
}

fn is_private(pointer: Value<'_>) -> bool {
    pointer.ty().address_space() == Some(PRIVATE)
}

fn entry_instructions(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    function.blocks().take(1).flat_map(Block::instructions)
}

fn entry_allocas(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    entry_instructions(function).filter(|step| step.is(Opcode::Alloca))
}

fn casts_an_alloca(function: Value<'_>) -> bool {
    let is_cast = |step: Value<'_>| step.is(Opcode::AddrSpaceCast) && step.operand(0).is_some_and(is_private);
    entry_allocas(function).next().is_some() && function.instructions().any(is_cast)
}

/// An atomic access to the stack becomes a plain one, which can be promoted. One that becomes a loop splits its
/// block, and an alloca after it is then no longer in the entry block.
fn has_atomic_that_affects_allocas(function: Value<'_>) -> bool {
    if entry_allocas(function).next().is_none() {
        return false;
    }
    let mut after_atomic = entry_instructions(function).skip_while(|step| !step.is_atomic());
    after_atomic.any(|step| step.is(Opcode::Alloca))
        || function.instructions().any(|step| step.is_atomic() && step.operands().any(is_private))
}

fn has_flat_volatile_access(alloca: Value<'_>) -> bool {
    let derives = |user: &Value<'_>| {
        matches!(user.opcode(), Some(Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast))
    };
    let mut pending = vec![alloca];
    while let Some(pointer) = pending.pop() {
        if !is_private(pointer) && pointer.users().any(Value::is_volatile) {
            return true;
        }
        pending.extend(pointer.users().filter(derives));
    }
    false
}
