//! Runs LLVM's passes over a module, or over some of its functions.

use inkwell::passes::PassBuilderOptions;
use inkwell::targets::TargetMachine;
use rustc_hash::FxHashSet;

use super::instance;
use super::ir::{Module, Value};
use super::load::{self, Loaded};
use crate::support::problem::Problem;
use crate::target::Target;

pub struct PassRunner<'a, 'c> {
    loaded: &'a Loaded<'c>,
    machine: TargetMachine,
}

impl<'a, 'c> PassRunner<'a, 'c> {
    pub fn new(loaded: &'a Loaded<'c>, target: &Target) -> Result<Self, Problem> {
        Ok(Self { loaded, machine: instance::machine_like(target, "", 2)? })
    }

    pub fn module(&self) -> Module<'a> {
        self.loaded.view()
    }

    /// `pipeline` is as `opt -passes` takes it.
    pub fn run(&self, pipeline: &str) -> Result<(), Problem> {
        let outcome = self.loaded.module.run_passes(pipeline, &self.machine, PassBuilderOptions::create());
        outcome.map_err(|error| Problem::tool(format!("LLVM's passes failed: {}", load::summary(&error))))
    }

    /// Runs function passes on the `chosen` alone.
    ///
    /// One run over the module is far cheaper than a run for each function. Passes skip what is `optnone`, so for
    /// the time of the run exactly the other functions are.
    pub fn run_on(&self, chosen: impl Iterator<Item = Value<'a>>, pipeline: &str) -> Result<(), Problem> {
        let chosen: FxHashSet<Value<'a>> = chosen.collect();
        if chosen.is_empty() {
            return Ok(());
        }
        let defined = self.module().functions().filter(|function| !function.is_declaration());
        let mismarked: Vec<_> =
            defined.filter(|function| chosen.contains(function) == function.has("optnone")).collect();
        toggle_optnone(&mismarked);
        let outcome = self.run(&format!("require<profile-summary>,function({pipeline})"));
        toggle_optnone(&mismarked);
        outcome
    }
}

fn toggle_optnone(functions: &[Value<'_>]) {
    for function in functions {
        function.set("optnone", !function.has("optnone"));
    }
}
