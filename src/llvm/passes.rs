//! The passes that `llc` runs before instruction selection and that change calls or allocas.
//!
//! Each runs only on the functions that it could change, which optimized IR has few of.

use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::TargetMachine;
use rustc_hash::FxHashSet;

use super::ir::{self, Opcode, Value};
use super::{instance, load};
use crate::target::address_space::{LDS, PRIVATE, REGION};
use crate::target::{Codegen, LdsInlining};

pub struct Passes<'a, 'c> {
    module: &'a Module<'c>,
    codegen: &'a Codegen,
    machine: TargetMachine,
}

impl<'a, 'c> Passes<'a, 'c> {
    pub fn new(module: &'a Module<'c>, codegen: &'a Codegen) -> Result<Self, String> {
        let machine = instance::machine_like(&codegen.cpu.value, "", 2)?;
        Ok(Self { module, codegen, machine })
    }

    pub fn optimizes(&self, function: Value<'_>) -> bool {
        self.codegen.optimizes() && !function.has("optnone")
    }

    /// Inlines what is marked `alwaysinline`, and what this release forces inline.
    pub fn inline(&self) -> Result<(), String> {
        let forces = |variable: &Value<'_>| match (
            variable.ty().address_space(),
            self.codegen.release().lds_forces_inlining,
        ) {
            (Some(REGION), _) | (Some(LDS), LdsInlining::AbortsOnNoinline | LdsInlining::Always) => true,
            (Some(LDS), LdsInlining::DynamicOnly) => variable.is_declaration(),
            _ => false,
        };
        let mut pending: Vec<Value<'_>> = ir::variables(self.module).filter(forces).collect();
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
        let wanted = |function: Value<'_>| {
            !function.is_declaration()
                && (function.has("alwaysinline") || function.users().any(|call| call.has("alwaysinline")))
        };
        if ir::functions(self.module).any(wanted) { self.run("always-inline") } else { Ok(()) }
    }

    /// Turns accesses through a flat pointer to an alloca into private ones, which can be promoted.
    pub fn infer_address_spaces(&self) -> Result<(), String> {
        let is_cast =
            |step: Value<'_>| step.is(Opcode::LLVMAddrSpaceCast) && step.operand(0).is_some_and(is_private);
        let wanted = |function: &Value<'_>| {
            self.codegen.release().infers_address_spaces
                && self.optimizes(*function)
                && allocas(*function).next().is_some()
                && function.instructions().any(is_cast)
        };
        self.run_on(ir::functions(self.module).filter(wanted), "infer-address-spaces")
    }

    /// Makes the calls that instrumentation asks for. AddressSanitizer's also move a kernel's LDS to global memory.
    pub fn instrument(&self) -> Result<(), String> {
        let release = self.codegen.release();
        let is_sanitized = |function: Value<'_>| function.is_kernel() && function.has("sanitize_address");
        if release.sanitizer_replaces_lds && ir::functions(self.module).any(is_sanitized) {
            self.run("amdgpu-sw-lower-lds")?;
        }
        let is_traced = |function: &Value<'_>| {
            ["entry", "exit"]
                .iter()
                .any(|end| function.string_attribute(&format!("instrument-function-{end}-inlined")).is_some())
        };
        self.run_on(
            ir::functions(self.module).filter(|_| release.traces_functions).filter(is_traced),
            "ee-instrument<post-inline>",
        )
    }

    /// An atomic access to the stack becomes a plain one, which can be promoted. One that becomes a loop
    /// splits its block, and an alloca after it is then no longer in the entry block.
    pub fn expand_atomics(&self) -> Result<(), String> {
        let wanted = |function: &Value<'_>| {
            let entry = || function.blocks().take(1).flat_map(ir::Block::instructions);
            let is_alloca = |step: Value<'_>| step.is(Opcode::LLVMAlloca);
            entry().any(is_alloca)
                && (entry().skip_while(|step| !step.is_atomic()).any(is_alloca)
                    || function
                        .instructions()
                        .any(|step| step.is_atomic() && step.operands().any(is_private)))
        };
        self.run_on(ir::functions(self.module).filter(wanted), "atomic-expand")
    }

    /// Removes dead code, and in some releases the allocas that can live in plain values.
    pub fn simplify<'m>(&self, functions: &[Value<'m>]) -> Result<(), String> {
        let optimized = functions.iter().copied().filter(|&function| self.optimizes(function));
        if self.codegen.release().runs_sroa && !self.codegen.release().splits_flat_volatile {
            optimized
                .clone()
                .flat_map(allocas)
                .filter(|&alloca| has_flat_volatile_access(alloca))
                .for_each(Value::expose);
        }
        let pipeline =
            if self.codegen.release().runs_sroa { "sroa<modify-cfg>,early-cse" } else { "early-cse" };
        self.run_on(optimized, &format!("{pipeline},early-cse"))?;
        self.run_on(functions.iter().copied(), "lower-constant-intrinsics,lower-invoke,unreachableblockelim")
    }

    /// Folds constant branches, and gives each tail call its own return unless lanes diverge around it.
    pub fn settle_exits<'m>(&self, functions: &[Value<'m>]) -> Result<(), String> {
        let optimized = functions.iter().copied().filter(|&function| self.optimizes(function));
        self.run_on(optimized, "codegenprepare,unreachableblockelim")?;
        self.run_on(functions.iter().copied(), "lower-switch,amdgpu-unify-divergent-exit-nodes")
    }

    /// One run over the module is far cheaper than a run per function, and skips `optnone` ones.
    pub fn run_on<'m>(&self, chosen: impl Iterator<Item = Value<'m>>, pipeline: &str) -> Result<(), String> {
        let chosen: FxHashSet<Value<'m>> = chosen.collect();
        if chosen.is_empty() {
            return Ok(());
        }
        let flipped = |function: &Value<'_>| {
            !function.is_declaration() && chosen.contains(function) == function.has("optnone")
        };
        let flipped: Vec<Value<'_>> = ir::functions(self.module).filter(flipped).collect();
        let flip = || flipped.iter().for_each(|function| function.set("optnone", !function.has("optnone")));
        flip();
        let outcome = self.run(&format!("require<profile-summary>,function({pipeline})"));
        flip();
        outcome
    }

    fn run(&self, pipeline: &str) -> Result<(), String> {
        let outcome = self.module.run_passes(pipeline, &self.machine, PassBuilderOptions::create());
        outcome.map_err(|error| format!("LLVM's passes failed: {}", load::summary(&error)))
    }
}

fn is_private(pointer: Value<'_>) -> bool {
    pointer.ty().address_space() == Some(PRIVATE)
}

/// Those of the entry block.
fn allocas(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    function.blocks().take(1).flat_map(ir::Block::instructions).filter(|step| step.is(Opcode::LLVMAlloca))
}

fn has_flat_volatile_access(alloca: Value<'_>) -> bool {
    let mut pending = vec![alloca];
    while let Some(pointer) = pending.pop() {
        if !is_private(pointer) && pointer.users().any(Value::is_volatile) {
            return true;
        }
        let derives = |user: &Value<'_>| {
            [Opcode::LLVMGetElementPtr, Opcode::LLVMBitCast, Opcode::LLVMAddrSpaceCast]
                .into_iter()
                .any(|opcode| user.is(opcode))
        };
        pending.extend(pointer.users().filter(derives));
    }
    false
}
